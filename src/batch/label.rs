//! What identifies a job in its result.

use crate::error::Error;
use std::borrow::Cow;

#[derive(Default)]
pub struct Label {
    pub line: Option<usize>,
    /// How many jobs come before it in its file.
    pub place: u64,
    pub id: Option<String>,
    pub op: Option<Cow<'static, str>>,
    pub fingerprint: Option<u64>,
}

impl Label {
    pub fn id(&self) -> String {
        self.id.clone().unwrap_or_else(|| self.line.unwrap_or(1).to_string())
    }

    pub(super) fn place(&self, error: Error) -> Error {
        match self.line {
            Some(line) => error.at(format_args!("line {line}")),
            None => error,
        }
    }
}
