//! How a job was computed: the sum over its requests.

use super::need::Need;
use crate::kernel::{GpuCounters, Response, UNITS};
use crate::schedule::{Reply, Verify};
use std::collections::BTreeMap;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Meta {
    pub computing: Duration,
    pub verifying: Duration,
    pub used_cpu: bool,
    pub used_gpu: bool,
    /// Of all its kernels; absent if it used none.
    pub weakest_check: Option<Verify>,
    /// Of the GPU's batches without a certificate, the least share that the CPU computed again.
    pub recomputed_share: Option<f64>,
    /// In a dry run: its memory, with that of the tasks beside it.
    pub need: Need,
    /// In a dry run: `computing` is only a guess.
    pub is_time_unknown: bool,
    /// What its kernels got done, in each of [`UNITS`].
    pub amounts: [f64; UNITS.len()],
    /// The counters of each group that the GPU ran for it.
    gpu_groups: BTreeMap<u64, GpuCounters>,
}

impl Meta {
    pub(super) fn record(&mut self, reply: Reply) -> Response {
        self.computing += reply.computing;
        self.verifying += reply.verifying;
        self.weakest_check = self.weakest_check.into_iter().chain([reply.verified]).min();
        self.recomputed_share = self.recomputed_share.into_iter().chain(reply.recomputed_share).reduce(f64::min);
        self.note_backend(reply.gpu.is_some());
        self.gpu_groups.extend(reply.gpu.map(|group| *group));
        reply.response
    }

    pub(super) fn note_backend(&mut self, is_gpu: bool) {
        self.used_gpu |= is_gpu;
        self.used_cpu |= !is_gpu;
    }

    /// Adds another cell of the same table.
    pub fn absorb(&mut self, other: &Self) {
        self.computing += other.computing;
        self.verifying += other.verifying;
        self.used_cpu |= other.used_cpu;
        self.used_gpu |= other.used_gpu;
        self.weakest_check = self.weakest_check.into_iter().chain(other.weakest_check).min();
        self.recomputed_share = self.recomputed_share.into_iter().chain(other.recomputed_share).reduce(f64::min);
        self.need.peak = self.need.peak.max(other.need.peak);
        self.need.answer += other.need.answer;
        self.is_time_unknown |= other.is_time_unknown;
        for (total, amount) in self.amounts.iter_mut().zip(other.amounts) {
            *total += amount;
        }
        self.gpu_groups.extend(&other.gpu_groups);
    }

    /// Whether it rests on a GPU's batch of which the CPU repeated only a share.
    pub fn has_unchecked_values(&self) -> bool {
        self.recomputed_share.is_some_and(|share| share < 1.0)
    }

    /// Where the kernels ran.
    pub fn backend(&self) -> &'static str {
        match (self.used_gpu, self.used_cpu) {
            (false, _) => "cpu",
            (true, false) => "gpu",
            (true, true) => "hybrid",
        }
    }

    /// The check that all of its kernels passed.
    pub fn verified(&self) -> Verify {
        self.weakest_check.unwrap_or(Verify::Off)
    }

    pub fn gpu(&self) -> Option<GpuCounters> {
        self.gpu_groups.values().copied().reduce(|mut total, counters| {
            total += counters;
            total
        })
    }
}
