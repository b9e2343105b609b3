//! What every command shares: its help, its two streams and its exit status.

use crate::error::{Error, ErrorKind, Result};
use clap::Command;
use std::io::{BufWriter, StdoutLock, Write};

/// Exit statuses. Of several, the greatest is reported.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Success = 0,
    JobFailed = 1,
    Unusable = 2,
    CheckFailed = 3,
}

impl Status {
    pub fn of_failed_job(error: &Error) -> Self {
        if matches!(error.kind(), ErrorKind::Verification | ErrorKind::Internal) {
            Self::CheckFailed
        } else {
            Self::JobFailed
        }
    }

    /// For a job that is the whole command, so that its files are the command's.
    pub fn of_failed_command(error: &Error) -> Self {
        if error.kind() == ErrorKind::Io { Self::Unusable } else { Self::of_failed_job(error) }
    }
}

/// A command whose help ends with an example of its arguments.
pub fn subcommand(name: &'static str, about: &'static str, example: &str) -> Command {
    Command::new(name).about(about).after_help(format!("Example:\n  modmill {name} {example}").trim_end().to_owned())
}

/// Writes a line to stderr. If that is closed, nobody is left to tell.
pub fn report(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

/// Writes to stdout and flushes it.
pub fn print(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> std::io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(|cause| Error::io("stdout".as_ref(), cause))
}

/// As in `1 job` or `2 jobs`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
