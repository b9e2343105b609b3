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

struct Submission {
    options: Vec<OsString>,
    script: String,
}

pub fn main(matches: &ArgMatches) -> Result<Status> {
    let jobs: &PathBuf = matches.get_one("jobs").expect("it is required");
    let lines = Lines::open(jobs)?;
    if !lines.is_file() {
        return Err(Error::io(jobs, "the nodes need a file, not a stream"));
    }
    let (count, _) = lines.survey()?;
    let shards = count.min(*matches.get_one("shards").expect("it has a default"));
    let results = matches.get_one::<PathBuf>("output").cloned().unwrap_or_else(|| jobs.with_extension("results.jsonl"));
    if count == 0 || same_file::is_same_file(jobs, &results).unwrap_or(false) {
        return Err(Error::io(jobs, if count == 0 { "it holds no jobs" } else { "it is also the result file" }));
    } else if results.is_dir() || results == Path::new("-") {
        return Err(Error::io(&results, "the merged results need a file"));
    } else if !matches.get_flag("resume") && !matches.get_flag("dry-run") {
        refuse_existing(&results, matches)?;
    }
    let here = std::env::current_dir().map_err(|cause| Error::io(".".as_ref(), cause))?;
    let folder = here.join(&results).with_added_extension("shards");
    let shard_files: Vec<PathBuf> =
        (0..shards).map(|index| folder.join(format!("{index}-of-{shards}.jsonl"))).collect();
    let program = std::env::current_exe().map_err(|cause| Error::io("modmill".as_ref(), cause))?;

    // With `exec`, Slurm's SIGTERM reaches the program. The working folder is kept, since messages quote paths.
    let start = format!("#!/bin/sh\ncd {} || exit 2\nexec {}", quoted(&here)?, quoted(program)?);
    let task = format!(
        "--shard \"$SLURM_ARRAY_TASK_ID/{shards}\" -o {}/\"$SLURM_ARRAY_TASK_ID-of-{shards}.jsonl\"",
        quoted(&folder)?
    );
    let array = format!("{start} run --resume {task} {} -- {}\n", engine_words(matches)?, quoted(jobs)?);
    let listed =
        shard_files.iter().map(|file| Ok(format!(" \\\n    {}", quoted(file)?))).collect::<Result<String>>()?;
    let merge = format!("{start} merge --force --jobs={} -o {}{listed}\n", quoted(jobs)?, quoted(here.join(&results))?);
    let submission = |name: &str, log: &str, own: String, script: String| {
        let first =
            [format!("--job-name={name}"), "--requeue".into(), format!("--output={}", log_pattern(&folder, log))];
        let site = matches.get_many::<OsString>("sbatch").into_iter().flatten().cloned();
        // Of two options the later one counts, so the site's may replace the first ones and not the last.
        let last = ["--parsable".into(), "--open-mode=append".into(), own];
        Submission {
            options: first.map(Into::into).into_iter().chain(site).chain(last.map(Into::into)).collect(),
            script,
        }
    };
    let array = submission("modmill", "%a.log", format!("--array=0-{}", shards - 1), array);
    // The merge runs even if a task failed, and then names what is missing.
    let merge_after =
        |id: &str| submission("modmill-merge", "merge.log", format!("--dependency=afterany:{id}"), merge.clone());

    if matches.get_flag("dry-run") {
        let text = array.to_shell()? + &merge_after("ARRAY_ID").to_shell()?;
        return print(|out| out.write_all(text.as_bytes())).map(|()| Status::Success);
    }
    std::fs::create_dir_all(&folder).map_err(|cause| Error::io(&folder, cause))?;
    for file in shard_files.iter().filter(|file| matches.get_flag("force") && file.exists()) {
        std::fs::remove_file(file).map_err(|cause| Error::io(file, cause))?;
    }
    let array_id = array.submit().inspect_err(|_| drop(std::fs::remove_dir(&folder)))?;
    let merge_id = merge_after(&array_id)
        .submit()
        .map_err(|error| error.at(format_args!("array {array_id} is queued, but not its merge")))?;
    print(|out| writeln!(out, "array: {array_id}\nmerge: {merge_id}"))?;
    report(format_args!(
        "{} in {}; their results and logs are in {}",
        counted(count, "job"),
        counted(shards, "shard"),
        folder.display()
    ));
    Ok(Status::Success)
}

/// The engine flags that were given. Threads and memory come from the allocation unless they were.
fn engine_words(matches: &ArgMatches) -> Result<String> {
    let word = |flag: Arg| {
        let name = flag.get_id().as_str();
        let given = matches.get_raw(name).filter(|_| matches.value_source(name) == Some(ValueSource::CommandLine));
        Some(match (given.and_then(|mut values| values.next()), name) {
            (Some(value), _) => quoted(value).map(|value| format!("--{name}={value}")),
            (None, "threads") => Ok("--threads=\"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}\"".into()),
            (None, _) => return None,
        })
    };
    Ok(engine_flags().into_iter().filter_map(word).collect::<Result<Vec<_>>>()?.join(" "))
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
        id.filter(|_| output.status.success())
            .map(|id| id.to_string())
            .ok_or_else(|| failure(&format_args!("it queued no job ({})", output.status)))
    }
}
