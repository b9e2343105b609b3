//! What identifies a job in its result.

use crate::error::Error;
use std::borrow::Cow;
use std::fmt;
use std::path::Path;

#[derive(Default)]
pub struct Label {
    pub line: Option<usize>,
    /// How many jobs come before it in its file.
    pub place: u64,
    pub id: Option<String>,
    pub op: Option<Cow<'static, str>>,
    pub fingerprint: Option<u64>,
    /// The file that it is to write, even if the job is malformed.
    pub output: Option<Box<Path>>,
}

/// Where a job stands in its batch. It displays as messages name the job.
#[derive(Clone, Copy)]
pub struct Position {
    pub place: u64,
    line: Option<usize>,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}"),
            None => write!(f, "job {}", self.place + 1),
        }
    }
}

impl Label {
    pub fn id(&self) -> String {
        self.id.clone().unwrap_or_else(|| self.line.unwrap_or(1).to_string())
    }

    pub(super) fn position(&self) -> Position {
        Position { place: self.place, line: self.line }
    }

    pub(super) fn place(&self, error: Error) -> Error {
        match self.line {
            Some(line) => error.at(format_args!("line {line}")),
            None => error,
        }
    }
}
