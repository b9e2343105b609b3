//! The flags of every command that runs work.

use crate::{Backend, Options, Verify};
use clap::builder::RangedU64ValueParser;
use clap::{Arg, ArgAction, ArgMatches, value_parser};
use std::num::NonZeroUsize;
use std::path::PathBuf;

const MAX_THREADS: u64 = 4096;

pub fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

pub fn path_argument(name: &'static str, value_name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).value_name(value_name).value_parser(value_parser!(PathBuf)).help(help)
}

pub fn output_flag(help: &'static str) -> Arg {
    path_argument("output", "RESULTS.jsonl", help).short('o').long("output")
}

pub fn engine_flags() -> [Arg; 5] {
    let flag =
        |name, value_name, help| Arg::new(name).long(name).value_name(value_name).help(help).help_heading("Engine");
    [
        flag("backend", "BACKEND", "Where kernels run")
            .value_parser(Backend::ALL.map(Backend::name))
            .default_value("auto"),
        flag("verify", "CHECK", "How results are checked")
            .value_parser(Verify::ALL.map(Verify::name))
            .default_value("certify"),
        flag(
            "adapter",
            "INDEX|NAME|PCI",
            "Which GPU to use, as listed by `modmill devices` [default: all hardware ones]",
        ),
        flag("threads", "N", "CPU threads [default: one for each core]")
            .value_parser(RangedU64ValueParser::<usize>::new().range(1..=MAX_THREADS)),
        flag("memory", "SIZE", "The memory to stay within, as in 512M or 8G [default: 80% of what the system allows]")
            .value_parser(crate::formats::parse_bytes),
    ]
}

pub fn options(matches: &ArgMatches) -> Options {
    // A command may lack a flag that makes no sense for it.
    let word = |name| matches.try_get_one::<String>(name).ok().flatten().map(String::as_str);
    Options {
        backend: Backend::ALL.into_iter().find(|backend| word("backend") == Some(backend.name())).unwrap_or_default(),
        verify: Verify::ALL.into_iter().find(|check| word("verify") == Some(check.name())).unwrap_or_default(),
        adapter: word("adapter").map(String::from),
        threads: matches.get_one("threads").copied().and_then(NonZeroUsize::new),
        memory: matches.get_one("memory").copied(),
    }
}
