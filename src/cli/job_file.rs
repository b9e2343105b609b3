//! The jobs of a run, which are read as often as it needs, and the count of their outcomes.

use super::console::Status;
use super::progress::Progress;
use crate::batch::bulk::{Audit, CurrentJobs, StoredLines};
use crate::batch::{Checkpoints, Handover, JobResult, LASTING, LightResults, Lines, Shard, Stamp};
use crate::engine::Engine;
use crate::error::Result;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub struct JobFile {
    path: PathBuf,
    folder: PathBuf,
    /// A stream is read only once, so it is opened only once.
    stream: Option<Lines>,
    /// The copy of a stream that has to be read again.
    _spool: Option<tempfile::TempPath>,
    pub stamp: Option<Stamp>,
    handover: Handover,
}

impl JobFile {
    /// No job's output may then replace the job file or the file of `results`.
    pub fn open(path: &Path, results: Option<&Path>, shard: Option<Shard>, is_resumed: bool) -> Result<Self> {
        let lines = Lines::open(path)?;
        let mut handover = Handover::default();
        handover.protect(if path == Path::new("-") { Path::new("/dev/stdin") } else { path }, "the job file");
        if let Some(results) = results {
            handover.protect(results, "the result file");
        }
        let folder = lines.folder();
        let mut batch = Self { path: path.into(), folder, stream: None, _spool: None, stamp: None, handover };
        if !lines.is_file() && (shard.is_some() || is_resumed) {
            let spool = lines.spool()?;
            batch.path = spool.to_path_buf();
            batch._spool = Some(spool);
        } else if !lines.is_file() {
            batch.stream = Some(lines);
        }
        if let Some(shard) = shard {
            let survey = Lines::open(&batch.path)?.survey()?;
            batch.stamp = Some(Stamp::new(shard, &survey));
            if survey.may_write_files {
                batch.handover.note_other_shards(Lines::open(&batch.path)?, &batch.folder, shard)?;
            }
        }
        Ok(batch)
    }

    fn lines(&mut self, engine: &Engine) -> Result<Lines> {
        Ok(self.stream.take().map_or_else(|| Lines::open(&self.path), Ok)?.within(engine.memory()))
    }

    /// Finds which of the `stored` results still stand.
    pub fn audit(&mut self, stored: StoredLines, engine: &Engine, warn: &(dyn Fn(&str) + Sync)) -> Result<Audit> {
        let lines = self.lines(engine)?;
        let jobs =
            CurrentJobs { lines, folder: &self.folder, stamp: self.stamp.as_ref(), handover: &mut self.handover };
        engine.pool().install(|| Audit::new(stored, jobs, warn))
    }

    /// Runs this shard's jobs at the `wanted` places.
    pub fn run(
        &mut self,
        engine: &mut Engine,
        checkpoints: Option<&Arc<Checkpoints>>,
        wanted: impl Fn(u64) -> bool + Sync,
        mut finish: impl FnMut(Vec<JobResult>) -> Result<()> + Send,
    ) -> Result<()> {
        let mut lines = self.lines(engine)?;
        let shard = self.stamp.as_ref().map(Stamp::shard);
        let is_wanted = |place| shard.is_none_or(|shard| shard.has(place)) && wanted(place);
        let mut window = lines.next_window(is_wanted)?;
        let mut unwritten = LightResults::default();
        while !window.is_empty() {
            // Writing and reading take a thread each, so they are done beside the work on the window between them.
            let write_and_read = || rayon::join(|| unwritten.hand_to(&mut finish), || lines.read_ahead(is_wanted));
            let (mut pass, (written, read_ahead)) = engine.first_pass(&window, &self.folder, write_and_read);
            written?;
            // Whoever feeds a stream may be waiting for these results.
            unwritten = if lines.is_file() { pass.take_if_complete() } else { LightResults::default() };
            engine.run_remaining(pass, &mut self.handover, checkpoints, &mut finish)?;
            window.clear();
            window = match read_ahead.and_then(|start| lines.complete_window(start, is_wanted)) {
                Ok(next) => next,
                Err(cause) => return unwritten.hand_to(finish).and(Err(cause)),
            };
        }
        unwritten.hand_to(finish)
    }

    /// Counts the jobs that are to be run, once it is known how many are `kept`.
    pub fn progress(&self, kept: Arc<OnceLock<u64>>) -> Progress {
        let path = self.path.clone();
        let stamp = self.stamp.clone();
        match self.stream {
            // A spinner would run through what the user is typing.
            Some(_) if io::stdin().is_terminal() && path == Path::new("-") => Progress::hidden(),
            Some(_) => Progress::new(|| None),
            None => Progress::new(move || {
                let all = stamp
                    .map(|stamp| stamp.shard().share(stamp.jobs))
                    .or_else(|| Lines::open(&path).ok()?.count().ok());
                Some(all?.saturating_sub(*kept.wait()))
            }),
        }
    }
}

#[derive(Default)]
pub struct Tally {
    pub jobs: u64,
    pub failed: u64,
    pub status: Status,
    /// Some job failed in a way that `--resume` tries again, for which its checkpoints are kept.
    pub may_be_retried: bool,
}

impl Tally {
    /// Of the results that an earlier run left.
    pub fn of_kept(jobs: u64, failed: u64) -> Self {
        let status = if failed > 0 { Status::JobFailed } else { Status::Success };
        Self { jobs, failed, status, may_be_retried: false }
    }

    pub fn add(&mut self, results: &[JobResult]) {
        self.jobs += results.len() as u64;
        for error in results.iter().filter_map(|result| result.outcome.as_ref().err()) {
            self.status = self.status.max(Status::of_failed_job(error));
            self.failed += 1;
            self.may_be_retried |= !LASTING.contains(&error.kind());
        }
    }
}
