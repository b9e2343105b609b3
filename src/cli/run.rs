//! `modmill run`: a batch of jobs.

use super::batch::{Batch, Tally};
use super::flags::{engine_flags, options, output_flag, path_argument, switch};
use super::progress::Progress;
use super::{Status, counted, plan, report, subcommand};
use crate::batch::JobResult;
use crate::batch::bulk::{Audit, Checkpoints, Existing, Repair, ResultsFile, Shard, Stamp};
use crate::disk::uninterrupted;
use crate::engine::{Engine, Setup};
use crate::error::{Error, Result};
use crate::schedule::Faults;
use clap::{Arg, ArgMatches, Command};
use rayon::prelude::*;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// The most that a power cut can lose.
const SYNC_INTERVAL: Duration = Duration::from_secs(30);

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
    let (started, is_resumed, is_dry_run) = (Instant::now(), matches.get_flag("resume"), matches.get_flag("dry-run"));
    let jobs_path: &PathBuf = matches.get_one("jobs").expect("it is required");
    let results_path = matches.get_one::<PathBuf>("output").filter(|path| *path != Path::new("-"));
    let (mut batch, kept) =
        (Batch::open(jobs_path, matches.get_one("shard").copied(), is_resumed)?, Arc::new(OnceLock::new()));
    let (progress, options) = (batch.progress(kept.clone()), options(matches));
    let mut engine = Engine::with_setup(options.clone(), Setup { is_dry_run, ..progress.setup() })?;

    let existing = if is_resumed {
        Existing::Resume
    } else if matches.get_flag("force") {
        Existing::Overwrite
    } else {
        Existing::Refuse
    };
    let open = |path: &PathBuf| ResultsFile::open(path, jobs_path, existing, &*progress.warn());
    let file = results_path.filter(|_| !is_dry_run).map(open).transpose()?;
    let audit = match results_path.filter(|path| is_resumed && path.is_file()) {
        Some(path) => Audit::new(path, batch.lines(&engine)?, &batch.folder, batch.stamp.as_ref(), &engine.pool())?,
        None => Audit::default(),
    };
    kept.get_or_init(|| audit.kept);
    let is_redone = |place: u64| audit.redo.binary_search(&place).is_ok();
    if is_dry_run {
        return plan::main(&mut batch, &mut engine, progress, |place| place >= audit.next_place || is_redone(place));
    }

    let status = if audit.kept_failures > 0 { Status::JobFailed } else { Status::Success };
    let (mut tally, stamp) =
        (Tally { jobs: audit.kept, failed: audit.kept_failures, status, may_be_retried: false }, batch.stamp.clone());
    let mut sink = Sink { file, checkpoints: None, stamp, pool: engine.pool(), synced: Instant::now() };
    if let Some(file) = sink.file.as_mut().filter(|file| file.is_regular) {
        let checkpoints = Arc::new(Checkpoints::beside(file, options.verify, progress.teller("")));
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
    let (checkpoints, is_new) = (sink.checkpoints.clone(), |place| place >= audit.next_place);
    batch.run(&mut engine, checkpoints.as_ref(), is_new, |results| {
        tally.add(&results);
        progress.advance(results.len());
        sink.store(&results, &progress)
    })?;
    sink.file.iter().try_for_each(ResultsFile::sync)?;
    checkpoints.iter().filter(|_| !tally.may_be_retried).for_each(|checkpoints| checkpoints.clear());
    drop(progress);
    report(format_args!("{}, {:.2} s", summary(&tally, audit.kept, engine.faults()), started.elapsed().as_secs_f64()));
    Ok(if engine.has_suspect_values() { Status::CheckFailed } else { tally.status })
}

fn summary(tally: &Tally, kept: u64, faults: Faults) -> String {
    let mut summary = format!("{}, {} failed", counted(tally.jobs, "job"), tally.failed);
    summary.extend((kept > 0).then(|| format!(", {kept} kept from before")));
    summary.extend((faults.retried > 0).then(|| format!(", {} retried on the CPU", counted(faults.retried, "fault"))));
    summary.extend(faults.gpu_dropped.then_some(", GPU dropped"));
    summary
}

/// Where new results go: to the file, or else to stdout.
struct Sink {
    file: Option<ResultsFile>,
    checkpoints: Option<Arc<Checkpoints>>,
    stamp: Option<Stamp>,
    pool: Arc<rayon::ThreadPool>,
    synced: Instant,
}

impl Sink {
    fn store(&mut self, results: &[JobResult], progress: &Progress) -> Result<()> {
        let Some(file) = &self.file else {
            let written = progress.suspend(|| write(io::stdout().lock(), results, self.stamp.as_ref(), &self.pool));
            return written.map_err(|cause| Error::io("stdout".as_ref(), cause));
        };
        write(&file.file, results, self.stamp.as_ref(), &self.pool).map_err(|cause| Error::io(&file.path, cause))?;
        let Some(checkpoints) = &self.checkpoints else { return Ok(()) };
        // A job's checkpoints go only once its result is on the disk. One that failed may yet need them.
        let jobs = results.iter().filter(|result| result.outcome.is_ok()).filter_map(|result| result.label.fingerprint);
        let saved: Vec<u64> = jobs.filter(|&job| checkpoints.has_job(job)).collect();
        if !saved.is_empty() || self.synced.elapsed() >= SYNC_INTERVAL {
            file.sync()?;
            self.synced = Instant::now();
        }
        saved.into_iter().for_each(|job| checkpoints.release(job));
        Ok(())
    }
}

/// Many short results are formatted in parallel. Others may be huge, so they are not held as text.
fn write(out: impl Write, results: &[JobResult], stamp: Option<&Stamp>, pool: &rayon::ThreadPool) -> io::Result<()> {
    const PIECE: usize = 256;
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let format = |piece: &[JobResult]| {
        let mut text = Vec::with_capacity(200 * PIECE);
        piece.iter().try_for_each(|result| result.write_line(&mut text, stamp)).map(|()| text)
    };
    let is_short = |result: &JobResult| result.outcome.as_ref().map_or(true, |answer| answer.value.bytes() < 1 << 10);
    let is_many = results.len() > PIECE && results.iter().all(is_short);
    let pieces: Vec<Vec<u8>> = if is_many {
        pool.install(|| results.par_chunks(PIECE).map(format).collect::<io::Result<_>>())?
    } else {
        Vec::new()
    };
    uninterrupted(|| {
        pieces.iter().try_for_each(|piece| out.write_all(piece))?;
        results.iter().filter(|_| !is_many).try_for_each(|result| result.write_line(&mut out, stamp))?;
        out.flush()
    })
}
