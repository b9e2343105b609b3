//! Finds the stored results that cannot stand because of the files that their jobs pass to each other.
//!
//! A job that is done again takes with it:
//! - the jobs that read its output;
//! - the writer of each file that it reads, if a later job has replaced that version;
//! - the last writer of its own file, so that the file ends as it would after one run.

use super::recall::Recalled;
use super::stored::Stored;
use crate::batch::handover::{Handover, State, regular_file};
use crate::batch::label::Label;
use crate::formats::sha256_of_file;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// The jobs with stored results that write a file, or read one from another job. Jobs go by their places.
#[derive(Default)]
pub struct Dependents {
    jobs: BTreeMap<u64, Links>,
    /// By their real paths, the files that some job has written.
    files: BTreeMap<PathBuf, LastVersion>,
}

#[derive(Default)]
struct Links {
    /// The real path of its output.
    output: Option<PathBuf>,
    /// The jobs that wrote its inputs.
    writers: Vec<u64>,
    readers: Vec<u64>,
}

/// What a file should hold now.
struct LastVersion {
    writer: Label,
    sha256: String,
    /// The file began as an input that a job replaced, so its versions cannot be made again.
    has_lost_original: bool,
}

impl Dependents {
    /// Jobs are added in their order. Returns whether this one passes or takes a file.
    pub fn add(&mut self, job: Recalled, result: &Stored) -> bool {
        let place = job.label.place;
        let output = job.label.output.as_deref().and_then(regular_file);
        let writers: Vec<u64> = job.inputs.iter().filter_map(|input| Some(input.version?.writer.place)).collect();
        if output.is_none() && writers.is_empty() {
            return false;
        }
        for &writer in &writers {
            self.jobs.entry(writer).or_default().readers.push(place);
        }
        if let (Some(path), Some(written)) = (&output, &result.output) {
            let replaces_original = job.inputs.iter().any(|input| input.real_path == *path && input.version.is_none());
            let has_lost_original =
                replaces_original || self.files.get(path).is_some_and(|before| before.has_lost_original);
            let sha256 = written.sha256.clone();
            self.files.insert(path.clone(), LastVersion { writer: job.label, sha256, has_lost_original });
        }
        self.jobs.insert(place, Links { output, writers, readers: Vec::new() });
        true
    }

    /// Hashes each file, and gives the jobs that must write theirs anew. One that cannot is marked in `handover`.
    pub fn writers_of_damaged(&self, handover: &mut Handover, warn: &dyn Fn(&str)) -> Vec<u64> {
        let is_damaged =
            |(path, last): &(&PathBuf, &LastVersion)| !sha256_of_file(path).is_ok_and(|found| found == last.sha256);
        let damaged: Vec<_> = self.files.par_iter().filter(is_damaged).collect();
        let mut writers = Vec::new();
        for (path, LastVersion { writer, has_lost_original, .. }) in damaged {
            let shown = writer.output.as_deref().unwrap_or(path).display();
            let change = format!("{shown} is no longer what {} wrote", writer.position());
            if *has_lost_original {
                warn(&format!("{change}, and cannot be made again; jobs that read it will fail"));
                handover.set(writer, State::Lost);
                continue;
            }
            if path.exists() {
                warn(&format!("{change}; that job is done again"));
            }
            writers.push(writer.place);
        }
        writers
    }

    /// These jobs, and all that they take with them.
    pub fn with_dependents(&self, mut unvisited: Vec<u64>) -> BTreeSet<u64> {
        let mut redone = BTreeSet::new();
        while let Some(place) = unvisited.pop() {
            if redone.insert(place)
                && let Some(links) = self.jobs.get(&place)
            {
                unvisited.extend(&links.readers);
                unvisited.extend(links.writers.iter().filter(|&&writer| self.later_writer(writer).is_some()));
                unvisited.extend(self.later_writer(place));
            }
        }
        redone
    }

    /// The last job that wrote this one's file, if that came later and can be done again.
    fn later_writer(&self, place: u64) -> Option<u64> {
        let last = self.files.get(self.jobs.get(&place)?.output.as_ref()?)?;
        (last.writer.place > place && !last.has_lost_original).then_some(last.writer.place)
    }
}
