//! `modmill run`: a batch of jobs.

use super::flags::{engine_flags, options, switch};
use super::progress::Progress;
use super::{Status, report};
use crate::batch::Lines;
use crate::error::{Error, Result};
use clap::{Arg, ArgMatches, Command, value_parser};
use std::fs::File;
use std::io::{BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

pub fn command() -> Command {
    let path = |name| Arg::new(name).value_parser(value_parser!(PathBuf));
    Command::new("run")
        .about("Runs a batch: one JSON job on each line, one result line for each job")
        .after_help("Example:\n  modmill run jobs.jsonl -o results.jsonl")
        .arg(path("jobs").value_name("JOBS.jsonl").required(true).help("The job file, or - for stdin"))
        .arg(
            path("output")
                .short('o')
                .long("output")
                .value_name("RESULTS.jsonl")
                .help("The result file [default: stdout]"),
        )
        .arg(switch("force", "Overwrite the result file if it exists"))
        .args(engine_flags())
}

pub fn main(matches: &ArgMatches) -> Result<Status> {
    let started = Instant::now();
    let jobs_path: &PathBuf = matches.get_one("jobs").expect("it is required");
    let mut lines = Lines::open(jobs_path)?;
    let results_path = matches.get_one::<PathBuf>("output").filter(|path| *path != Path::new("-"));
    let out: Box<dyn Write> = match results_path {
        Some(path) => Box::new(create_results(path, jobs_path, matches.get_flag("force"))?),
        None => Box::new(std::io::stdout().lock()),
    };
    let mut out = BufWriter::with_capacity(1 << 16, out);

    let progress = match lines.is_file() {
        true => Progress::new(|| count_jobs(jobs_path).ok()),
        // A spinner would run through what the user is typing.
        false if std::io::stdin().is_terminal() && jobs_path == Path::new("-") => Progress::hidden(),
        false => Progress::new(|| None),
    };
    let mut engine = progress.engine(options(matches))?;
    let (folder, mut status, mut done, mut failed) = (lines.folder(), Status::Success, 0, 0);
    loop {
        let window = lines.next_window()?;
        if window.is_empty() {
            break;
        }
        engine.run_lines(&window, &folder, |results| {
            if results.is_empty() {
                return Ok(());
            }
            for error in results.iter().filter_map(|result| result.outcome.as_ref().err()) {
                (status, failed) = (status.max(Status::of_failed_job(error)), failed + 1);
            }
            done += results.len();
            progress.advance(results.len());
            progress
                .suspend(|| {
                    results.iter().try_for_each(|result| result.write_line(&mut out)).and_then(|()| out.flush())
                })
                .map_err(|cause| Error::io(results_path.map_or(Path::new("stdout"), PathBuf::as_path), cause))
        })?;
    }
    drop(progress);
    let noun = if done == 1 { "job" } else { "jobs" };
    report(format_args!("{done} {noun}, {failed} failed, {:.2} s", started.elapsed().as_secs_f64()));
    Ok(status)
}

fn create_results(path: &Path, jobs_path: &Path, force: bool) -> Result<File> {
    if path.is_file() {
        let jobs = if jobs_path == Path::new("-") {
            same_file::Handle::stdin()
        } else {
            same_file::Handle::from_path(jobs_path)
        };
        if jobs.is_ok_and(|jobs| same_file::Handle::from_path(path).is_ok_and(|results| results == jobs)) {
            return Err(Error::io(path, "this is the job file; choose another result file"));
        }
        if !force {
            return Err(Error::io(path, "the file exists; give --force to overwrite it"));
        }
    }
    // A device or a pipe, such as /dev/null, holds nothing that could be lost.
    let file = if force || path.exists() && !path.is_file() { File::create(path) } else { File::create_new(path) };
    file.map_err(|cause| Error::io(path, cause))
}

fn count_jobs(path: &Path) -> Result<u64> {
    let (mut lines, mut count) = (Lines::open(path)?, 0);
    loop {
        match lines.next_window()?.len() {
            0 => return Ok(count),
            jobs => count += jobs as u64,
        }
    }
}
