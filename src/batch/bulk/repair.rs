//! Puts new results in place of old ones in the middle of a result file.

use super::results_file::ResultsFile;
use super::stored::StoredLines;
use crate::batch::checkpoints::Checkpoints;
use crate::batch::result::JobResult;
use crate::batch::shard::Stamp;
use crate::error::{Error, Result};
use std::io::{self, BufWriter, Write};
use std::time::{Duration, Instant};

/// New results are gathered for at least this long, or ten times as long as copying the file took.
const INTERVAL: Duration = Duration::from_secs(1);

pub struct Repair<'a> {
    results: &'a mut ResultsFile,
    checkpoints: &'a Checkpoints,
    stamp: Option<&'a Stamp>,
    /// By ascending place.
    pending: Vec<JobResult>,
    due: Instant,
}

impl<'a> Repair<'a> {
    pub fn new(results: &'a mut ResultsFile, checkpoints: &'a Checkpoints, stamp: Option<&'a Stamp>) -> Self {
        Self { results, checkpoints, stamp, pending: Vec::new(), due: Instant::now() + INTERVAL }
    }

    pub fn replace(&mut self, results: Vec<JobResult>) -> Result<()> {
        self.pending.extend(results);
        if Instant::now() >= self.due { self.commit() } else { Ok(()) }
    }

    /// Makes a copy with the new results and the current stamp, which then takes the file's place in one step.
    pub fn commit(&mut self) -> Result<()> {
        let (started, stamp, mut old) = (Instant::now(), self.stamp, StoredLines::open(&self.results.path)?);
        let (mut place, step) = stamp.map_or((0, 1), |stamp| (stamp.shard().index, stamp.shard().of));
        let mut new = self.pending.drain(..).peekable();
        let mut copy = || -> io::Result<std::fs::File> {
            let mut draft = BufWriter::new(self.checkpoints.draft()?);
            while let Some(stored) = old.next()? {
                match new.next_if(|new| new.label.place == place) {
                    Some(new) => new.write_line(&mut draft, stamp),
                    None => {
                        old.copy(&mut draft, stored.meta.shard.as_ref(), stamp.map(|stamp| stamp.at(place)).as_ref())
                    }
                }?;
                place = place.saturating_add(step);
            }
            draft.flush()?;
            let draft = draft.into_inner()?;
            // Where locks work at all, nobody else knows of the draft yet.
            let _ = draft.as_file().try_lock();
            draft.as_file().sync_data()?;
            Ok(draft.persist(self.results.real_path())?)
        };
        self.results.file = copy().map_err(|cause| Error::io(&self.results.path, cause))?;
        self.due = Instant::now() + INTERVAL.max(10 * started.elapsed());
        Ok(())
    }
}
