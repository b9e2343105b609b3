//! Writes that leave a file whole or as it was, and that a signal does not cut short.

use crate::error::{Error, Result};
use std::fs::TryLockError;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::{PoisonError, RwLock};
use std::time::{Duration, Instant};

static WRITING: RwLock<()> = RwLock::new(());

/// Runs a write that [`stop_writing`] waits for.
pub fn uninterrupted<T>(write: impl FnOnce() -> T) -> T {
    let _guard = WRITING.read().unwrap_or_else(PoisonError::into_inner);
    write()
}

/// For a process that is about to exit: waits for the writes under way, and blocks all later ones.
///
/// Returns whether they finished in time.
pub fn stop_writing(timeout: Duration) -> bool {
    let started = Instant::now();
    while WRITING.try_write().map(std::mem::forget).is_err() {
        if started.elapsed() > timeout {
            return false;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    true
}

/// A file beside `path` that is deleted unless it is made to take that one's place.
pub fn draft_of(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    // As for any new file, the umask then narrows these.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    folder.metadata()?;
    builder.prefix(".modmill-").tempfile_in(folder)
}

/// Replaces the file, or the one that it links to, only once `write` has succeeded and its bytes are on the disk.
///
/// An [`Error`] that `write` wraps in an I/O error comes back as it was.
pub fn write_atomically<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T> {
    let buffered = |file: &std::fs::File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out).and_then(|written| out.flush().map(|()| written))
    };
    let outcome = uninterrupted(|| {
        // A device or a pipe cannot be replaced.
        if path.exists() && !path.is_file() {
            return buffered(&std::fs::File::create(path)?);
        }
        if std::fs::File::open(path).is_ok_and(|old| matches!(old.try_lock_shared(), Err(TryLockError::WouldBlock))) {
            return Err(io::Error::other("it is in use as the result file of a run"));
        }
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let draft = draft_of(&target)?;
        let written = buffered(draft.as_file())?;
        draft.as_file().sync_data()?;
        draft.persist(target)?;
        Ok(written)
    });
    outcome.map_err(|cause| cause.downcast().unwrap_or_else(|cause| Error::io(path, cause)))
}
