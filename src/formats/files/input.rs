//! An input file, read once, with a hash of exactly the bytes that were read.

use super::npy;
use super::pipes::{Claim, STDIN, already_read, is_pipe};
use crate::error::{Error, Result};
use crate::formats::text::{decoder, read_all};
use crate::memory::MemoryLimit;
use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// The hashes of the files that one job has read.
#[derive(Default)]
pub struct FileLog(OnceLock<Arc<Mutex<BTreeMap<PathBuf, Logged>>>>);

#[derive(Clone, Copy)]
struct Logged {
    hash: u64,
    /// It is the `output` of an earlier job of the batch.
    is_handed_over: bool,
}

/// No other run has this hash for a pipe, so none takes up this one's results or checkpoints.
static PIPE_HASH: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(()));

impl FileLog {
    fn hashes(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Logged>> {
        self.0.get_or_init(Arc::default).lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The same log, for a file that is read while its job runs. Only a job with files allocates one.
    fn share(&self) -> Self {
        Self(self.0.get_or_init(Arc::default).clone().into())
    }

    /// The hash of the bytes that the job read. If it has read none yet, they are hashed now, and must then not change.
    ///
    /// A file that cannot be read counts as empty.
    pub fn hash(&self, path: &Path) -> u64 {
        if is_pipe(path) {
            return *PIPE_HASH;
        }
        if !self.hashes().contains_key(path) && path.is_file() {
            // What cannot be read here fails the job when it gets there.
            let _ = InputFile::open(path, Some(self)).and_then(InputFile::finish);
        }
        self.hashes().get(path).map_or(xxh3_64(&[]), |logged| logged.hash)
    }

    /// Notes the hash with which an earlier job wrote the file. The job then fails if it reads other bytes.
    pub fn hand_over(&self, path: &Path, hash: u64) -> Result<()> {
        self.record(path, hash)?;
        self.hashes().insert(path.into(), Logged { hash, is_handed_over: true });
        Ok(())
    }

    pub fn is_handed_over(&self, path: &Path) -> bool {
        self.hashes().get(path).is_some_and(|logged| logged.is_handed_over)
    }

    /// It fails if the file has had another hash.
    fn record(&self, path: &Path, hash: u64) -> Result<()> {
        if self.hashes().entry(path.into()).or_insert(Logged { hash, is_handed_over: false }).hash != hash {
            return Err(Error::io(path, "it changed during the run"));
        }
        Ok(())
    }
}

pub struct InputFile {
    /// Its path, or `stdin`.
    pub name: PathBuf,
    /// Unknown for a pipe.
    pub len: Option<u64>,
    bytes: Box<dyn Read + Send>,
    /// Its first bytes, which have been looked at.
    start: io::Cursor<Vec<u8>>,
    /// Both the hash and the claim are settled when the file's end is reached.
    hash: Option<(Box<Xxh3Default>, FileLog)>,
    claim: Option<Claim>,
}

impl InputFile {
    /// Its hash goes into the `log`, if there is one.
    pub fn open(path: &Path, log: Option<&FileLog>) -> Result<Self> {
        let name = if path == STDIN { Path::new("stdin") } else { path };
        let claim = is_pipe(path).then(|| Claim::new(path, name)).transpose()?;
        let (mut bytes, len) = open_bytes(path).map_err(|cause| Error::io(name, cause))?;
        let mut start = Vec::new();
        let magic_len = npy::MAGIC.len() as u64;
        bytes.by_ref().take(magic_len).read_to_end(&mut start).map_err(|cause| Error::io(name, cause))?;
        if start.is_empty() && claim.as_ref().is_some_and(|claim| claim.was_drained) {
            return Err(already_read(name));
        }
        let hash = log.filter(|_| claim.is_none()).map(|log| (Box::default(), log.share()));
        Ok(Self { name: name.into(), len, bytes, start: io::Cursor::new(start), hash, claim })
    }

    pub fn is_npy(&self) -> bool {
        self.start.get_ref() == npy::MAGIC
    }

    pub fn into_text(self) -> TextStream {
        TextStream { name: self.name.clone(), len: self.len, bytes: Box::new(decoder(self)) }
    }

    pub fn read_text(self, memory: MemoryLimit) -> Result<Vec<u8>> {
        self.into_text().read_all(memory)
    }

    /// Reads what is left of it, so that its hash is logged.
    pub fn finish(mut self) -> Result<()> {
        let copied = io::copy(&mut BufReader::with_capacity(1 << 16, &mut self), &mut io::sink());
        copied.map(drop).map_err(|cause| Error::io(&self.name, cause))
    }

    fn reach_end(&mut self) -> Result<()> {
        if let Some(claim) = self.claim.take() {
            claim.release();
        }
        self.hash.take().map_or(Ok(()), |(hash, log)| log.record(&self.name, hash.digest()))
    }
}

/// With their number, if it is known.
fn open_bytes(path: &Path) -> io::Result<(Box<dyn Read + Send>, Option<u64>)> {
    let len_of = |file: &File| file.metadata().ok().filter(|metadata| metadata.is_file()).map(|file| file.len());
    if path == STDIN {
        let len = same_file::Handle::stdin().ok().and_then(|stdin| len_of(stdin.as_file()));
        return Ok((Box::new(io::stdin()), len));
    }
    let file = File::open(path)?;
    let len = len_of(&file);
    Ok((Box::new(file), len))
}

impl Read for InputFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = (&mut self.start).chain(&mut self.bytes).read(buffer)?;
        if let Some((hash, _)) = &mut self.hash {
            hash.update(&buffer[..len]);
        }
        if len == 0 && !buffer.is_empty() {
            self.reach_end().map_err(|error| io::Error::other(error.reason()))?;
        }
        Ok(len)
    }
}

/// A file's text, as UTF-8.
pub struct TextStream {
    pub name: PathBuf,
    /// Of the file, if it is known.
    pub len: Option<u64>,
    pub bytes: Box<dyn Read + Send>,
}

impl TextStream {
    /// Up to `len` bytes from its start, which are then still to be read.
    pub fn peek(&mut self, len: u64) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.bytes.by_ref().take(len).read_to_end(&mut start).map_err(|cause| Error::io(&self.name, cause))?;
        // A terminal would wait for more if it were asked again after its end.
        let has_ended = (start.len() as u64) < len;
        let rest = std::mem::replace(&mut self.bytes, Box::new(io::Cursor::new(start.clone())));
        if !has_ended {
            self.bytes = Box::new(io::Cursor::new(start.clone()).chain(rest));
        }
        Ok(start)
    }

    pub fn read_all(self, memory: MemoryLimit) -> Result<Vec<u8>> {
        read_all(self.bytes, self.len.unwrap_or(0), &self.name, memory)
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
