//! `modmill merge`: the results of shards, in the order of the jobs.

use super::console::{Status, counted, report, subcommand};
use super::flags::{output_flag, path_argument, switch};
use crate::batch::Lines;
use crate::batch::bulk::merge;
use crate::disk::{check_writable, is_replaceable, refuse_input};
use crate::error::{Error, Result};
use clap::{ArgMatches, Command};
use std::path::{Path, PathBuf};

pub fn command() -> Command {
    let about = "Joins the results of a batch's shards, in the order of the jobs";
    let shards = path_argument("shards", "SHARD", "The result files of `run --shard`, in any order");
    let jobs = path_argument("jobs", "JOBS.jsonl", "Also check that no job or input file has changed since it was run");
    subcommand("merge", about, "0.jsonl 1.jsonl -o all.jsonl")
        .arg(shards.num_args(1..).required(true))
        .arg(output_flag("The joined result file").required(true))
        .arg(jobs.long("jobs"))
        .arg(switch("force", "Overwrite that file if it exists"))
}

pub fn refuse_existing(path: &Path, matches: &ArgMatches) -> Result<()> {
    if path.is_file() && is_replaceable(path) && !matches.get_flag("force") {
        return Err(Error::io(path, "the file exists; give --force to overwrite it"));
    }
    Ok(())
}

pub fn main(matches: &ArgMatches) -> Result<Status> {
    let output: &PathBuf = matches.get_one("output").expect("it is required");
    let shards: Vec<&PathBuf> = matches.get_many("shards").expect("they are required").collect();
    let jobs_path = matches.get_one::<PathBuf>("jobs");
    shards.iter().try_for_each(|shard| refuse_input(output, shard, "one of the shards"))?;
    jobs_path.iter().try_for_each(|jobs| refuse_input(output, jobs, "the job file"))?;
    refuse_existing(output, matches)?;
    check_writable(output)?;
    let missing: Vec<String> =
        shards.iter().filter(|path| !path.exists()).map(|path| path.display().to_string()).collect();
    if !missing.is_empty() {
        return Err(Error::invalid(format!("missing shards: {}", missing.join(", "))));
    }
    let jobs = jobs_path.map(|path| Lines::open(path)).transpose()?;
    let (merged, failed) = merge(&shards, jobs, output)?;
    report(format_args!("{} merged, of which {failed} had failed", counted(merged, "job")));
    Ok(Status::Success)
}
