//! Puts new results in place of old ones in the middle of a result file.

use super::results_file::ResultsFile;
use super::stored::StoredLines;
use crate::batch::checkpoints::Checkpoints;
use crate::batch::result::JobResult;
use crate::batch::shard::{Shard, Stamp};
use crate::disk::{inherit_access, put_in_place};
use crate::error::{Error, Result};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;

/// New results are gathered for at least this long, or ten times as long as copying the file took.
const INTERVAL: Duration = Duration::from_secs(1);

pub struct Repair<'a> {
    results: &'a mut ResultsFile,
    checkpoints: &'a Checkpoints,
    stamp: Option<&'a Stamp>,
    /// New results that are not yet in the file, by ascending place.
    pending: Vec<PendingLine>,
    /// Their text. It waits on disk, since all their values together may not fit in memory.
    pending_text: Option<NamedTempFile>,
    /// When they should next be committed.
    due: Instant,
}

struct PendingLine {
    place: u64,
    len: u64,
}

impl<'a> Repair<'a> {
    pub fn new(results: &'a mut ResultsFile, checkpoints: &'a Checkpoints, stamp: Option<&'a Stamp>) -> Self {
        Self { results, checkpoints, stamp, pending: Vec::new(), pending_text: None, due: Instant::now() + INTERVAL }
    }

    pub fn replace(&mut self, results: Vec<JobResult>) -> Result<()> {
        self.set_aside(results).map_err(|cause| Error::io(&self.results.path, cause))?;
        if Instant::now() >= self.due { self.commit() } else { Ok(()) }
    }

    fn set_aside(&mut self, results: Vec<JobResult>) -> io::Result<()> {
        let text = self.pending_text.take().map_or_else(|| self.checkpoints.draft(), Ok)?;
        let mut text = BufWriter::new(self.pending_text.insert(text));
        let mut start = text.stream_position()?;
        for result in results {
            result.write_line(&mut text, self.stamp)?;
            let end = text.stream_position()?;
            self.pending.push(PendingLine { place: result.label.place, len: end - start });
            start = end;
        }
        text.flush()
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
        let mut pending_text = self.pending_text.take().map(BufReader::new);
        pending_text.iter_mut().try_for_each(Seek::rewind)?;
        let draft = self.checkpoints.draft()?;
        inherit_access(draft.as_file(), &self.results.file.metadata()?);
        let mut draft = BufWriter::new(draft);
        let mut place = shard.index;
        while let Some(stored) = old.next()? {
            if let Some((line, text)) = pending.next_if(|line| line.place == place).zip(pending_text.as_mut()) {
                io::copy(&mut text.take(line.len), &mut draft)?;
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
