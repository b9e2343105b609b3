//! Compares stored results with their jobs as those are now.

use super::stored::{Hash, Stored};
use crate::batch::handover::{Handover, Input, State};
use crate::batch::job::Job;
use crate::batch::label::Label;
use crate::batch::lines::Line;
use crate::error::Result;
use crate::formats::is_pipe;
use rayon::prelude::*;
use std::path::Path;

/// A job that has a stored result.
pub struct Recalled {
    pub label: Label,
    pub inputs: Vec<Input>,
    /// The result is of this text and these inputs.
    pub is_unchanged: bool,
}

impl Recalled {
    /// Its bytes are gone, so its fingerprint never agrees.
    pub fn reads_pipe(&self) -> bool {
        self.inputs.iter().any(|input| is_pipe(&input.path))
    }

    /// Whether it reads a pipe, or a file whose writer's result lacks the hash. A change then proves nothing.
    pub fn has_unknown_input(&self) -> bool {
        self.reads_pipe() || self.inputs.iter().any(|input| input.version.is_some() && input.expected_hash().is_none())
    }
}

/// Takes the next jobs of a batch, with a result for each, and records in `handover` what those say was written.
///
/// A file from an earlier job counts by the bytes that it was given, whatever has replaced them since.
pub fn recall(lines: &[Line], results: &[Stored], folder: &Path, handover: &mut Handover) -> Vec<Recalled> {
    let jobs: Vec<_> = lines.par_iter().map(|line| Job::of_line(line, folder)).collect();
    let mut all_inputs = Vec::with_capacity(jobs.len());
    for ((label, job), result) in jobs.iter().zip(results) {
        let mut inputs = Vec::new();
        if let Ok(job) = job {
            inputs = handover.inputs(job, label.place);
            handover.note_reads(job, label.position(), &inputs);
            // Only a file of rules can have been read already. If it differs, so will the fingerprint.
            let _ = job.expect_files(inputs.iter().filter_map(Input::expected_hash));
        }
        let wrote = result.meta.wrote.map(|Hash(hash)| hash);
        let state = if result.error.is_some() { State::Failed } else { State::Written(wrote) };
        handover.set(label, state);
        all_inputs.push(inputs);
    }
    let fingerprint = |(label, job): &(Label, Result<Job>)| job.as_ref().map_or(label.fingerprint, Job::fingerprint);
    let fingerprints: Vec<Option<u64>> = jobs.par_iter().map(fingerprint).collect();
    let mut recalled = Vec::with_capacity(jobs.len());
    for (index, ((label, _), inputs)) in jobs.into_iter().zip(all_inputs).enumerate() {
        let is_unchanged = fingerprints[index] == Some(results[index].meta.job.0);
        recalled.push(Recalled { label, inputs, is_unchanged });
    }
    recalled
}
