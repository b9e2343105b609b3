//! A draft that takes a file's place in one step, and stays there after a power cut.

use super::folder_of;
use std::fs::{File, Metadata, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use tempfile::NamedTempFile;

/// A file beside `path` that is deleted unless it is made to take that one's place.
pub fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    // As for any new file, the umask sets its mode. Opening it here keeps the draft's name out of an error.
    let create = |draft: &Path| File::options().read(true).write(true).create_new(true).open(draft);
    tempfile::Builder::new().prefix(".modmill-").make_in(folder_of(path), create)
}

/// A draft with the access rights of the file at `target`. It fails if that file may not be replaced.
pub(super) fn draft_to_replace(target: &Path) -> io::Result<NamedTempFile> {
    // A rename would pass over a file's own write protection.
    let old = match File::options().write(true).open(target) {
        Ok(old) => old.metadata()?,
        Err(cause) if cause.kind() == ErrorKind::NotFound => return draft_of(target),
        Err(cause) => return Err(cause),
    };
    if is_locked(target) {
        return Err(io::Error::other("it is in use as the result file of a run"));
    }
    let draft = draft_of(target)?;
    #[cfg(unix)]
    refuse_sticky(&folder_of(target).metadata()?, &old, &draft.as_file().metadata()?)?;
    inherit_access(draft.as_file(), &old);
    Ok(draft)
}

/// It reads nothing, which a mandatory lock would forbid. Where there are no locks, no file is locked.
fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// In a sticky folder such as /tmp, only root and the owners of the file and of the folder may replace a file.
#[cfg(unix)]
fn refuse_sticky(folder: &Metadata, old: &Metadata, draft: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    let is_sticky = folder.mode() & 0o1000 != 0;
    if is_sticky && ![0, old.uid(), folder.uid()].contains(&draft.uid()) {
        return Err(io::Error::other("it belongs to another user, and its folder lets only that one replace it"));
    }
    Ok(())
}

/// Gives the draft the old file's group, owner and mode, as far as the user may and the file system has them.
pub fn inherit_access(draft: &File, old: &Metadata) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // These are two calls, since any member may set the group and only root the owner.
        let _ = fchown(draft, None, Some(old.gid()));
        let _ = fchown(draft, Some(old.uid()), None);
    }
    let _ = draft.set_permissions(old.permissions());
}

/// Renames the draft once its bytes are on the disk, and returns it still open.
pub fn put_in_place(mut draft: NamedTempFile, target: &Path) -> io::Result<File> {
    sync(draft.as_file())?;
    // Unlike `persist`, this can replace a file that is open on Windows.
    std::fs::rename(draft.path(), target)?;
    draft.disable_cleanup(true);
    sync_folder_of(target)?;
    Ok(draft.into_file())
}

/// Waits until what is written is on the disk, if the file system can tell.
pub fn sync(file: &File) -> io::Result<()> {
    unless_unsupported(file.sync_data())
}

/// Makes a new or renamed file's name last. Windows cannot open a folder, and nor can a user who may not list it.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    match File::open(folder_of(path)) {
        Ok(folder) => unless_unsupported(folder.sync_all()),
        Err(_) => Ok(()),
    }
}

/// Some network and FUSE file systems have no sync, and each says so in its own way. A failing disk is still an error.
fn unless_unsupported(outcome: io::Result<()>) -> io::Result<()> {
    #[cfg(unix)]
    const CODES: [i32; 3] = [libc::ENOTSUP, libc::ENOTTY, libc::EBADF];
    /// `ERROR_INVALID_FUNCTION` and `ERROR_NOT_SUPPORTED` of Windows.
    #[cfg(not(unix))]
    const CODES: [i32; 2] = [1, 50];
    match outcome {
        Err(cause) if matches!(cause.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput) => Ok(()),
        Err(cause) if cause.raw_os_error().is_some_and(|code| CODES.contains(&code)) => Ok(()),
        outcome => outcome,
    }
}
