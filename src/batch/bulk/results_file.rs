//! The result file of a run, which no other run may have.

use crate::error::{Error, Result};
use same_file::Handle;
use std::fs::{File, TryLockError};
use std::io::{Seek, SeekFrom};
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
    /// False for a device or a pipe, such as /dev/null, which holds nothing that could be lost or resumed.
    pub is_regular: bool,
}

impl ResultsFile {
    pub fn open(path: &Path, jobs_path: &Path, existing: Existing, warn: impl Fn(&str)) -> Result<Self> {
        if path.is_file() {
            let jobs = if jobs_path == Path::new("-") { Handle::stdin() } else { Handle::from_path(jobs_path) };
            if jobs.is_ok_and(|jobs| is_at(&jobs, path)) {
                return Err(Error::io(path, "this is the job file; choose another result file"));
            }
            if existing == Existing::Refuse {
                let cause = "the file exists; give --resume to go on with it, or --force to overwrite it";
                return Err(Error::io(path, cause));
            }
        }
        let is_regular = path.is_file() || !path.exists();
        // Nothing is cut off before the lock is held.
        let file = File::options()
            .write(true)
            .create(true)
            .create_new(is_regular && existing == Existing::Refuse)
            .truncate(false)
            .open(path)
            .map_err(|cause| Error::io(path, cause))?;
        let mut results = Self { file, path: path.into(), is_regular };
        if is_regular {
            results.lock(warn)?;
            if existing == Existing::Overwrite {
                results.keep(0)?;
            }
        }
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

    /// Cuts the file to so many bytes, and goes on after them.
    pub fn keep(&mut self, bytes: u64) -> Result<()> {
        let failure = |cause| Error::io(&self.path, cause);
        self.file.set_len(bytes).map_err(failure)?;
        self.file.seek(SeekFrom::End(0)).map_err(failure)?;
        Ok(())
    }

    /// Waits until what is written is on the disk.
    pub fn sync(&self) -> Result<()> {
        if self.is_regular { self.file.sync_data().map_err(|cause| Error::io(&self.path, cause)) } else { Ok(()) }
    }

    /// The file that a link leads to.
    pub fn real_path(&self) -> PathBuf {
        self.path.canonicalize().unwrap_or_else(|_| self.path.clone())
    }
}

fn is_at(file: &Handle, path: &Path) -> bool {
    Handle::from_path(path).is_ok_and(|at_path| at_path == *file)
}
