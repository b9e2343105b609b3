//! Job lines in, result lines out.

mod answers;
pub mod bulk;
mod dataset;
mod field;
mod job;
mod lines;
mod pick;
mod result;
mod table;
mod task;
mod waves;

pub use dataset::Case;
pub use job::{Job, TABLE_FIELDS};
pub use lines::{Line, Lines};
pub use result::{Answer, JobResult};
pub use task::Question;

use crate::engine::Engine;
use crate::error::Result;
use bulk::Checkpoints;
use rayon::prelude::*;
use std::path::Path;
use std::sync::Arc;

impl Engine {
    /// Runs one job, written as a line of a job file. Paths in it are relative to the working directory.
    ///
    /// ```
    /// use modmill::{Engine, ErrorKind, Options};
    ///
    /// let mut engine = Engine::new(Options::default())?;
    /// let necklaces = r#"{"op": "polya", "for": "n=1..5", "group": "cyclic:$n", "colors": 2, "mod": 97}"#;
    /// assert_eq!(engine.run(necklaces)?.json(), "[2,3,4,6,8]");
    /// let error = engine.run(r#"{"op": "eval", "formula": "1/14", "mod": 7}"#).unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Undefined);
    /// # Ok::<(), modmill::Error>(())
    /// ```
    pub fn run(&mut self, job: &str) -> Result<Answer> {
        self.run_all([job]).pop().expect("each job has a result")
    }

    /// Runs jobs together, which is faster than one by one. The results are in the same order.
    pub fn run_all<S: AsRef<str>>(&mut self, jobs: impl IntoIterator<Item = S>) -> Vec<Result<Answer>> {
        let lines: Vec<Line> = jobs.into_iter().map(|job| Line::alone(job.as_ref().into())).collect();
        self.collect_results(&lines, Path::new("")).into_iter().map(|result| result.outcome).collect()
    }

    pub(crate) fn collect_results(&mut self, lines: &[Line], folder: &Path) -> Vec<JobResult> {
        let mut all = Vec::with_capacity(lines.len());
        let Ok(()) = self.run_lines(lines, folder, None, |results| {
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
        checkpoints: Option<&Arc<Checkpoints>>,
        mut finish: impl FnMut(Vec<JobResult>) -> Result<(), E>,
    ) -> Result<(), E> {
        let pool = self.pool();
        let (mut labels, jobs): (Vec<_>, Vec<_>) =
            pool.install(|| lines.par_iter().map(|line| Job::of_line(line, folder)).unzip());
        let mut start = 0;
        while start < jobs.len() {
            // A job that reads a file waits for the outputs of those before it.
            let mut is_written = false;
            let must_wait = |job: &Result<Job>| {
                let Ok(job) = job else { return false };
                let waits = is_written && job.reads_files();
                is_written |= job.output.is_some();
                waits
            };
            let stage = start..jobs[start..].iter().position(must_wait).map_or(jobs.len(), |len| start + len);
            start = stage.end;
            let staged = lines[stage.clone()].par_iter().zip(&mut labels[stage.clone()]).zip(&jobs[stage.clone()]);
            let questions: Vec<_> = pool.install(|| {
                let questions = staged.map(|((line, label), job)| {
                    label.fingerprint = line.number.map(|_| bulk::fingerprint(line, label, job));
                    Ok(Question {
                        fingerprint: label.fingerprint,
                        ..Question::new(job.as_ref().map_err(Clone::clone)?)
                    })
                });
                questions.collect()
            });
            let mut labels = labels[stage].iter_mut().map(std::mem::take);
            self.answer(&questions, checkpoints, |answers| {
                finish(answers.into_iter().zip(&mut labels).map(|(answer, label)| label.finish(answer)).collect())
            })?;
        }
        Ok(())
    }
}
