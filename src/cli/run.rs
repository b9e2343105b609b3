//! `modmill run`: a batch of jobs.

use super::flags::{engine_flags, options, output_flag, path_argument, switch};
use super::progress::Progress;
use super::{Status, counted, plan, report, subcommand};
use crate::batch::bulk::{Audit, Checkpoints, Existing, Mending, ResultsFile, Shard, Stamp};
use crate::batch::{JobResult, Lines};
use crate::disk::uninterrupted;
use crate::engine::{Engine, Setup};
use crate::error::{Error, Result};
use clap::{Arg, ArgMatches, Command};
use rayon::prelude::*;
use std::io::{self, BufWriter, IsTerminal, Write};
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

/// A job file that is read several times.
pub struct Batch {
    path: PathBuf,
    pub folder: PathBuf,
    /// A stream is read only once, so it is opened only once.
    stream: Option<Lines>,
    /// The copy of a stream that has to be read again.
    _spool: Option<tempfile::TempPath>,
    stamp: Option<Stamp>,
}

impl Batch {
    fn open(path: &Path, shard: Option<Shard>, is_resumed: bool) -> Result<Self> {
        let lines = Lines::open(path)?;
        let mut batch = Self { path: path.into(), folder: lines.folder(), stream: None, _spool: None, stamp: None };
        if !lines.is_file() && (shard.is_some() || is_resumed) {
            let spool = lines.spool()?;
            (batch.path, batch._spool) = (spool.to_path_buf(), Some(spool));
        } else if !lines.is_file() {
            batch.stream = Some(lines);
        }
        batch.stamp = shard.map(|shard| Stamp::new(shard, Lines::open(&batch.path)?)).transpose()?;
        Ok(batch)
    }

    fn lines(&mut self, engine: &Engine) -> Result<Lines> {
        Ok(self.stream.take().map_or_else(|| Lines::open(&self.path), Ok)?.within(engine.memory()))
    }

    /// Runs this shard's jobs at the `wanted` places.
    pub fn run(
        &mut self,
        engine: &mut Engine,
        checkpoints: Option<&Arc<Checkpoints>>,
        wanted: impl Fn(u64) -> bool,
        mut finish: impl FnMut(Vec<JobResult>) -> Result<()>,
    ) -> Result<()> {
        let (mut lines, shard) = (self.lines(engine)?, self.stamp.as_ref().map(Stamp::shard));
        loop {
            let window = lines.next_window(|place| shard.is_none_or(|shard| shard.has(place)) && wanted(place))?;
            if window.is_empty() {
                return Ok(());
            }
            engine.run_lines(&window, &self.folder, checkpoints, &mut finish)?;
        }
    }

    /// Counts the jobs that are to be run, once it is known how many are `kept`.
    fn progress(&self, kept: Arc<OnceLock<u64>>) -> Progress {
        let (path, stamp) = (self.path.clone(), self.stamp.clone());
        match self.stream {
            // A spinner would run through what the user is typing.
            Some(_) if io::stdin().is_terminal() && path == Path::new("-") => Progress::hidden(),
            Some(_) => Progress::new(|| None),
            None => Progress::new(move || {
                let all = stamp
                    .map(|stamp| stamp.shard().share(stamp.jobs))
                    .or_else(|| Some(Lines::open(&path).ok()?.survey().ok()?.0));
                Some(all?.saturating_sub(*kept.wait()))
            }),
        }
    }
}

#[derive(Default)]
pub struct Tally {
    pub jobs: u64,
    pub failed: u64,
    pub status: Status,
}

impl Tally {
    pub fn add(&mut self, results: &[JobResult]) {
        self.jobs += results.len() as u64;
        for error in results.iter().filter_map(|result| result.outcome.as_ref().err()) {
            (self.status, self.failed) = (self.status.max(Status::of_failed_job(error)), self.failed + 1);
        }
    }
}

pub fn main(matches: &ArgMatches) -> Result<Status> {
    let (started, is_resumed, is_rehearsal) = (Instant::now(), matches.get_flag("resume"), matches.get_flag("dry-run"));
    let jobs_path: &PathBuf = matches.get_one("jobs").expect("it is required");
    let results_path = matches.get_one::<PathBuf>("output").filter(|path| *path != Path::new("-"));
    let (mut batch, kept) =
        (Batch::open(jobs_path, matches.get_one("shard").copied(), is_resumed)?, Arc::new(OnceLock::new()));
    let (progress, options) = (batch.progress(kept.clone()), options(matches));
    let mut engine = Engine::with_setup(options.clone(), Setup { is_rehearsal, ..progress.setup() })?;

    let existing = if is_resumed {
        Existing::Resume
    } else if matches.get_flag("force") {
        Existing::Overwrite
    } else {
        Existing::Refuse
    };
    let open = |path: &PathBuf| ResultsFile::open(path, jobs_path, existing, &*progress.warn());
    let mut file = results_path.filter(|_| !is_rehearsal).map(open).transpose()?;
    let audit = match results_path.filter(|path| is_resumed && path.is_file()) {
        Some(path) => Audit::new(path, batch.lines(&engine)?, &batch.folder, batch.stamp.as_ref(), &engine.pool())?,
        None => Audit::default(),
    };
    kept.get_or_init(|| audit.kept);
    let is_redone = |place: u64| audit.redo.binary_search(&place).is_ok();
    if is_rehearsal {
        return plan::main(&mut batch, &mut engine, progress, |place| place >= audit.next_place || is_redone(place));
    }

    let status = if audit.kept_failures > 0 { Status::JobFailed } else { Status::Success };
    let (mut tally, stamp) = (Tally { jobs: audit.kept, failed: audit.kept_failures, status }, batch.stamp.clone());
    let checkpoints = file
        .as_ref()
        .filter(|file| file.is_regular)
        .map(|file| Arc::new(Checkpoints::beside(file, options.verify, progress.teller(""))));
    if let (Some(file), Some(checkpoints)) = (&mut file, &checkpoints) {
        if is_resumed {
            file.keep(audit.bytes)?
        } else {
            checkpoints.clear()
        }
        if audit.needs_mending() {
            let mut mending = Mending::start(file, checkpoints, stamp.as_ref())?;
            batch.run(&mut engine, Some(checkpoints), is_redone, |results| {
                tally.add(&results);
                progress.advance(results.len());
                results.iter().try_for_each(|result| mending.replace(result))
            })?;
            mending.finish(file)?;
        }
    }

    let (pool, mut synced) = (engine.pool(), Instant::now());
    batch.run(
        &mut engine,
        checkpoints.as_ref(),
        |place| place >= audit.next_place,
        |results| {
            tally.add(&results);
            progress.advance(results.len());
            let Some(file) = &file else {
                let written = progress.suspend(|| write(io::stdout().lock(), &results, stamp.as_ref(), &pool));
                return written.map_err(|cause| Error::io("stdout".as_ref(), cause));
            };
            write(&file.file, &results, stamp.as_ref(), &pool).map_err(|cause| Error::io(&file.path, cause))?;
            let Some(checkpoints) = &checkpoints else { return Ok(()) };
            let saved: Vec<u64> = results
                .iter()
                .filter_map(|result| result.label.fingerprint)
                .filter(|&job| checkpoints.has_job(job))
                .collect();
            if !saved.is_empty() || synced.elapsed() >= SYNC_INTERVAL {
                file.sync()?;
                synced = Instant::now();
            }
            saved.into_iter().for_each(|job| checkpoints.release(job));
            Ok(())
        },
    )?;
    file.iter().try_for_each(ResultsFile::sync)?;
    checkpoints.iter().for_each(|checkpoints| checkpoints.clear());
    drop(progress);

    let (faults, mut summary) = (engine.faults(), format!("{}, {} failed", counted(tally.jobs, "job"), tally.failed));
    summary.extend((audit.kept > 0).then(|| format!(", {} kept from before", audit.kept)));
    summary.extend((faults.retried > 0).then(|| format!(", {} retried on the CPU", counted(faults.retried, "fault"))));
    summary.extend(faults.gpu_dropped.then_some(", GPU dropped"));
    report(format_args!("{summary}, {:.2} s", started.elapsed().as_secs_f64()));
    Ok(tally.status)
}

/// Many results are formatted in parallel. A few may be huge, so they are not held as text.
fn write(out: impl Write, results: &[JobResult], stamp: Option<&Stamp>, pool: &rayon::ThreadPool) -> io::Result<()> {
    const PIECE: usize = 256;
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let format = |piece: &[JobResult]| {
        let mut text = Vec::with_capacity(200 * PIECE);
        piece.iter().try_for_each(|result| result.write_line(&mut text, stamp)).map(|()| text)
    };
    let is_many = results.len() > PIECE;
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
