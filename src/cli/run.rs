//! `modmill run`: a batch of jobs.

use super::console::{Status, counted, report, subcommand};
use super::flags::{engine_flags, options, output_flag, path_argument, switch};
use super::job_file::{JobFile, Tally};
use super::plan;
use super::sink::Sink;
use crate::batch::bulk::{Audit, Existing, Repair, ResultsFile, StoredLines};
use crate::batch::{Checkpoints, Shard};
use crate::engine::{Engine, Setup};
use crate::error::Result;
use crate::schedule::{Backend, Faults, Verify};
use clap::{Arg, ArgMatches, Command};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

pub fn command() -> Command {
    let about = "Runs a batch: one JSON job on each line, one result line for each job";
    let shard = Arg::new("shard").long("shard").value_name("I/N").value_parser(Shard::parse);
    subcommand("run", about, "jobs.jsonl -o results.jsonl --resume")
        .arg(path_argument("jobs", "JOBS.jsonl", "The job file, or - for stdin").required(true))
        .arg(output_flag("The result file [default: stdout]"))
        .arg(switch("force", "Overwrite the result file if it exists"))
        .arg(
            switch("resume", "Keep the finished results in the result file, and do the rest")
                .requires("output")
                .conflicts_with("force"),
        )
        .arg(shard.help("Run only every N-th job, from job I (counted from 0); `modmill merge` joins the results"))
        .arg(switch("dry-run", "Check every job, and print the plan with its estimated time and memory"))
        .args(engine_flags())
}

pub fn main(matches: &ArgMatches) -> Result<Status> {
    let started = Instant::now();
    let is_dry_run = matches.get_flag("dry-run");
    let existing = existing(matches);
    let is_resumed = existing == Existing::Resume;
    let jobs_path: &PathBuf = matches.get_one("jobs").expect("it is required");
    let results_path =
        matches.get_one::<PathBuf>("output").map(PathBuf::as_path).filter(|path| *path != Path::new("-"));
    let options = options(matches);

    let mut batch = JobFile::open(jobs_path, results_path, matches.get_one("shard").copied(), is_resumed)?;
    let kept = Arc::new(OnceLock::new());
    let progress = batch.progress(kept.clone());
    let mut engine = Engine::with_setup(options.clone(), Setup { is_dry_run, ..progress.setup() })?;
    let file = match results_path {
        Some(path) if !is_dry_run => Some(ResultsFile::open(path, jobs_path, existing, &*progress.warn())?),
        _ => None,
    };
    let audit = match results_path.filter(|path| is_resumed && path.is_file()) {
        Some(path) => {
            let stored = file.as_ref().map_or_else(|| StoredLines::open(path), ResultsFile::stored_lines)?;
            batch.audit(stored, &engine, &*progress.warn())?
        }
        None => Audit::default(),
    };
    kept.get_or_init(|| audit.kept());
    if let Some(warning) = weaker_checks(&audit, options.verify) {
        progress.warn()(&warning);
    }
    let is_new = |place: u64| place >= audit.next_place;
    let is_redone = |place: u64| audit.redo.binary_search(&place).is_ok();
    if is_dry_run {
        return plan::main(&mut batch, &mut engine, progress, |place| is_new(place) || is_redone(place));
    }

    let mut tally = Tally::of_kept(audit.kept(), audit.kept_errors());
    let mut sink = Sink::new(file, batch.stamp.clone(), engine.pool());
    if let Some(file) = sink.file.as_mut().filter(|file| file.is_regular) {
        let checkpoints = Arc::new(Checkpoints::beside(file.real_path(), options.verify, progress.teller("")));
        if !is_resumed {
            checkpoints.clear();
        }
        file.keep(audit.bytes)?;
        if audit.needs_repair() {
            let mut repair = Repair::new(file, &checkpoints, sink.stamp.as_ref());
            batch.run(&mut engine, Some(&checkpoints), is_redone, |results| {
                tally.add(&results);
                progress.advance(results.len());
                repair.replace(results)
            })?;
            repair.commit()?;
        }
        sink.checkpoints = Some(checkpoints);
    }
    let checkpoints = sink.checkpoints.clone();
    batch.run(&mut engine, checkpoints.as_ref(), is_new, |results| {
        tally.add(&results);
        progress.advance(results.len());
        sink.store(results, &progress)
    })?;
    if let Some(file) = &sink.file {
        file.sync()?;
    }
    if let Some(checkpoints) = checkpoints
        && !tally.may_be_retried
    {
        checkpoints.clear();
    }
    drop(progress);
    let summary = summary(&tally, audit.kept(), engine.faults(), options.backend);
    report(format_args!("{summary}, {:.2} s", started.elapsed().as_secs_f64()));
    Ok(if engine.has_suspect_values() { Status::CheckFailed } else { tally.status })
}

fn existing(matches: &ArgMatches) -> Existing {
    if matches.get_flag("resume") {
        Existing::Resume
    } else if matches.get_flag("force") {
        Existing::Overwrite
    } else {
        Existing::Refuse
    }
}

/// What to say if some kept values have not passed the check that this run asks for.
fn weaker_checks(audit: &Audit, wanted: Verify) -> Option<String> {
    let weaker = Verify::ALL.into_iter().filter(|&check| check < wanted && audit.kept_values(check) > 0);
    let describe =
        |check: Verify| format!("{} with `verified` {}", counted(audit.kept_values(check), "result"), check.name());
    let kept = weaker.map(describe).reduce(|first, second| format!("{first} and {second}"))?;
    Some(format!("kept {kept}: --verify {} is for new work only, and --force does all again", wanted.name()))
}

fn summary(tally: &Tally, kept: u64, faults: Faults, backend: Backend) -> String {
    let mut summary = format!("{}, {} failed", counted(tally.jobs, "job"), tally.failed);
    if kept > 0 {
        summary += &format!(", {kept} kept from before");
    }
    if faults.retried > 0 {
        let place = if backend == Backend::Gpu { "another GPU" } else { "the CPU" };
        summary += &format!(", {} retried on {place}", counted(faults.retried, "fault"));
    }
    if faults.gpu_dropped {
        summary += ", GPU dropped";
    }
    summary
}
