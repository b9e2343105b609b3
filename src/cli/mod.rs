//! The command line: arguments, progress and exit status.

mod batch;
mod bench;
mod check;
mod contest;
mod devices;
mod flags;
mod merge;
mod plan;
mod probe;
mod progress;
mod run;
mod schema;
mod scout;
mod signals;
mod single;
mod submit;

use crate::error::{Error, ErrorKind, Result};
use crate::ops::{self, OPERATIONS};
use clap::{Arg, ArgMatches, Command, value_parser};
use clap_complete::Shell;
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
        if matches!(error.kind(), ErrorKind::Verification | ErrorKind::Internal) {
            Self::CheckFailed
        } else {
            Self::JobFailed
        }
    }

    /// For a job that is the whole command, so that its files are the command's.
    fn of_failed_command(error: &Error) -> Self {
        if error.kind() == ErrorKind::Io { Self::Unusable } else { Self::of_failed_job(error) }
    }
}

/// A command whose help ends with an example of its arguments.
fn subcommand(name: &'static str, about: &'static str, example: &str) -> Command {
    Command::new(name).about(about).after_help(format!("Example:\n  modmill {name} {example}").trim_end().to_owned())
}

fn command() -> Command {
    let completions = subcommand("completions", "Prints a script that completes commands and flags in a shell", "bash");
    Command::new("modmill")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help("`modmill COMMAND --help` gives a command's flags and an example.")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([run::command(), submit::command(), merge::command(), check::command(), bench::command()])
        .subcommands([probe::command(), devices::command(), schema::command()])
        .subcommand(completions.arg(Arg::new("shell").required(true).value_parser(value_parser!(Shell))))
        .subcommands(OPERATIONS.iter().map(|operation| single::command(operation)))
}

/// Runs the `modmill` command with the arguments of this process.
pub fn main() -> ExitCode {
    let matches = command().get_matches();
    signals::watch();
    let outcome = match matches.subcommand().expect("a subcommand is required") {
        ("run", matches) => run::main(matches),
        ("submit", matches) => submit::main(matches),
        ("merge", matches) => merge::main(matches),
        ("check", matches) => check::main(matches),
        ("bench", matches) => bench::main(matches),
        ("probe", matches) => probe::main(matches),
        ("devices", matches) if matches.get_flag(scout::FLAG) => scout::main(),
        ("devices", _) => devices::main(),
        ("schema", _) => schema::main(),
        ("completions", matches) => completions(matches),
        (name, matches) => ops::find(name).and_then(|operation| single::main(operation, matches)),
    };
    let status = outcome.unwrap_or_else(|error| {
        report(format_args!("error: {error}"));
        Status::Unusable
    });
    if crate::schedule::is_thread_left_in_driver() {
        // Everything has been written and flushed.
        signal_hook::low_level::exit(status as i32);
    }
    ExitCode::from(status as u8)
}

fn completions(matches: &ArgMatches) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(
        *matches.get_one::<Shell>("shell").expect("it is required"),
        &mut command(),
        "modmill",
        &mut script,
    );
    print(|out| out.write_all(&script)).map(|()| Status::Success)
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

/// As in `1 job` or `2 jobs`.
fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
