//! An input file, read once, with a hash of exactly the bytes that were read.

use super::npy;
use crate::error::{Error, Result};
use crate::formats::text::decode_all;
use crate::memory::MemoryLimit;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// The hashes of the files that one job has read.
#[derive(Default)]
pub struct FileLog(Mutex<BTreeMap<PathBuf, u64>>);

impl FileLog {
    fn hashes(&self) -> MutexGuard<'_, BTreeMap<PathBuf, u64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The hash of the bytes that the job read. If it has read none yet, they are hashed now, and must then not change.
    ///
    /// A pipe could not be read again to compare, so it counts as empty, and so does a file that cannot be read.
    pub fn hash(&self, path: &Path) -> u64 {
        if !self.hashes().contains_key(path) && path.is_file() {
            // What cannot be read here fails the job when it gets there.
            let _ = InputFile::open(path, Some(self)).and_then(InputFile::finish);
        }
        self.hashes().get(path).copied().unwrap_or(xxh3_64(&[]))
    }

    /// It fails if the file has had another hash.
    pub fn record(&self, path: &Path, hash: u64) -> Result<()> {
        if *self.hashes().entry(path.into()).or_insert(hash) != hash {
            return Err(Error::io(path, "it changed during the run"));
        }
        Ok(())
    }
}

pub struct InputFile<'a> {
    pub path: &'a Path,
    /// Unknown for a pipe.
    pub len: Option<u64>,
    file: File,
    /// Its first bytes, which have been looked at.
    start: io::Cursor<Vec<u8>>,
    hash: Option<(Box<Xxh3Default>, &'a FileLog)>,
}

impl<'a> InputFile<'a> {
    /// Its hash goes into the `log`, if there is one.
    pub fn open(path: &'a Path, log: Option<&'a FileLog>) -> Result<Self> {
        let open = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            let mut start = Vec::new();
            (&file).take(npy::MAGIC.len() as u64).read_to_end(&mut start)?;
            let len = metadata.is_file().then_some(metadata.len());
            let hash = log.filter(|_| metadata.is_file()).map(|log| (Box::default(), log));
            Ok(Self { path, len, file, start: io::Cursor::new(start), hash })
        };
        open().map_err(|cause: io::Error| Error::io(path, cause))
    }

    pub fn is_npy(&self) -> bool {
        self.start.get_ref() == npy::MAGIC
    }

    pub fn read_text(mut self, memory: MemoryLimit) -> Result<Vec<u8>> {
        let path = self.path;
        let expected_len = self.len.unwrap_or(0);
        let text = decode_all(&mut self, expected_len, path, memory)?;
        self.finish()?;
        Ok(text)
    }

    /// Hashes what is left of it, and logs the hash.
    pub fn finish(mut self) -> Result<()> {
        if self.hash.is_some() {
            let path = self.path;
            let mut rest = BufReader::with_capacity(1 << 16, &mut self);
            io::copy(&mut rest, &mut io::sink()).map_err(|cause| Error::io(path, cause))?;
        }
        self.hash.map_or(Ok(()), |(hash, log)| log.record(self.path, hash.digest()))
    }
}

impl Read for InputFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = (&mut self.start).chain(&self.file).read(buffer)?;
        if let Some((hash, _)) = &mut self.hash {
            hash.update(&buffer[..len]);
        }
        Ok(len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_of_the_bytes_that_were_read_and_they_may_not_change() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let log = FileLog::default();
        let read = || InputFile::open(file.path(), Some(&log))?.read_text(MemoryLimit::new(1 << 20));
        let saved = b"\xef\xbb\xbf1 2 3 4";
        std::fs::write(&file, saved).unwrap();
        assert_eq!(read().unwrap(), b"1 2 3 4");
        std::fs::write(&file, "5 6").unwrap();
        assert_eq!(log.hash(file.path()), xxh3_64(saved));
        assert_eq!(read().unwrap_err().reason(), "it changed during the run");
    }
}
