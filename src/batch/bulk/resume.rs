//! `--resume`: finds which stored results still stand, and puts new ones in place of those that do not.

use super::stored::{Stored, StoredLines};
use super::{Checkpoints, ResultsFile, Stamp, fingerprint};
use crate::batch::{Job, JobResult, Line, Lines};
use crate::error::{Error, ErrorKind, Result};
use rayon::prelude::*;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::atomic::Ordering;
use tempfile::NamedTempFile;

#[derive(Default)]
pub struct Audit {
    /// The jobs from this place on have no result that is kept.
    pub next_place: u64,
    /// The length of the lines before it.
    pub bytes: u64,
    /// The places among those whose results must be done again, ascending.
    pub redo: Vec<u64>,
    /// The results that stand, and the errors among them.
    pub kept: u64,
    pub kept_failures: u64,
    /// Jobs of other shards have changed, so these results must be stamped for the new batch.
    is_restamped: bool,
}

impl Audit {
    /// Goes through the stored results beside the jobs of the shard, or all of them. It changes nothing.
    pub fn new(
        results: &Path,
        mut jobs: Lines,
        folder: &Path,
        stamp: Option<&Stamp>,
        pool: &rayon::ThreadPool,
    ) -> Result<Self> {
        let (mut audit, mut stored, mut failed_run) = (Self::default(), StoredLines::open(results)?, Vec::new());
        loop {
            let window = jobs.next_window(|place| stamp.is_none_or(|stamp| stamp.shard().has(place)))?;
            let of_line = |line: &Line| {
                let (label, job) = Job::of_line(line, folder);
                format!("{:016x}", fingerprint(line, &label, &job))
            };
            if window.is_empty() {
                return match stored.next()? {
                    Some(_) => Err(stored.error(
                        "no job is left for this result; the job file has changed. Give --force to start afresh",
                    )),
                    None => Ok(audit),
                };
            }
            // Files are hashed only for the jobs that have results.
            let mut found = Vec::new();
            while found.len() < window.len()
                && let Some(result) = stored.next()?
            {
                found.push((result, stored.number, stored.end));
            }
            let fingerprints: Vec<String> = pool.install(|| window[..found.len()].par_iter().map(of_line).collect());
            for ((line, fingerprint), (result, number, end)) in window.iter().zip(fingerprints).zip(&found) {
                if result.error.is_none() && result.meta.job != fingerprint {
                    let cause = format!(
                        "line {number}: this is not the result of the job on line {}",
                        line.number.unwrap_or(0)
                    );
                    let remedy = "That job, a file that it reads or the shard has changed; undo that, or give --force to start afresh";
                    return Err(Error::io(results, format!("{cause}. {remedy}")));
                } else if result.meta.job != fingerprint || !result.is_final(folder) {
                    failed_run.push(line.place);
                    continue;
                }
                audit.redo.append(&mut failed_run);
                (audit.next_place, audit.bytes, audit.kept) = (line.place + 1, *end, audit.kept + 1);
                audit.kept_failures += u64::from(result.error.is_some());
                audit.is_restamped |= result.meta.shard != stamp.map(|stamp| stamp.at(line.place));
            }
            if found.len() < window.len() {
                return Ok(audit);
            }
        }
    }

    pub fn needs_mending(&self) -> bool {
        self.is_restamped || !self.redo.is_empty()
    }
}

impl Stored {
    /// Other errors depend on the machine, and an output that is gone must be written again.
    fn is_final(&self, folder: &Path) -> bool {
        let lasting = [ErrorKind::InvalidInput, ErrorKind::Undefined].map(ErrorKind::name);
        self.error.as_ref().is_none_or(|error| lasting.contains(&&*error.kind))
            && self.output.as_ref().is_none_or(|output| folder.join(&output.file).exists())
    }
}

/// A copy of the result file with some lines replaced, which takes its place once it is whole.
pub struct Mending<'a> {
    old: StoredLines,
    draft: BufWriter<NamedTempFile>,
    checkpoints: &'a Checkpoints,
    stamp: Option<&'a Stamp>,
    /// Of the next line.
    place: u64,
}

impl<'a> Mending<'a> {
    pub fn start(results: &ResultsFile, checkpoints: &'a Checkpoints, stamp: Option<&'a Stamp>) -> Result<Self> {
        let draft = BufWriter::new(checkpoints.draft().map_err(|cause| Error::io(&results.path, cause))?);
        checkpoints.is_mending.store(true, Ordering::Relaxed);
        Ok(Self {
            old: StoredLines::open(&results.path)?,
            draft,
            checkpoints,
            stamp,
            place: stamp.map_or(0, |stamp| stamp.shard().index),
        })
    }

    /// Copies old lines up to that of the `new` result, which it writes in its place; or with none, to the end.
    fn advance(&mut self, new: Option<&JobResult>) -> Result<()> {
        while let Some(stored) = self.old.next()? {
            let (place, stamp) = (self.place, self.stamp);
            self.place += stamp.map_or(1, |stamp| stamp.shard().of);
            let written = match new.filter(|new| new.label.place == place) {
                Some(new) => {
                    return new.write_line(&mut self.draft, stamp).map_err(|cause| Error::io(&self.old.path, cause));
                }
                None => self.old.copy(
                    &mut self.draft,
                    stored.meta.shard.as_ref(),
                    stamp.map(|stamp| stamp.at(place)).as_ref(),
                ),
            };
            written.map_err(|cause| Error::io(&self.old.path, cause))?;
        }
        Ok(())
    }

    pub fn replace(&mut self, result: &JobResult) -> Result<()> {
        self.advance(Some(result))
    }

    pub fn finish(mut self, results: &mut ResultsFile) -> Result<()> {
        self.advance(None)?;
        let swap = || {
            self.draft.flush()?;
            let draft = self.draft.into_inner()?;
            // Where locks work at all, nobody else knows of the draft yet.
            let _ = draft.as_file().try_lock();
            draft.as_file().sync_data()?;
            std::io::Result::Ok(draft.persist(results.real_path())?)
        };
        results.file = swap().map_err(|cause| Error::io(&results.path, cause))?;
        self.checkpoints.is_mending.store(false, Ordering::Relaxed);
        Ok(())
    }
}
