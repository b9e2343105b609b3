//! Puts new results in place of old ones in the middle of a result file.

use super::results_file::ResultsFile;
use super::stored::StoredLines;
use crate::batch::checkpoints::Checkpoints;
use crate::batch::result::JobResult;
use crate::batch::shard::{Shard, Stamp};
use crate::disk::{inherit_access, put_in_place};
use crate::error::{Error, Result};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::time::{Duration, Instant};

/// New results are gathered for at least this long, or ten times as long as copying the file took.
const INTERVAL: Duration = Duration::from_secs(1);

pub struct Repair<'a> {
    results: &'a mut ResultsFile,
    checkpoints: &'a Checkpoints,
    stamp: Option<&'a Stamp>,
    /// New results that are not yet in the file, by ascending place.
    pending: Vec<JobResult>,
    /// When they should next be committed.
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
        let started = Instant::now();
        let mut old = self.results.stored_lines()?;
        self.results.file = self.rewrite(&mut old).map_err(|cause| Error::io(&self.results.path, cause))?;
        self.due = Instant::now() + INTERVAL.max(10 * started.elapsed());
        Ok(())
    }

    /// Returns the new file, locked and open at its end.
    fn rewrite(&mut self, old: &mut StoredLines) -> io::Result<File> {
        let stamp = self.stamp;
        let shard = stamp.map_or(Shard { index: 0, of: 1 }, Stamp::shard);
        let mut pending = self.pending.drain(..).peekable();
        let draft = self.checkpoints.draft()?;
        inherit_access(draft.as_file(), &self.results.file.metadata()?);
        let mut draft = BufWriter::new(draft);
        let mut place = shard.index;
        while let Some(stored) = old.next()? {
            if let Some(result) = pending.next_if(|result| result.label.place == place) {
                result.write_line(&mut draft, stamp)?;
            } else {
                let new_stamp = stamp.map(|stamp| stamp.at(place));
                old.copy(&mut draft, stored.meta.shard.as_ref(), new_stamp.as_ref())?;
            }
            place = place.saturating_add(shard.of);
        }
        draft.flush()?;
        let draft = draft.into_inner()?;
        // Where locks work at all, this one succeeds: nobody else knows of the draft yet.
        let _ = draft.as_file().try_lock();
        put_in_place(draft, &self.results.real_path())
    }
}
