//! `--resume`: finds which stored results still stand.

use super::stored::StoredLines;
use crate::batch::job::{Job, fingerprints};
use crate::batch::lines::{Line, Lines};
use crate::batch::shard::Stamp;
use crate::error::{Error, Result};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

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
        let mut audit = Self::default();
        let mut stored = StoredLines::open(results)?;
        // The places since the last result that stands. If none follows, the file is simply cut before them.
        let mut failed_run = Vec::new();
        // The outputs that are gone. Their jobs are done again, and so are those that read them.
        let mut gone = BTreeSet::<PathBuf>::new();
        loop {
            let window = jobs.next_window(|place| stamp.is_none_or(|stamp| stamp.shard().has(place)))?;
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
            let fingerprints = pool.install(|| fingerprints(&window[..found.len()], folder));
            for ((line, fingerprint), (result, number, end)) in window.iter().zip(fingerprints).zip(&found) {
                let reads_gone =
                    |line: &Line| Job::of_line(line, folder).1.is_ok_and(|job| !job.input_files().is_disjoint(&gone));
                let lacks_input = !gone.is_empty() && reads_gone(line);
                let lacks_output =
                    result.output.iter().map(|output| folder.join(&output.file)).find(|file| !file.exists());
                if result.error.is_none() && result.meta.job != fingerprint && !lacks_input {
                    let cause = format!(
                        "line {number}: this is not the result of the job on line {}",
                        line.number.unwrap_or(0)
                    );
                    let remedy = "That job, a file that it reads or the shard has changed; \
                        undo that, or give --force to start afresh";
                    return Err(Error::io(results, format!("{cause}. {remedy}")));
                } else if result.meta.job != fingerprint || !result.is_final() || lacks_input || lacks_output.is_some()
                {
                    gone.extend(lacks_output);
                    failed_run.push(line.place);
                    continue;
                }
                audit.redo.append(&mut failed_run);
                audit.next_place = line.place + 1;
                audit.bytes = *end;
                audit.kept += 1;
                audit.kept_failures += u64::from(result.error.is_some());
                audit.is_restamped |= result.meta.shard != stamp.map(|stamp| stamp.at(line.place));
            }
            if found.len() < window.len() {
                return Ok(audit);
            }
        }
    }

    pub fn needs_repair(&self) -> bool {
        self.is_restamped || !self.redo.is_empty()
    }
}
