//! `modmill bench`: times the CPU against the GPU.

use super::devices::{cpu_name, rival_adapter};
use super::flags::{engine_flags, options, switch};
use super::progress::Progress;
use super::{Status, print, report};
use crate::batch::{Case, JobResult, Line, Lines};
use crate::cpu::Level;
use crate::error::Result;
use crate::{Backend, Engine, Options};
use clap::{Arg, ArgMatches, Command, value_parser};
use serde_json::json;
use std::io::Write;
use std::path::{Path, PathBuf};

const QUICK_SUITE: &str = include_str!("../../datasets/bench/quick.jsonl");
const LARGE_SUITE: &str = include_str!("../../datasets/bench/large.jsonl");
/// Timed runs of each job, after one to warm up.
const REPEATS: usize = 3;

pub fn command() -> Command {
    let jobs = Arg::new("jobs").value_name("JOBS.jsonl").value_parser(value_parser!(PathBuf));
    Command::new("bench")
        .about("Times the CPU against the GPU")
        .after_help("Example:\n  modmill bench --quick --json")
        .arg(jobs.help("Jobs to time in place of the standard suite"))
        .arg(switch("quick", "Leave out the large jobs of the standard suite").conflicts_with("jobs"))
        .arg(switch("json", "Print JSON in place of a table"))
        .args(engine_flags())
}

struct Row {
    id: String,
    op: Option<String>,
    cpu_seconds: f64,
    /// The GPU's time, and whether its value was the CPU's. Absent if no GPU did the work.
    gpu: Option<(f64, bool)>,
}

pub fn main(matches: &ArgMatches) -> Result<Status> {
    let (jobs, folder) = match matches.get_one::<PathBuf>("jobs") {
        Some(path) => Lines::open(path).and_then(|mut lines| Ok((lines.read_all()?, lines.folder())))?,
        None => (standard_suite(matches.get_flag("quick"))?, PathBuf::new()),
    };
    let options = options(matches);
    let adapter = rival_adapter(&options)?;
    let progress = Progress::new(|| Some(jobs.len() as u64));
    let engine = |backend| progress.engine(Options { backend, ..options.clone() });
    let (mut cpu, mut gpu) = (engine(Backend::Cpu)?, adapter.as_ref().map(|_| engine(Backend::Gpu)).transpose()?);

    let (mut rows, mut status) = (Vec::new(), Status::Success);
    for job in jobs {
        match compare(&mut cpu, gpu.as_mut(), &job, &folder) {
            Ok(row) => rows.push(row),
            Err(error) => {
                progress.suspend(|| report(format_args!("error: {error}")));
                status = status.max(Status::of_failed_job(&error));
            }
        }
        progress.advance(1);
    }
    drop(progress);

    let (name, simd, threads) = (cpu_name(), Level::best().name(), cpu.pool().current_num_threads());
    print(|out| {
        if matches.get_flag("json") {
            let adapter =
                adapter.map(|gpu| json!({ "name": gpu.name(), "driver": gpu.driver(), "software": gpu.is_software() }));
            let (cpu, rows) =
                (json!({ "name": name, "simd": simd, "threads": threads }), rows.iter().map(Row::to_json));
            return writeln!(out, "{}", json!({ "cpu": cpu, "adapter": adapter, "rows": rows.collect::<Vec<_>>() }));
        }
        writeln!(out, "cpu: {name}, {simd}, {threads} threads")?;
        if let Some(adapter) = adapter {
            let caveat = if adapter.is_software() { " (software: its times say nothing of a real GPU)" } else { "" };
            writeln!(out, "gpu: {}, {}{caveat}", adapter.name(), adapter.driver())?;
        }
        writeln!(out, "{:<28} {:>12} {:>12} {:>9}  agreed", "job", "cpu ms", "gpu ms", "speed-up")?;
        rows.iter().try_for_each(|row| row.write_text(out))
    })?;
    Ok(if rows.iter().any(|row| row.gpu.is_some_and(|(_, agreed)| !agreed)) { Status::CheckFailed } else { status })
}

fn standard_suite(quick: bool) -> Result<Vec<Line>> {
    let text = [QUICK_SUITE, if quick { "" } else { LARGE_SUITE }].concat();
    let lines = Lines::new(std::io::Cursor::new(text), Path::new("the standard suite"), false).read_all()?;
    lines.into_iter().map(|line| Ok(Case::parse(line)?.job)).collect()
}

fn compare(cpu: &mut Engine, gpu: Option<&mut Engine>, job: &Line, folder: &Path) -> Result<Row> {
    let (JobResult { id, op, outcome }, cpu_seconds) = time(cpu, job, folder)?;
    let (on_cpu, mut row) = (outcome?, Row { id, op, cpu_seconds, gpu: None });
    if let Some(gpu) = gpu {
        let (result, seconds) = time(gpu, job, folder)?;
        let on_gpu = result.outcome?;
        row.gpu = on_gpu.meta.gpu().map(|_| (seconds, on_gpu.value == on_cpu.value));
    }
    Ok(row)
}

/// A result, and the median time.
fn time(engine: &mut Engine, job: &Line, folder: &Path) -> Result<(JobResult, f64)> {
    let mut run = || engine.collect_results(std::slice::from_ref(job), folder).remove(0);
    let first = run();
    let mut times = (0..REPEATS).map(|_| Ok(run().outcome?.elapsed())).collect::<Result<Vec<_>>>()?;
    times.sort_unstable();
    Ok((first, times[REPEATS / 2].as_secs_f64()))
}

impl Row {
    fn to_json(&self) -> serde_json::Value {
        json!({
            "id": self.id,
            "op": self.op,
            "cpu": { "median_seconds": self.cpu_seconds },
            "gpu": self.gpu.map(|(seconds, _)| json!({ "median_seconds": seconds })),
            "speedup": self.gpu.map(|(seconds, _)| self.cpu_seconds / seconds),
            "agreed": self.gpu.map(|(_, agreed)| agreed),
        })
    }

    fn write_text(&self, out: &mut impl Write) -> std::io::Result<()> {
        write!(out, "{:<28} {:>12.3}", self.id.escape_debug().to_string(), self.cpu_seconds * 1e3)?;
        let Some((seconds, agreed)) = self.gpu else { return writeln!(out) };
        writeln!(
            out,
            " {:>12.3} {:>9.2}  {}",
            seconds * 1e3,
            self.cpu_seconds / seconds,
            if agreed { "yes" } else { "NO" }
        )
    }
}
