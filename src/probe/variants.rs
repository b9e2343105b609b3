//! Every variant of the kernels, checked and timed as at their first large use.

use super::Probe;
use super::report::{Finding, Variant};
use crate::error::Result;
use crate::gpu::Choice;
use std::time::Instant;

pub fn run(probe: &Probe) -> Result<()> {
    let mut gpu = probe.open()?;
    let mut longest_seconds = 0.0;
    for choice in Choice::ALL {
        if !probe.starts(choice.name(), longest_seconds)? {
            continue;
        }
        let started = Instant::now();
        let trials = gpu.try_variants(choice);
        longest_seconds = started.elapsed().as_secs_f64().max(longest_seconds);
        for (index, trial) in trials.into_iter().enumerate() {
            (probe.tell)(Finding::Variant(Variant {
                work: choice.name().into(),
                name: trial.variant.into(),
                seconds: trial.outcome.as_ref().ok().map(|time| time.as_secs_f64()),
                fastest: gpu.variants.chosen(choice) == Some(index),
            }))?;
            probe.tell_check(&format!("{}: {}", choice.name(), trial.variant), trial.outcome.map(drop))?;
        }
    }
    Ok(())
}
