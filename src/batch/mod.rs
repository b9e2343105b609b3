//! Job lines in, result lines out.

mod dataset;
mod field;
mod job;
mod lines;
mod result;

pub use dataset::Case;
pub use lines::{Line, Lines};
pub use result::{Answer, JobResult};

use crate::engine::Engine;
use crate::error::{Error, Result};
use job::Job;
use rayon::prelude::*;
use std::path::Path;

/// Jobs run together until their estimated memory reaches this.
const WAVE_BYTES: f64 = (128 << 20) as f64;

impl Engine {
    /// Runs one job, written as a line of a job file. Paths in it are relative to the working directory.
    pub fn run(&mut self, job: &str) -> Result<Answer> {
        self.run_all([job]).pop().expect("each job has a result")
    }

    /// Runs jobs together, which is faster than one by one. The results are in the same order.
    pub fn run_all<S: AsRef<str>>(&mut self, jobs: impl IntoIterator<Item = S>) -> Vec<Result<Answer>> {
        let lines: Vec<Line> =
            jobs.into_iter().map(|job| Line { number: None, text: Ok(job.as_ref().into()) }).collect();
        self.collect_results(&lines, Path::new("")).into_iter().map(|result| result.outcome).collect()
    }

    pub(crate) fn collect_results(&mut self, lines: &[Line], folder: &Path) -> Vec<JobResult> {
        let mut all = Vec::with_capacity(lines.len());
        let Ok(()) = self.run_lines(lines, folder, |results| {
            all.extend(results);
            Ok::<_, std::convert::Infallible>(())
        });
        all
    }

    /// Runs the jobs, with paths relative to `folder`, and passes on their results in order as they finish.
    pub(crate) fn run_lines<E>(
        &mut self,
        lines: &[Line],
        folder: &Path,
        mut finish: impl FnMut(Vec<JobResult>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (labels, jobs): (Vec<_>, Vec<_>) =
            self.pool().install(|| lines.par_iter().map(|line| Job::parse(line, folder)).unzip());
        let (mut labels, mut jobs) = (labels.into_iter(), jobs.into_iter().peekable());
        let weight = |job: &Result<Job, Error>| job.as_ref().map_or(0.0, Job::weight);
        while let Some(first) = jobs.next() {
            let mut room = WAVE_BYTES.min(self.memory().0 as f64 / 4.0) - weight(&first);
            let mut fits = |job: &Result<Job>| {
                room -= weight(job);
                room >= 0.0
            };
            let wave = [first].into_iter().chain(std::iter::from_fn(|| jobs.next_if(&mut fits))).collect();
            self.drive(
                wave,
                |job: Result<Job>, context| job?.start(context),
                |outcomes| {
                    finish(
                        outcomes.into_iter().zip(&mut labels).map(|(outcome, label)| label.finish(outcome)).collect(),
                    )
                },
            )?;
        }
        Ok(())
    }
}
