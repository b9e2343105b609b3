//! Reads a file without keeping it open, so that any number can be read side by side.

use crate::disk::FileId;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// It opens the file for each read, so it belongs behind a buffer.
pub struct Reopening {
    path: PathBuf,
    id: FileId,
    position: u64,
}

impl Reopening {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), id: FileId::of(path), position: 0 }
    }
}

impl Read for Reopening {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = File::open(&self.path)?;
        if FileId::of(&self.path) != self.id {
            return Err(io::Error::other("it was replaced while it was being read"));
        }
        file.seek(SeekFrom::Start(self.position))?;
        let len = file.read(buffer)?;
        self.position += len as u64;
        Ok(len)
    }
}
