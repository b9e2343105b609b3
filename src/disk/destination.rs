//! What a path that is to be written leads to.

use super::descriptor::{Descriptor, duplicate_for_writing};
use super::identity::real_path;
use same_file::Handle;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub enum Destination {
    /// A descriptor that the process was started with, such as stdout. Writes go on from where it stands.
    Stream(File),
    /// A device, a named pipe or another process's descriptor. It is to be opened for appending.
    Device,
    /// A regular file, or the place for a new one, with every link resolved.
    File(PathBuf),
}

impl Destination {
    /// Refuses a folder, and a file that stdout or stderr is redirected to.
    pub fn of(path: &Path) -> io::Result<Self> {
        let descriptor = Descriptor::named_by(path);
        if let Some(Descriptor::Own(number)) = descriptor {
            return duplicate_for_writing(number).map(Self::Stream);
        }
        match path.metadata() {
            Ok(found) if found.is_dir() => Err(io::Error::other("this is a folder")),
            Ok(found) if !found.is_file() || descriptor.is_some() => Ok(Self::Device),
            Ok(_) => refuse_redirected(path).map(|()| Self::File(real_path(path))),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Self::new_file(path),
            Err(cause) => Err(cause),
        }
    }

    fn new_file(path: &Path) -> io::Result<Self> {
        let text = path.to_string_lossy();
        let last_part = text.rsplit(std::path::is_separator).next();
        if matches!(last_part, Some("" | "." | "..")) {
            return Err(io::Error::other("it names a folder"));
        }
        let target = real_path(path);
        if !super::folder_of(&target).is_dir() {
            return Err(io::Error::other("its folder does not exist"));
        }
        Ok(Self::File(target))
    }
}

/// Replacing such a file would lose all that the stream holds or gets later, and adding to it would mix the two.
fn refuse_redirected(path: &Path) -> io::Result<()> {
    let file = File::open(path).or_else(|_| File::options().write(true).open(path));
    let Ok(file) = file.and_then(Handle::from_file) else { return Ok(()) };
    for (name, stream) in [("stdout", Handle::stdout()), ("stderr", Handle::stderr())] {
        if stream.is_ok_and(|stream| stream == file) {
            return Err(io::Error::other(format!("{name} is redirected to this file; choose another")));
        }
    }
    Ok(())
}

/// It opens no pipe, since the reader would take the closing for the end of its input.
pub(super) fn check_device(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_fifo(&path.metadata()?.file_type()) {
        return Ok(());
    }
    File::options().append(true).open(path).map(drop)
}
