//! Stdin and other pipes, which can be read only once. A second reader would get a part of the bytes, or none.

use crate::disk::FileId;
use crate::error::{Error, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The path that stands for stdin.
pub const STDIN: &str = "-";

/// The file that a job in this folder means by a path.
pub fn resolve(folder: &Path, path: &str) -> PathBuf {
    if path == STDIN { STDIN.into() } else { folder.join(path) }
}

/// Stdin counts as a pipe even if it is redirected from a file, since reading it moves its position.
pub fn is_pipe(path: &Path) -> bool {
    path == STDIN || path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

#[derive(PartialEq)]
enum State {
    /// Someone is reading it, or has given up half way.
    Claimed,
    /// It has been read to its end. A named pipe may be written to again.
    Drained,
}

fn states() -> MutexGuard<'static, BTreeMap<FileId, State>> {
    static STATES: Mutex<BTreeMap<FileId, State>> = Mutex::new(BTreeMap::new());
    STATES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn identify(path: &Path) -> FileId {
    FileId::of(if path == STDIN { Path::new("/dev/stdin") } else { path })
}

/// Keeps all fields from reading this path, if it is a pipe. That is for the one that the jobs themselves come through.
pub fn claim_for_good(path: &Path) {
    if is_pipe(path) {
        states().insert(identify(path), State::Claimed);
    }
}

/// The sole right to read a pipe.
pub struct Claim {
    id: FileId,
    /// So if it is empty now, its bytes have gone to an earlier reader.
    pub was_drained: bool,
}

impl Claim {
    /// `name` is the pipe's in errors.
    pub fn new(path: &Path, name: &Path) -> Result<Self> {
        let id = identify(path);
        match states().insert(id.clone(), State::Claimed) {
            Some(State::Claimed) => Err(already_read(name)),
            earlier => Ok(Self { id, was_drained: earlier.is_some() }),
        }
    }

    /// The pipe has been read to its end.
    pub fn release(self) {
        states().insert(self.id, State::Drained);
    }
}

pub fn already_read(name: &Path) -> Error {
    Error::io(name, "a pipe can be read only once, and something else has read this one; save it as a file")
}
