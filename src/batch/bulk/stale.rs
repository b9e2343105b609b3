//! `merge --jobs`: checks that each result is that of its job and its files as they are now.

use super::recall::recall;
use super::stored::Stored;
use crate::batch::handover::Handover;
use crate::batch::lines::{Line, Lines};
use crate::error::{Error, Result};
use std::path::{Path, PathBuf};

/// It gathers a result for each job of a window, and then compares them in parallel.
pub struct StaleCheck {
    jobs: Lines,
    handover: Handover,
    window: Vec<Line>,
    results: Vec<Stored>,
    /// The file of each of those results.
    paths: Vec<PathBuf>,
}

impl StaleCheck {
    pub fn new(mut jobs: Lines) -> Result<Self> {
        let window = jobs.next_window(|_| true)?;
        Ok(Self { jobs, handover: Handover::default(), window, results: Vec::new(), paths: Vec::new() })
    }

    /// Takes the next job's result, which is from the file at `path`. An error may be about an earlier one.
    pub fn add(&mut self, result: Stored, path: &Path) -> Result<()> {
        if self.window.is_empty() {
            return Err(stale(&result, path));
        }
        self.results.push(result);
        self.paths.push(path.into());
        if self.results.len() == self.window.len() {
            self.compare()?;
            self.window = self.jobs.next_window(|_| true)?;
        }
        Ok(())
    }

    /// Fails if a job is left without a result.
    pub fn finish(mut self) -> Result<()> {
        if self.window.is_empty() {
            return Ok(());
        }
        self.compare()?;
        Err(Error::invalid("results are missing: the job file has more jobs than the shards"))
    }

    fn compare(&mut self) -> Result<()> {
        let lines = &self.window[..self.results.len()];
        let jobs = recall(lines, &self.results, &self.jobs.folder(), &mut self.handover);
        for ((job, result), path) in jobs.iter().zip(self.results.drain(..)).zip(self.paths.drain(..)) {
            if !job.is_unchanged && result.is_final() && !job.reads_pipe() {
                return Err(stale(&result, &path));
            }
        }
        Ok(())
    }
}

fn stale(result: &Stored, path: &Path) -> Error {
    let cause = "this result is stale: its job, or a file that it reads, has changed";
    Error::io(path, format_args!("line {}: {cause}", result.number))
}
