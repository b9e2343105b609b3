//! Paths that name an open descriptor, such as `/dev/stdout` and `/dev/fd/3`.
//!
//! Opening such a path anew would lose the stream's position and its append mode, and so overwrite what it holds.

use super::folder_of;
use super::identity::link_chain;
use std::fs::File;
use std::io;
use std::path::Path;

pub enum Descriptor {
    Own(i32),
    OfAnotherProcess,
}

impl Descriptor {
    /// The descriptor that the path names, itself or through links.
    pub fn named_by(path: &Path) -> Option<Self> {
        link_chain(path).find_map(|step| {
            let number = step.file_name()?.to_str()?.parse().ok()?;
            let folder = folder_of(&step);
            // Linux resolves this folder to one in /proc.
            if folder == Path::new("/dev/fd") {
                return Some(Self::Own(number));
            }
            if !folder.starts_with("/proc") || !folder.ends_with("fd") {
                return None;
            }
            let is_own = Path::new("/proc/self").canonicalize().is_ok_and(|own| folder.starts_with(own));
            Some(if is_own { Self::Own(number) } else { Self::OfAnotherProcess })
        })
    }
}

/// A copy of a descriptor that the process was started with, if that is open for writing.
#[cfg(unix)]
pub fn duplicate_for_writing(number: i32) -> io::Result<File> {
    use std::os::fd::BorrowedFd;

    // SAFETY: these two commands only read flags, and for a number that is not open they return -1.
    let [descriptor_flags, status_flags] =
        [libc::F_GETFD, libc::F_GETFL].map(|get| unsafe { libc::fcntl(number, get) });
    // No inherited descriptor closes on exec, and all that Rust opens do. One of those could be the job file.
    let is_inherited = descriptor_flags != -1 && descriptor_flags & libc::FD_CLOEXEC == 0;
    if !is_inherited || status_flags & libc::O_ACCMODE == libc::O_RDONLY {
        return Err(io::Error::other(format!("descriptor {number} is not open for writing")));
    }
    // SAFETY: it is open, and nothing here closes an inherited descriptor.
    let stream = unsafe { BorrowedFd::borrow_raw(number) };
    stream.try_clone_to_owned().map(File::from)
}

#[cfg(not(unix))]
pub fn duplicate_for_writing(_number: i32) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}
