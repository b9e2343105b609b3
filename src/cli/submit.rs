//! `modmill submit`: a Slurm job array of shards, and a job that merges them.

use super::console::{Status, counted, print, report, subcommand};
use super::flags::{engine_flags, output_flag, path_argument, switch};
use super::merge::refuse_existing;
use crate::batch::Lines;
use crate::error::{Error, Result};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, value_parser};
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

pub fn command() -> Command {
    let about = "Spreads a batch over a Slurm job array, and merges the results; submitting it again resumes it";
    let shards = Arg::new("shards").long("shards").value_name("N").value_parser(value_parser!(u64).range(1..=10_000));
    let site =
        Arg::new("sbatch").value_name("SBATCH_OPTION").num_args(0..).last(true).value_parser(value_parser!(OsString));
    subcommand("submit", about, "jobs.jsonl -o results.jsonl --shards 16 --dry-run -- --cpus-per-task=8 --time=4:00:00")
        .arg(path_argument("jobs", "JOBS.jsonl", "The job file, on a file system that the nodes share").required(true))
        .arg(output_flag("The merged result file [default: JOBS.results.jsonl]"))
        .arg(shards.default_value("4").help("The number of array tasks"))
        .arg(switch("force", "Overwrite the result file, and start all shards afresh"))
        .arg(switch("resume", "Go on from the shards even though the result file exists").conflicts_with("force"))
        .arg(switch("dry-run", "Print the commands and their scripts, and submit nothing"))
        .args(engine_flags())
        .arg(site.help("Options for sbatch, such as --partition or --mem"))
}

/// A word that a shell takes as it is.
fn quoted(word: impl AsRef<OsStr>) -> Result<String> {
    let word = word.as_ref();
    let quoted = word.to_str().and_then(|word| shlex::try_quote(word).ok());
    quoted.map(String::from).ok_or_else(|| Error::invalid(format!("{} is not UTF-8 text", word.display())))
}

pub fn main(matches: &ArgMatches) -> Result<Status> {
    let plan = Plan::new(matches)?;
    let array = plan.array()?;
    let merge_script = plan.merge_script()?;
    if matches.get_flag("dry-run") {
        let text = array.to_shell()? + &plan.merge_after("ARRAY_ID", merge_script).to_shell()?;
        print(|out| out.write_all(text.as_bytes()))?;
        return Ok(Status::Success);
    }

    plan.prepare_folder()?;
    let array_id = array.submit().inspect_err(|_| {
        // This removes the folder only if it is still empty.
        let _ = std::fs::remove_dir(&plan.folder);
    })?;
    let merge_id = plan
        .merge_after(&array_id, merge_script)
        .submit()
        .map_err(|error| error.at(format_args!("array {array_id} is queued, but not its merge")))?;
    print(|out| writeln!(out, "array: {array_id}\nmerge: {merge_id}"))?;
    let jobs = counted(plan.job_count, "job");
    let shards = counted(plan.shards, "shard");
    report(format_args!("{jobs} in {shards}; their results and logs are in {}", plan.folder.display()));
    Ok(Status::Success)
}

/// How a batch is cut into shards, and where their files go.
struct Plan<'a> {
    matches: &'a ArgMatches,
    /// As the user gave it.
    jobs: &'a Path,
    job_count: u64,
    shards: u64,
    /// The merged result file. This path and the folder's are absolute.
    results: PathBuf,
    /// It holds the shards' results and the logs.
    folder: PathBuf,
    /// The beginning of both scripts, up to the program's arguments.
    script_start: String,
}

impl<'a> Plan<'a> {
    fn new(matches: &'a ArgMatches) -> Result<Self> {
        let jobs: &PathBuf = matches.get_one("jobs").expect("it is required");
        let job_count = count_jobs(jobs)?;
        let shards = job_count.min(*matches.get_one("shards").expect("it has a default"));
        let results = result_file(jobs, matches)?;
        let here = std::env::current_dir().map_err(|cause| Error::io(".".as_ref(), cause))?;
        let results = here.join(results);
        let folder = results.with_added_extension("shards");
        let program = std::env::current_exe().map_err(|cause| Error::io("modmill".as_ref(), cause))?;
        // With `exec`, Slurm's SIGTERM reaches the program. The working folder is kept, since messages quote paths.
        let script_start = format!("#!/bin/sh\ncd {} || exit 2\nexec {}", quoted(here)?, quoted(program)?);
        Ok(Self { matches, jobs, job_count, shards, results, folder, script_start })
    }

    fn shard_files(&self) -> impl Iterator<Item = PathBuf> {
        (0..self.shards).map(|index| self.folder.join(format!("{index}-of-{}.jsonl", self.shards)))
    }

    /// Creates the folder, and with `--force` deletes the results of earlier shards.
    fn prepare_folder(&self) -> Result<()> {
        std::fs::create_dir_all(&self.folder).map_err(|cause| Error::io(&self.folder, cause))?;
        if self.matches.get_flag("force") {
            for file in self.shard_files().filter(|file| file.exists()) {
                std::fs::remove_file(&file).map_err(|cause| Error::io(&file, cause))?;
            }
        }
        Ok(())
    }

    /// Each task resumes its shard, so a requeued one loses nothing.
    fn array(&self) -> Result<Submission> {
        let Self { shards, script_start, .. } = self;
        let shard = format!("\"$SLURM_ARRAY_TASK_ID/{shards}\"");
        let output = format!("{}/\"$SLURM_ARRAY_TASK_ID-of-{shards}.jsonl\"", quoted(&self.folder)?);
        let flags = engine_words(self.matches)?;
        let jobs = quoted(self.jobs)?;
        let script = format!("{script_start} run --resume --shard {shard} -o {output} {flags} -- {jobs}\n");
        Ok(self.submission("modmill", "%a.log", format!("--array=0-{}", shards - 1), script))
    }

    fn merge_script(&self) -> Result<String> {
        let mut script = self.script_start.clone();
        script += &format!(" merge --force --jobs={} -o {}", quoted(self.jobs)?, quoted(&self.results)?);
        for file in self.shard_files() {
            script += &format!(" \\\n    {}", quoted(file)?);
        }
        Ok(script + "\n")
    }

    /// The merge runs even if a task failed, and then names what is missing.
    fn merge_after(&self, array_id: &str, script: String) -> Submission {
        self.submission("modmill-merge", "merge.log", format!("--dependency=afterany:{array_id}"), script)
    }

    /// Of two sbatch options the later one counts, so the user's go after the defaults and before the essential ones.
    fn submission(&self, name: &str, log: &str, own_option: String, script: String) -> Submission {
        let log = log_pattern(&self.folder, log);
        let defaults = [format!("--job-name={name}"), "--requeue".into(), format!("--output={log}")];
        let essential = ["--parsable".into(), "--open-mode=append".into(), own_option];
        let mut options = Vec::from(defaults.map(OsString::from));
        options.extend(self.matches.get_many::<OsString>("sbatch").into_iter().flatten().cloned());
        options.extend(essential.map(OsString::from));
        Submission { options, script }
    }
}

/// Refuses a stream, and a file without jobs.
fn count_jobs(path: &Path) -> Result<u64> {
    let lines = Lines::open(path)?;
    if !lines.is_file() {
        return Err(Error::io(path, "the nodes need a file, not a stream"));
    }
    let (count, _) = lines.survey()?;
    if count == 0 {
        return Err(Error::io(path, "it holds no jobs"));
    }
    Ok(count)
}

/// Where the merged results go, if they may be written there.
fn result_file(jobs: &Path, matches: &ArgMatches) -> Result<PathBuf> {
    let results = matches.get_one::<PathBuf>("output").cloned().unwrap_or_else(|| jobs.with_extension("results.jsonl"));
    if same_file::is_same_file(jobs, &results).unwrap_or(false) {
        return Err(Error::io(jobs, "it is also the result file"));
    }
    if results.is_dir() || results == Path::new("-") {
        return Err(Error::io(&results, "the merged results need a file"));
    }
    if !matches.get_flag("resume") && !matches.get_flag("dry-run") {
        refuse_existing(&results, matches)?;
    }
    Ok(results)
}

/// The engine flags that were given. Threads and memory come from the allocation unless they were.
fn engine_words(matches: &ArgMatches) -> Result<String> {
    let mut words = Vec::new();
    for flag in engine_flags() {
        let name = flag.get_id().as_str();
        if matches.value_source(name) == Some(ValueSource::CommandLine)
            && let Some(value) = matches.get_raw(name).and_then(|mut values| values.next())
        {
            words.push(format!("--{name}={}", quoted(value)?));
        } else if name == "threads" {
            words.push("--threads=\"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}\"".into());
        }
    }
    Ok(words.join(" "))
}

/// In a log's path Slurm expands `%`, and after a backslash expands nothing, so that all tasks then share one log.
fn log_pattern(folder: &Path, name: &str) -> String {
    let folder = folder.display().to_string();
    if folder.contains('\\') {
        format!("{}/all.log", folder.replace('\\', "\\\\"))
    } else {
        format!("{}/{name}", folder.replace('%', "%%"))
    }
}

/// One call of sbatch.
struct Submission {
    options: Vec<OsString>,
    script: String,
}

impl Submission {
    fn to_shell(&self) -> Result<String> {
        let options = self.options.iter().map(quoted).collect::<Result<Vec<_>>>()?;
        Ok(format!("sbatch {} <<'SCRIPT'\n{}SCRIPT\n", options.join(" "), self.script))
    }

    /// Returns the job's id. What sbatch has to say goes straight to stderr.
    fn submit(&self) -> Result<String> {
        let failure = |cause: &dyn std::fmt::Display| Error::io("sbatch".as_ref(), cause);
        let child = std::process::Command::new("sbatch")
            .args(&self.options)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        let mut child = child.map_err(|cause| failure(&format_args!("{cause}; is Slurm installed here?")))?;
        // If it refuses its options it reads nothing, and its status tells.
        let _ = child.stdin.take().expect("it is piped").write_all(self.script.as_bytes());
        let output = child.wait_with_output().map_err(|cause| failure(&cause))?;
        // A site's filter may print first, and a cluster's name may follow the id.
        let printed = String::from_utf8_lossy(&output.stdout);
        let id = printed.lines().last().and_then(|line| line.split(';').next()?.trim().parse::<u64>().ok());
        match id {
            Some(id) if output.status.success() => Ok(id.to_string()),
            _ => Err(failure(&format_args!("it queued no job ({})", output.status))),
        }
    }
}
