//! Where a run's new results go: to its file, or else to stdout.

use super::progress::Progress;
use crate::batch::bulk::ResultsFile;
use crate::batch::{Checkpoints, JobResult, Stamp};
use crate::disk::uninterrupted;
use crate::error::{Error, Result};
use rayon::ThreadPool;
use rayon::prelude::*;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The most that a power cut can lose.
const SYNC_INTERVAL: Duration = Duration::from_secs(30);
/// So many short results are formatted by one thread.
const FORMATTED_TOGETHER: usize = 256;

pub struct Sink {
    pub file: Option<ResultsFile>,
    pub checkpoints: Option<Arc<Checkpoints>>,
    pub stamp: Option<Stamp>,
    pool: Arc<ThreadPool>,
    synced: Instant,
}

impl Sink {
    pub fn new(file: Option<ResultsFile>, stamp: Option<Stamp>, pool: Arc<ThreadPool>) -> Self {
        Self { file, checkpoints: None, stamp, pool, synced: Instant::now() }
    }

    pub fn store(&mut self, results: Vec<JobResult>, progress: &Progress) -> Result<()> {
        let Some(file) = &self.file else {
            let written = progress.suspend(|| self.write(io::stdout().lock(), &results));
            return written.map_err(|cause| Error::io("stdout".as_ref(), cause));
        };
        self.write(&file.file, &results).map_err(|cause| Error::io(&file.path, cause))?;
        let Some(checkpoints) = &self.checkpoints else { return Ok(()) };
        // A job's checkpoints go only once its result is on the disk. One that failed may yet need them.
        let jobs = results.iter().filter(|result| result.outcome.is_ok()).filter_map(|result| result.label.fingerprint);
        let saved: Vec<u64> = jobs.filter(|&job| checkpoints.has_job(job)).collect();
        if !saved.is_empty() || self.synced.elapsed() >= SYNC_INTERVAL {
            file.sync()?;
            self.synced = Instant::now();
        }
        for job in saved {
            checkpoints.release(job);
        }
        Ok(())
    }

    /// Many short results are formatted in parallel. Others may be huge, so they are not held as text.
    fn write(&self, out: impl Write, results: &[JobResult]) -> io::Result<()> {
        let stamp = self.stamp.as_ref();
        let mut out = BufWriter::with_capacity(1 << 16, out);
        if results.len() <= FORMATTED_TOGETHER || !results.iter().all(JobResult::is_short) {
            return uninterrupted(|| {
                results.iter().try_for_each(|result| result.write_line(&mut out, stamp))?;
                out.flush()
            });
        }
        let format = |results: &[JobResult]| {
            let mut text = Vec::with_capacity(256 * FORMATTED_TOGETHER);
            results.iter().try_for_each(|result| result.append_line(&mut text, stamp)).map(|()| text)
        };
        let texts: Vec<Vec<u8>> =
            self.pool.install(|| results.par_chunks(FORMATTED_TOGETHER).map(format).collect::<io::Result<_>>())?;
        uninterrupted(|| {
            texts.iter().try_for_each(|text| out.write_all(text))?;
            out.flush()
        })
    }
}
