//! `--memory` holds for every operation, and `--dry-run` plans no less than a run takes.

use super::{DET, ROOT, Scratch, run};
use serde_json::Value;
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Child;
use std::sync::{LazyLock, Mutex};

const MIB: f64 = (1 << 20) as f64;
/// Each job needs more than this, so that the program's own memory hides no fault.
const FIRST_LIMIT: f64 = 8.0 * MIB;
/// A job that is refused is tried again with what it says it needs, and at least so many times the limit.
const LEAST_RAISE: f64 = 1.15;
/// What the program takes in a real job beyond a trivial one: stacks, buffers and the allocators' first pages.
const PROGRAM_SLACK: f64 = 4.0 * MIB;
/// No job may be refused so many times the memory that it takes.
const MOST_OVERESTIMATE: f64 = 4.0;
/// With this much, rounds and caches have their full sizes.
const AMPLE_LIMIT: f64 = 2048.0 * MIB;
const THREADS: u32 = 3;

fn engine_flags(limit: f64, threads: u32) -> String {
    format!("--backend cpu --threads {threads} --memory {limit}")
}

/// Lines of jobs that are run as one batch.
struct Case {
    lines: Vec<String>,
    /// It cuts its work into rounds that fit in any limit, so it may be admitted at once.
    adapts: bool,
}

/// The cases of `memory.txt`.
fn cases() -> Vec<Case> {
    let text = std::fs::read_to_string(Path::new(ROOT).join("tests/command/memory.txt")).unwrap();
    let case = |line: &str| {
        let adapting = line.strip_prefix("adapts ");
        Case { lines: batch(adapting.unwrap_or(line)), adapts: adapting.is_some() }
    };
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(case).collect()
}

/// The lines for jobs that are separated by ` & `, each written as `JOB` or `COUNT x JOB`.
fn batch(jobs: &str) -> Vec<String> {
    let repeated = |job: &str| match job.split_once(" x ") {
        Some((count, job)) => vec![job.to_owned(); count.parse().unwrap()],
        None => vec![job.to_owned()],
    };
    jobs.split(" & ").flat_map(repeated).collect()
}

/// From text such as `1.50 GiB`.
fn bytes(number: &str, unit: &str) -> f64 {
    let power = ["B", "KiB", "MiB", "GiB"].iter().position(|&known| known == unit).expect(unit);
    number.parse::<f64>().unwrap() * 1024f64.powi(power as i32)
}

/// The memory of a process.
#[derive(Clone, Copy)]
struct Usage {
    /// The most that it has had.
    peak: f64,
    /// Of that, the pages of the program's file, of which each operation touches others.
    code: f64,
}

impl Usage {
    /// `None` once it has ended.
    fn of(child: &Child) -> Option<Self> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
        let amount = |key: &str| {
            let line = status.lines().find_map(|line| line.strip_prefix(key))?;
            Some(bytes(line.split_whitespace().next()?, "KiB"))
        };
        Some(Self { peak: amount("VmHWM:")?, code: amount("RssFile:")? })
    }

    /// What it took beyond a trivial job.
    fn taken(self) -> f64 {
        static TRIVIAL: LazyLock<Usage> = LazyLock::new(|| measure(&[DET.into()], FIRST_LIMIT, THREADS).usage);
        (self.peak - self.code) - (TRIVIAL.peak - TRIVIAL.code)
    }

    /// Says by how much, if it passed this limit.
    fn excess(self, limit: f64) -> Option<String> {
        let is_over = self.taken() > 1.1 * limit + PROGRAM_SLACK;
        is_over.then(|| format!("took {:.1} MiB of {:.1}", self.taken() / MIB, limit / MIB))
    }
}

struct Measured {
    usage: Usage,
    /// The messages of the jobs that failed.
    errors: Vec<String>,
}

/// The jobs go through a pipe, so that the process is still there to be asked when it has answered them. The peak that
/// `wait4` gives would not do, since it starts at that of the parent.
fn measure(lines: &[String], limit: f64, threads: u32) -> Measured {
    let scratch = Scratch::new();
    let mut child = scratch.command(&format!("run - {}", engine_flags(limit, threads))).spawn().unwrap();
    let mut jobs = child.stdin.take().unwrap();
    let text = lines.join("\n") + "\n";
    let writer = std::thread::spawn(move || jobs.write_all(text.as_bytes()).map(|()| jobs));
    let mut results = BufReader::new(child.stdout.take().unwrap()).split(b'\n');
    let mut errors = Vec::new();
    for line in lines {
        let result = results.next().unwrap_or_else(|| panic!("no result for {line}")).unwrap();
        if result[..result.len().min(64)].windows(8).any(|key| key == b"\"error\":") {
            let result: Value = serde_json::from_slice(&result).unwrap();
            errors.push(result["error"]["message"].as_str().unwrap().into());
        }
    }
    let usage = Usage::of(&child).expect("it waits for more jobs");
    drop(writer.join().unwrap());
    child.wait().unwrap();
    Measured { usage, errors }
}

fn planned_bytes(lines: &[String], limit: f64) -> f64 {
    let scratch = Scratch::new();
    scratch.write("jobs", lines.join("\n"));
    let plan = scratch.run(&format!("run jobs --dry-run {}", engine_flags(limit, THREADS))).ok();
    let words: Vec<&str> = plan.split_whitespace().collect();
    bytes(words[words.len() - 2], words[words.len() - 1])
}

/// Raises the limit until the jobs are admitted. Returns that limit and the usage there, and notes each excess.
fn least_limit(lines: &[String], threads: u32, faults: &mut Vec<String>) -> (f64, Usage) {
    let mut limit = FIRST_LIMIT;
    loop {
        let Measured { usage, errors } = measure(lines, limit, threads);
        faults.extend(usage.excess(limit));
        let Some(refusal) = errors.first() else { return (limit, usage) };
        let (_, need) = refusal.split_once("needs at least ").unwrap_or_else(|| panic!("{}: {refusal}", lines[0]));
        let words: Vec<&str> = need.split(' ').collect();
        // The message has only two decimals.
        limit = (1.005 * bytes(words[0], words[1])).max(LEAST_RAISE * limit).ceil();
    }
}

/// What is wrong with a case's memory, or with its plan.
fn faults(case: &Case) -> Vec<String> {
    let mut faults = Vec::new();
    let (limit, admitted) = least_limit(&case.lines, THREADS, &mut faults);
    if limit == FIRST_LIMIT && !case.adapts {
        faults.push("is too small to show anything".into());
    }
    if limit > MOST_OVERESTIMATE * admitted.taken().max(FIRST_LIMIT) {
        faults.push(format!("is refused below {:.1} MiB, and took only {:.1}", limit / MIB, admitted.taken() / MIB));
    }
    let with_ample = measure(&case.lines, AMPLE_LIMIT, THREADS).usage;
    for (limit, usage) in [(limit, admitted), (AMPLE_LIMIT, with_ample)] {
        let planned = planned_bytes(&case.lines, limit);
        if planned < usage.peak {
            faults.push(format!("planned {:.1} MiB, and took {:.1}", planned / MIB, usage.peak / MIB));
        }
    }
    faults
}

#[test]
fn every_operation_has_a_case() {
    let op = |line: &String| serde_json::from_str::<Value>(line).unwrap()["op"].as_str().unwrap().to_owned();
    let measured: BTreeSet<String> = cases().iter().map(|case| op(&case.lines[0])).collect();
    let schema: Value = serde_json::from_str(&run(&["schema"]).ok()).unwrap();
    let operations = schema["oneOf"].as_array().unwrap().iter().map(|choice| choice["$ref"].as_str().unwrap());
    assert_eq!(measured, operations.map(|link| link.strip_prefix("#/$defs/").unwrap().to_owned()).collect());
}

#[test]
fn each_case_keeps_to_the_least_limit_that_admits_it_and_to_its_plan() {
    let cases = Mutex::new(cases());
    let found = Mutex::new(Vec::new());
    let next_case = || cases.lock().unwrap().pop();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                while let Some(case) = next_case() {
                    let faults = faults(&case).into_iter().map(|fault| format!("{fault}: {}", case.lines[0]));
                    found.lock().unwrap().extend(faults);
                }
            });
        }
    });
    let found = found.into_inner().unwrap();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn the_products_of_many_threads_are_counted() {
    let det = r#"{"op":"det","mod":998244353,"matrix":{"random":{"shape":[3072,3072],"seed":1}}}"#;
    let mut faults = Vec::new();
    least_limit(&[det.into()], 16, &mut faults);
    assert!(faults.is_empty(), "{faults:?}");
}

#[test]
fn buffers_of_ever_new_sizes_do_not_pile_up() {
    // Tables run one at a time, and each of these needs about 4 MB.
    let table = |step: u32| {
        let a = format!(r#"{{"random":{{"shape":[{}],"seed":1}}}}"#, 200_000 + 1000 * step);
        format!(r#"{{"op":"convolve","for":"k=1..1","mod":998244353,"a":{a},"b":[1,2],"pick":"[0]"}}"#)
    };
    let Measured { usage, errors } = measure(&Vec::from_iter((0..40).map(table)), AMPLE_LIMIT, THREADS);
    assert!(errors.is_empty(), "{errors:?}");
    assert_eq!(usage.excess(24.0 * MIB), None);
}

#[test]
fn jobs_that_fail_keep_no_values_and_hold_up_none() {
    // Each of these values takes 1 MB.
    let table = r#"{"op":"sg-table","game":"nim","len":250000"#;
    let too_large = r#"{"op":"det","mod":7,"matrix":{"random":{"shape":[9000,9000],"seed":1}}}"#;
    let slow_failure = r#"{"op":"sg-table","game":"0.6","len":30000,"pick":"values[30000]"}"#;
    let succeeding = format!(r#"30 x {table},"output":"o.npy"}}"#);
    for (jobs, failures) in [
        (format!(r#"30 x {table},"pick":"values[250000]"}}"#), 30),
        (format!(r#"30 x {table},"output":{{"file":"o.npy","max_bytes":10}}}}"#), 30),
        (format!("{too_large} & {succeeding}"), 1),
        (format!("{slow_failure} & {succeeding}"), 1),
    ] {
        let Measured { usage, errors } = measure(&batch(&jobs), FIRST_LIMIT, THREADS);
        assert_eq!(errors.len(), failures, "{jobs}: {errors:?}");
        assert_eq!(usage.excess(FIRST_LIMIT), None, "{jobs}");
    }
}

#[test]
fn failed_lines_are_redone_within_the_limit() {
    let scratch = Scratch::new();
    scratch.write("jobs", batch(r#"30 x {"op":"sg-table","game":"subtract:1","len":250000}"#).join("\n"));
    scratch.run("run jobs -o results --memory 512K").fails(1, "30 failed");
    let resume = format!("run jobs -o results --resume {}", engine_flags(FIRST_LIMIT, THREADS));
    let mut child = scratch.command(&resume).spawn().unwrap();
    // A late look can only miss a peak.
    while let Some(usage) = Usage::of(&child) {
        assert_eq!(usage.excess(FIRST_LIMIT), None);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success());
    scratch.run("run jobs -o clean").ok();
    assert!(scratch.results("results") == scratch.results("clean"));
}

#[test]
fn limits_on_addresses_refuse_large_jobs_and_leave_room_for_others() {
    let det =
        |order: u32| format!(r#"modmill det --mod 7 --matrix '{{"random":{{"shape":[{order},{order}],"seed":1}}}}'"#);
    for limit in ["-v 1500000", "-d 1500000"] {
        for flags in ["", "--memory 64G"] {
            Scratch::new().shell(&format!("ulimit {limit}; {} {flags}", det(25_000))).fails(1, "of memory");
        }
    }
    // These values take 200 MB, and would not fit beside the addresses that allocators set aside by default.
    let table = "modmill sg-table --game nim --len 50000000 --pick values[7] --threads 32";
    assert_eq!(Scratch::new().shell(&format!("ulimit -v 1200000; {table}")).ok(), "7\n");
    let small = "modmill eval --for n=1..3 --formula n! --threads 2";
    assert_eq!(Scratch::new().shell(&format!("ulimit -v 200000; {small}")).ok(), "1 2 6\n");
}

#[test]
fn a_slurm_allocation_lowers_any_limit() {
    let slurm = "SLURM_MEM_PER_NODE=4000 SLURM_MEM_PER_CPU=50 SLURM_CPUS_ON_NODE=2";
    let table = "modmill sg-table --game nim --len 50000000";
    Scratch::new().shell(&format!("{slurm} {table}")).fails(1, "the limit is 80.00 MiB");
    Scratch::new().shell(&format!("{slurm} {table} --memory 1G")).fails(1, "the limit is 90.00 MiB");
}
