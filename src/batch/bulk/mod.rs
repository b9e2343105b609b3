//! What a long run keeps on disk, and how it is taken up again or joined with others.

mod checkpoints;
mod journal;
mod merge;
mod repair;
mod results_file;
mod resume;
mod shard;
mod stored;

pub use checkpoints::Checkpoints;
pub use merge::merge;
pub use repair::Repair;
pub use results_file::{Existing, ResultsFile};
pub use resume::Audit;
pub use shard::{Shard, Stamp};

use super::result::Label;
use super::{Job, Line};
use crate::error::{ErrorKind, Result};
use rayon::prelude::*;
use std::io::BufRead;
use std::path::Path;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

/// The version of result lines and checkpoints.
pub const FORMAT: u32 = 1;

/// The errors that a job would meet again. Others depend on the machine.
pub const LASTING: [ErrorKind; 2] = [ErrorKind::InvalidInput, ErrorKind::Undefined];

/// A hash of all that a job's result depends on: its text, the bytes of its files, and its line if that is its id.
pub(super) fn fingerprint(line: &Line, label: &Label, job: &Result<Job>) -> u64 {
    let seed = if label.id.is_some() { 0 } else { line.number.unwrap_or(0) as u64 };
    let of_text = xxh3_64_with_seed(line.text.as_deref().unwrap_or_default().trim_ascii().as_bytes(), seed);
    let files = match job {
        Ok(job) => job.input_files(),
        // Its cause may lie in a file of rules.
        Err(error) => return xxh3_64_with_seed(error.to_string().as_bytes(), of_text),
    };
    files.into_iter().fold(of_text, |so_far, path| {
        let mut hash = Xxh3Default::new();
        // Reading a pipe would use it up. What cannot be read here fails the job.
        if let Some(Ok(file)) = path.is_file().then(|| std::fs::File::open(&path)) {
            let mut reader = std::io::BufReader::with_capacity(1 << 16, file);
            while let Ok(bytes @ [_, ..]) = reader.fill_buf() {
                let len = bytes.len();
                hash.update(bytes);
                reader.consume(len);
            }
        }
        xxh3_64_with_seed(&hash.digest().to_le_bytes(), so_far)
    })
}

/// The fingerprints of these jobs, as their results would have them.
fn fingerprints(lines: &[Line], folder: &Path) -> Vec<String> {
    let of_line = |line| {
        let (label, job) = Job::of_line(line, folder);
        format!("{:016x}", fingerprint(line, &label, &job))
    };
    lines.par_iter().map(of_line).collect()
}
