//! `modmill OP --layout`: answers to a contest's input files.

use super::flags::{options, path_argument, switch};
use super::progress::Progress;
use super::single::styled;
use super::{Status, counted, print, report};
use crate::batch::{Job, Question};
use crate::disk::write_atomically;
use crate::engine::Engine;
use crate::error::{Error, Result, excerpt};
use crate::formats::{Layout, Object, Record, Style, line_at, read_text, words, write_plain};
use crate::ops::Operation;
use clap::{Arg, ArgMatches};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Inputs are read and run together up to this size, or a sixteenth of the memory.
const GROUP_BYTES: u64 = 64 << 20;
const WINDOW_JOBS: usize = 4096;

pub fn flags() -> [Arg; 4] {
    let layout = Arg::new("layout").long("layout").value_name("LAYOUT").conflicts_with_all(["json", "output"]);
    let suffix = Arg::new("suffix").long("suffix").value_name("SUFFIX").requires("paths");
    [
        layout.help("How the input is laid out, as in 'n matrix[n][n]' or 't {n heaps[n]}[t]'"),
        path_argument("paths", "PATH", "Input files, or folders of NAME.in or 01, 02, .. [default: stdin]")
            .num_args(1..)
            .requires("layout"),
        suffix.help("The answer files' ending [default: .ans, or .a for an input with no extension]"),
        switch("check", "Compare with the answer files in place of writing them").requires("paths"),
    ]
}

struct Solver<'a> {
    engine: Engine,
    layout: &'a Layout,
    job: &'a Job<'a>,
    style: &'a Style,
}

/// `job` has the fields that flags gave.
pub fn main(operation: &'static Operation, job: &str, style: &Style, matches: &ArgMatches) -> Result<Status> {
    let at_layout = |error: Error| error.at("--layout");
    let layout =
        Layout::parse(matches.get_one::<String>("layout").expect("it was given"), operation).map_err(at_layout)?;
    let job = Job::from_fields(operation, &Object::parse(job)?, Path::new(""), Some(&layout))?;
    layout.check_all_is_used(|field| matches.get_one::<String>(field).map(String::as_str)).map_err(at_layout)?;
    let files =
        matches.get_many::<PathBuf>("paths").map(|paths| pair_files(paths, matches.get_one("suffix"))).transpose()?;
    let total = files.as_ref().map_or(1, Vec::len) as u64;
    let progress = Progress::new(move || Some(total));
    let mut solver = Solver { engine: progress.engine(options(matches))?, layout: &layout, job: &job, style };

    let Some(files) = files else {
        let answer = solver.solve(&[None]).remove(0);
        drop(progress);
        return match answer {
            Ok(answer) => print(|out| out.write_all(&answer)).map(|()| Status::Success),
            Err(error) => {
                report(format_args!("error: {error}"));
                Ok(Status::of_failed_command(&error))
            }
        };
    };
    let (mut status, mut failed, mut rest, memory) = (Status::Success, 0, &files[..], solver.engine.memory());
    while !rest.is_empty() {
        let mut bytes = 0;
        let fits = |(input, _): &&(PathBuf, PathBuf)| {
            bytes += input.metadata().map_or(0, |file| file.len());
            bytes <= GROUP_BYTES.min(memory.bytes() / 16)
        };
        let group = rest.split_off(..rest.iter().take_while(fits).count().max(1)).expect("so many are left");
        let answers = solver.solve(&group.iter().map(|(input, _)| Some(input.as_path())).collect::<Vec<_>>());
        for ((input, file), answer) in group.iter().zip(answers) {
            let outcome = match answer {
                Ok(answer) if matches.get_flag("check") => read_text(Some(file), memory)
                    .and_then(|recorded| compare(&recorded, &answer).map_err(|error| error.at(file.display()))),
                Ok(answer) => write_atomically(file, |out| out.write_all(&answer)),
                Err(error) => Err(error.at(input.display())),
            };
            if let Err(error) = outcome {
                progress.suspend(|| report(format_args!("error: {error}")));
                (status, failed) = (status.max(Status::of_failed_command(&error)), failed + 1);
            }
        }
        progress.advance(group.len());
    }
    drop(progress);
    let done = if matches.get_flag("check") { "agree" } else { "answered" };
    report(format_args!("{}: {} {done}, {failed} failed", counted(total, "input"), total - failed));
    Ok(status)
}

impl Solver<'_> {
    /// The whole answer to each file, or with no path to stdin.
    fn solve(&mut self, paths: &[Option<&Path>]) -> Vec<Result<Vec<u8>>> {
        let (pool, memory, layout) = (self.engine.pool(), self.engine.memory(), self.layout);
        let texts: Vec<Result<Vec<u8>>> =
            pool.install(|| paths.par_iter().map(|&path| read_text(path, memory)).collect());
        let inputs: Vec<Result<Vec<Record>>> = pool.install(|| {
            texts.par_iter().map(|text| layout.cut(text.as_ref().map_err(Error::clone)?, memory)).collect()
        });
        let mut answers: Vec<Result<Vec<u8>>> =
            inputs.iter().map(|records| records.as_ref().map(|_| Vec::new()).map_err(Error::clone)).collect();
        let mut jobs = Vec::new();
        for (input, records) in inputs.iter().enumerate() {
            jobs.extend(records.iter().flatten().enumerate().map(|(case, record)| (input, case, record)));
        }
        for window in jobs.chunks(WINDOW_JOBS) {
            let questions: Vec<_> = window
                .iter()
                .map(|&(.., record)| Ok(Question { record: Some(record), ..Question::new(self.job) }))
                .collect();
            let mut places = window.iter();
            let Ok(()) = self.engine.answer(&questions, None, |outcomes| {
                for (outcome, &(input, case, record)) in outcomes.into_iter().zip(&mut places) {
                    match (styled(self.style, outcome), &mut answers[input], &texts[input]) {
                        (Ok(value), Ok(answer), _) => write_plain(answer, &value).expect("memory takes any write"),
                        (Err(error), answer @ Ok(_), Ok(text)) if layout.repeats() => {
                            *answer = Err(error.at(format_args!(
                                "case {}, from line {}",
                                case + 1,
                                line_at(text, record.start)
                            )));
                        }
                        (Err(error), answer @ Ok(_), _) => *answer = Err(error),
                        _ => {}
                    }
                }
                Ok::<_, std::convert::Infallible>(())
            });
        }
        answers
    }
}

/// Each input with its answer file.
fn pair_files<'a>(
    paths: impl Iterator<Item = &'a PathBuf>,
    suffix: Option<&String>,
) -> Result<Vec<(PathBuf, PathBuf)>> {
    let is_input = |path: &PathBuf| {
        let is_number = path
            .file_name()
            .and_then(|name| name.to_str())
            .is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_digit()));
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        path.is_file()
            && !is_hidden
            && (is_number || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("in")))
    };
    let mut input_of: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
    for path in paths {
        let found = walkdir::WalkDir::new(path)
            .follow_links(true)
            .into_iter()
            .map(|entry| entry.map(walkdir::DirEntry::into_path));
        let mut inputs = found.collect::<Result<Vec<_>, _>>().map_err(|cause| Error::io(path, cause))?;
        inputs.retain(|input| !path.is_dir() || is_input(input));
        if inputs.is_empty() {
            return Err(Error::io(path, "it holds no files named NAME.in, or 01, 02 and so on"));
        }
        for input in inputs {
            let default = if input.extension().is_some() { "ans" } else { "a" };
            let mut name = input.with_extension("").into_os_string();
            let suffix = suffix.map_or(default, String::as_str);
            name.push(if suffix.starts_with(char::is_alphanumeric) { format!(".{suffix}") } else { suffix.into() });
            if let Some(other) = input_of.insert(name.into(), input.clone()).filter(|other| *other != input) {
                return Err(Error::io(&input, format_args!("it would share its answer file with {}", other.display())));
            }
        }
    }
    if let Some(input) = input_of.values().find(|input| input_of.contains_key(*input)) {
        return Err(Error::io(input, "it is an input, and an answer would overwrite it"));
    }
    Ok(input_of.into_iter().map(|(answer, input)| (input, answer)).collect())
}

/// Token by token, so that spacing does not count.
fn compare(recorded: &[u8], computed: &[u8]) -> Result<()> {
    let (mut theirs, mut ours) = (words(recorded, 0), words(computed, 0).map(|word| &computed[word]));
    let shown = |token: Option<&[u8]>| {
        token.map_or("missing".into(), |token| format!("`{}`", excerpt(&String::from_utf8_lossy(token))))
    };
    for number in 1.. {
        let (word, our) = (theirs.next(), ours.next());
        match word.clone().map(|word| &recorded[word]) {
            None if our.is_none() => break,
            their if their == our => {}
            their => {
                let line = line_at(recorded, word.map_or(recorded.trim_ascii_end().len(), |word| word.start));
                return Err(Error::verification(format!(
                    "line {line}: token {number} is {}, and in the answer it is {}",
                    shown(their),
                    shown(our)
                )));
            }
        }
    }
    Ok(())
}
