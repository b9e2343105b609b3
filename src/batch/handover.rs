//! The files that the jobs of one batch write and read, and so which job depends on which.
//!
//! Each job with an `output` makes a new *version* of that file, and a job that reads it depends on the latest version
//! before its own place. A file that is read before any job has written it is an *original*, which no job may replace.

use super::job::Job;
use super::label::{Label, Position};
use super::lines::Lines;
use super::shard::Shard;
use crate::disk::{Destination, real_path};
use crate::error::{Error, Result};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

const ACROSS_SHARDS: &str = "run jobs that share a file without --shard, or as two batches";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// Its job has been admitted, and has not ended.
    Pending,
    /// With the hash of its bytes, unless this is a dry run or a stored result lacks it.
    Written(Option<u64>),
    Failed,
    /// It has changed since, and cannot be made again.
    Lost,
    InAnotherShard,
}

#[derive(Clone, Copy)]
pub struct Version {
    pub writer: Position,
    pub state: State,
}

/// A job that reads a file.
#[derive(Clone, Copy)]
struct Reader {
    position: Position,
    /// It puts a longer table in the file's place.
    extends: bool,
}

/// What the batch does with one file.
#[derive(Default)]
struct History {
    /// By the places of their writers.
    versions: BTreeMap<u64, Version>,
    first_reader: Option<Reader>,
    /// What it is, if it is the run's own.
    role: Option<&'static str>,
}

impl History {
    fn latest_before(&self, place: u64) -> Option<Version> {
        self.versions.range(..place).next_back().map(|(_, &version)| version)
    }

    /// The job that reads it as an original, if there is one.
    fn original_reader(&self) -> Option<Reader> {
        self.first_reader.filter(|reader| self.latest_before(reader.position.place).is_none())
    }
}

/// A file that a job reads.
pub struct Input {
    /// As the job has it.
    pub path: PathBuf,
    /// None for an original.
    pub version: Option<Version>,
    pub real_path: PathBuf,
}

impl Input {
    pub fn state(&self) -> Option<State> {
        self.version.map(|version| version.state)
    }

    /// The hash that its bytes must have, if an earlier job wrote them.
    pub fn expected_hash(&self) -> Option<(PathBuf, u64)> {
        let Some(State::Written(Some(hash))) = self.state() else { return None };
        Some((self.path.clone(), hash))
    }
}

/// The histories of a batch's files, by their real paths.
#[derive(Default)]
pub struct Handover(HashMap<PathBuf, History>);

impl Handover {
    /// Keeps all outputs off a file of the run's own.
    pub fn protect(&mut self, path: &Path, role: &'static str) {
        if path.is_file() || !path.exists() {
            self.0.entry(real_path(path)).or_default().role = Some(role);
        }
    }

    /// Records what has become of a job's `output`, if it has one.
    pub fn set(&mut self, label: &Label, state: State) {
        if let Some(history) = label.output.as_deref().and_then(|path| self.history_of_output(path)) {
            history.versions.insert(label.place, Version { writer: label.position(), state });
        }
    }

    /// A stream holds nothing that could be read back or lost, so it has no history.
    fn history_of_output(&mut self, path: &Path) -> Option<&mut History> {
        Some(self.0.entry(regular_file(path)?).or_default())
    }

    /// Records what the jobs outside this shard do with files.
    pub fn note_other_shards(&mut self, mut jobs: Lines, folder: &Path, shard: Shard) -> Result<()> {
        loop {
            let window = jobs.next_window(|place| !shard.has(place))?;
            if window.is_empty() {
                return Ok(());
            }
            for line in &window {
                let (label, job) = Job::of_line(line, folder);
                if let Ok(job) = &job {
                    let inputs = self.inputs(job, label.place);
                    self.note_reads(job, label.position(), &inputs);
                }
                self.set(&label, State::InAnotherShard);
            }
        }
    }

    /// The files that a job reads, with the version that it is to find in each.
    pub fn inputs(&self, job: &Job, place: u64) -> Vec<Input> {
        let version = |real_path: &Path| self.0.get(real_path)?.latest_before(place);
        let input = |path: PathBuf| {
            let real_path = real_path(&path);
            Input { version: version(&real_path), path, real_path }
        };
        job.input_files(|path| version(&real_path(path)).is_some()).into_iter().map(input).collect()
    }

    /// Records that a job reads these files.
    pub fn note_reads(&mut self, job: &Job, position: Position, inputs: &[Input]) {
        for input in inputs {
            let first_reader = &mut self.0.entry(input.real_path.clone()).or_default().first_reader;
            if first_reader.is_none_or(|first| position.place <= first.position.place) {
                *first_reader = Some(Reader { position, extends: job.extends_its_output() });
            }
        }
    }

    /// Refuses a job that would read a stale file, or destroy one. Its reads have been noted, and none is pending.
    pub fn check(&self, job: &Job, position: Position, inputs: &[Input]) -> Result<()> {
        for input in inputs {
            if let Some(cause) = self.why_unreadable(input, position) {
                return Err(Error::io(&input.path, cause));
            }
        }
        let Some(output) = &job.output else { return Ok(()) };
        match self.why_unwritable(job, output.path(), position) {
            Some(cause) => Err(Error::io(output.path(), cause).at("output")),
            None => Ok(()),
        }
    }

    fn why_unreadable(&self, input: &Input, position: Position) -> Option<String> {
        let Some(Version { writer, state }) = input.version else {
            // Only a job that is done again can meet the work of a later one.
            let history = self.0.get(&input.real_path)?;
            let (_, first) = history.versions.iter().find(|(_, version)| matches!(version.state, State::Written(_)))?;
            return (first.writer.place > position.place)
                .then(|| format!("the later {} has replaced it", first.writer));
        };
        match state {
            State::Failed => Some(format!("{writer} was to write it, and failed")),
            State::Lost => Some(format!("it is no longer what {writer} wrote")),
            State::InAnotherShard => Some(format!("{writer} writes it, in another shard; {ACROSS_SHARDS}")),
            State::Pending | State::Written(_) => None,
        }
    }

    fn why_unwritable(&self, job: &Job, path: &Path, position: Position) -> Option<String> {
        let history = self.0.get(&regular_file(path)?)?;
        if let Some(role) = history.role {
            return Some(format!("this is {role}; choose another file"));
        }
        if let Some(reader) = history.original_reader().filter(|reader| reader.position.place <= position.place)
            && !(reader.extends && job.extends_its_output())
        {
            let is_own = reader.position.place == position.place;
            let owner = if is_own { "this job".into() } else { reader.position.to_string() };
            return Some(format!("it is an input of {owner}, and would be lost; choose another file"));
        }
        let (_, first) = history.versions.range(..position.place).next()?;
        (first.state == State::InAnotherShard)
            .then(|| format!("{} writes it too, in another shard; {ACROSS_SHARDS}", first.writer))
    }
}

/// The real path of an output, unless it is a stream or a device.
pub fn regular_file(path: &Path) -> Option<PathBuf> {
    match Destination::of(path) {
        Ok(Destination::File(real_path)) => Some(real_path),
        Ok(Destination::Stream(_) | Destination::Device) => None,
        Err(_) => Some(real_path(path)),
    }
}
