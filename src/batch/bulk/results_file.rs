//! The result file of a run, which no other run may have.

use super::stored::StoredLines;
use crate::disk::{self, Destination};
use crate::error::{Error, Result};
use same_file::Handle;
use std::fs::{File, TryLockError};
use std::io::{BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// What to do with a file that is there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Refuse,
    Overwrite,
    Resume,
}

pub struct ResultsFile {
    /// Locked for as long as it is open; the lock ends with the process, however that ends.
    pub file: File,
    pub path: PathBuf,
    /// False for a stream or a device, such as /dev/stdout or /dev/null, which is only added to.
    pub is_regular: bool,
}

impl ResultsFile {
    pub fn open(path: &Path, jobs_path: &Path, existing: Existing, warn: impl Fn(&str)) -> Result<Self> {
        let failure = |cause| Error::io(path, cause);
        disk::refuse_input(path, jobs_path, "the job file")?;
        let stream = match Destination::of(path).map_err(failure)? {
            Destination::File(target) => return Self::open_regular(path, &target, existing, warn),
            // What the stream's file holds would be neither checked nor kept apart from the new results.
            _ if existing == Existing::Resume && path.is_file() => {
                return Err(Error::io(path, "a stream cannot be resumed; give the name of its file"));
            }
            Destination::Stream(stream) => stream,
            Destination::Device => File::options().append(true).open(path).map_err(failure)?,
        };
        Ok(Self { file: stream, path: path.into(), is_regular: false })
    }

    /// `target` is where the `path` leads.
    fn open_regular(path: &Path, target: &Path, existing: Existing, warn: impl Fn(&str)) -> Result<Self> {
        let failure = |cause| Error::io(path, cause);
        if existing == Existing::Refuse && target.exists() {
            return Err(Error::io(path, "the file exists; give --resume to go on with it, or --force to overwrite it"));
        }
        // Nothing is cut off before the lock is held.
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .create_new(existing == Existing::Refuse)
            .truncate(false)
            .open(target)
            .map_err(failure)?;
        let mut results = Self { file, path: path.into(), is_regular: true };
        results.lock(warn)?;
        if existing == Existing::Overwrite {
            results.keep(0)?;
        }
        disk::sync_folder_of(target).map_err(failure)?;
        Ok(results)
    }

    /// On a file system without locks it only warns.
    fn lock(&self, warn: impl Fn(&str)) -> Result<()> {
        let is_free = match self.file.try_lock() {
            // Another run may have put a repaired file at the path since this one was opened, and hold that one's lock.
            Ok(()) => self.file.try_clone().and_then(Handle::from_file).is_ok_and(|locked| is_at(&locked, &self.path)),
            Err(TryLockError::WouldBlock) => false,
            Err(TryLockError::Error(cause)) => {
                warn(&format!("cannot lock {} ({cause}); give it to no other run", self.path.display()));
                true
            }
        };
        if is_free { Ok(()) } else { Err(Error::io(&self.path, "it is in use by another run")) }
    }

    /// Reads a regular file from its start, through the locked descriptor: on Windows and SMB no other may read it.
    ///
    /// That moves the place of the next write, so [`keep`](Self::keep) must come before one.
    pub fn stored_lines(&self) -> Result<StoredLines> {
        let failure = |cause| Error::io(&self.path, cause);
        let mut file = self.file.try_clone().map_err(failure)?;
        file.rewind().map_err(failure)?;
        Ok(StoredLines::new(BufReader::with_capacity(1 << 16, file), &self.path))
    }

    /// Cuts the file to so many bytes, and goes on after them.
    pub fn keep(&mut self, bytes: u64) -> Result<()> {
        let failure = |cause| Error::io(&self.path, cause);
        self.file.set_len(bytes).map_err(failure)?;
        self.file.seek(SeekFrom::End(0)).map_err(failure)?;
        Ok(())
    }

    /// Waits until what is written is on the disk.
    pub fn sync(&self) -> Result<()> {
        if self.is_regular { disk::sync(&self.file).map_err(|cause| Error::io(&self.path, cause)) } else { Ok(()) }
    }

    /// The file that a link leads to.
    pub fn real_path(&self) -> PathBuf {
        disk::real_path(&self.path)
    }
}

fn is_at(file: &Handle, path: &Path) -> bool {
    Handle::from_path(path).is_ok_and(|at_path| at_path == *file)
}
