//! Counts and hashes the bytes of an output.

use crate::error::{Error, Result};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;
use xxhash_rust::xxh3::Xxh3Default;

pub struct Hashes {
    /// For users, in hexadecimal.
    pub sha256: String,
    /// For the fingerprints of the jobs that read the file.
    pub xxh3: u64,
}

/// Hashes and counts what passes, and past the limit only counts.
pub(super) struct Meter<'a> {
    file: &'a mut dyn Write,
    sha256: Sha256,
    xxh3: Xxh3Default,
    bytes: u64,
    max_bytes: u64,
}

impl<'a> Meter<'a> {
    pub fn new(file: &'a mut dyn Write, max_bytes: u64) -> Self {
        Self { file, sha256: Sha256::new(), xxh3: Xxh3Default::new(), bytes: 0, max_bytes }
    }

    /// Fails if the limit was passed.
    pub fn finish(self) -> Result<Hashes> {
        let Self { sha256, xxh3, bytes, max_bytes, .. } = self;
        if bytes > max_bytes {
            return Err(Error::limit(format!("the file would have {bytes} bytes, and max_bytes is {max_bytes}")));
        }
        let sha256 = sha256.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Hashes { sha256, xxh3: xxh3.digest() })
    }
}

impl Write for Meter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len() as u64;
        if self.bytes <= self.max_bytes {
            self.sha256.update(bytes);
            self.xxh3.update(bytes);
            self.file.write_all(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// As a result gives it for an output.
pub fn sha256_of_file(path: &Path) -> io::Result<String> {
    let mut nowhere = io::sink();
    let mut meter = Meter::new(&mut nowhere, u64::MAX);
    io::copy(&mut BufReader::with_capacity(1 << 16, File::open(path)?), &mut meter)?;
    Ok(meter.finish()?.sha256)
}
