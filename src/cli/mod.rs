//! The command line: arguments, progress and exit status.

mod bench;
mod check;
mod devices;
mod flags;
mod progress;
mod run;
mod single;

use crate::error::{Error, ErrorKind, Result};
use crate::ops::{self, OPERATIONS};
use clap::Command;
use std::io::{BufWriter, StdoutLock, Write};
use std::process::ExitCode;

/// Exit statuses. Of several, the greatest is reported.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    #[default]
    Success = 0,
    JobFailed = 1,
    Unusable = 2,
    CheckFailed = 3,
}

impl Status {
    fn of_failed_job(error: &Error) -> Self {
        if error.kind() == ErrorKind::Verification { Self::CheckFailed } else { Self::JobFailed }
    }
}

fn command() -> Command {
    Command::new("modmill")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([run::command(), check::command(), bench::command(), devices::command()])
        .subcommands(OPERATIONS.iter().map(|operation| single::command(operation)))
}

/// Runs the `modmill` command with the arguments of this process.
pub fn main() -> ExitCode {
    let matches = command().get_matches();
    let outcome = match matches.subcommand().expect("a subcommand is required") {
        ("run", matches) => run::main(matches),
        ("check", matches) => check::main(matches),
        ("bench", matches) => bench::main(matches),
        ("devices", _) => devices::main(),
        (name, matches) => ops::find(name).and_then(|operation| single::main(operation, matches)),
    };
    let status = outcome.unwrap_or_else(|error| {
        report(format_args!("error: {error}"));
        Status::Unusable
    });
    ExitCode::from(status as u8)
}

/// Writes a line to stderr. If that is closed, nobody is left to tell.
fn report(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

/// Writes to stdout and flushes it.
fn print(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> std::io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(|cause| Error::io("stdout".as_ref(), cause))
}
