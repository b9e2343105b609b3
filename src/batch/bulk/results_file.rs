//! The result file of a run, which no other run may have.

use crate::error::{Error, Result};
use same_file::Handle;
use std::fs::{File, TryLockError};
use std::io::Seek;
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
    /// Else it is a device or a pipe, such as /dev/null, and holds nothing that could be lost or resumed.
    pub is_regular: bool,
}

impl ResultsFile {
    pub fn open(path: &Path, jobs_path: &Path, existing: Existing, warn: impl Fn(&str)) -> Result<Self> {
        let io_error = |cause| Error::io(path, cause);
        let (is_there, is_regular) = (path.is_file(), path.is_file() || !path.exists());
        let jobs = || if jobs_path == Path::new("-") { Handle::stdin() } else { Handle::from_path(jobs_path) };
        let is_at_path = |handle: Handle| Handle::from_path(path).is_ok_and(|results| results == handle);
        if is_there && jobs().is_ok_and(is_at_path) {
            return Err(Error::io(path, "this is the job file; choose another result file"));
        } else if is_there && existing == Existing::Refuse {
            return Err(Error::io(path, "the file exists; give --resume to go on with it, or --force to overwrite it"));
        }
        let must_be_new = is_regular && existing == Existing::Refuse;
        let file = File::options()
            .write(true)
            .create(true)
            .create_new(must_be_new)
            .truncate(false)
            .open(path)
            .map_err(io_error)?;
        let mut results = Self { file, path: path.into(), is_regular };
        if is_regular {
            let in_use = Err(Error::io(path, "it is in use by another run"));
            match results.file.try_lock() {
                // That run may have put a mended file in this one's place.
                Ok(()) if !results.file.try_clone().and_then(Handle::from_file).is_ok_and(is_at_path) => return in_use,
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return in_use,
                Err(TryLockError::Error(cause)) => {
                    warn(&format!("cannot lock {} ({cause}); give it to no other run", path.display()))
                }
            }
            if existing == Existing::Overwrite {
                results.keep(0)?;
            }
        }
        Ok(results)
    }

    /// Cuts it to so many bytes, and goes on after them.
    pub fn keep(&mut self, bytes: u64) -> Result<()> {
        self.file
            .set_len(bytes)
            .and_then(|()| self.file.seek(std::io::SeekFrom::End(0)))
            .map(drop)
            .map_err(|cause| Error::io(&self.path, cause))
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
