//! How a job was computed: the sum over its requests.

use crate::kernel::{GpuCounters, Response};
use crate::schedule::{Answer, Verify};
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Meta {
    pub computing: Duration,
    pub verifying: Duration,
    used_cpu: bool,
    /// The groups that the GPU ran for this job, and their counters in all.
    gpu: Option<Box<(Vec<u64>, GpuCounters)>>,
    weakest_check: Option<Verify>,
}

impl Meta {
    pub(super) fn record(&mut self, answer: Answer) -> Response {
        self.computing += answer.computing;
        self.verifying += answer.verifying;
        self.weakest_check = Some(self.weakest_check.map_or(answer.verified, |check| check.min(answer.verified)));
        self.used_cpu |= answer.gpu.is_none();
        if let Some((group, counters)) = answer.gpu {
            let (groups, total) = &mut **self.gpu.get_or_insert_default();
            if !groups.iter().rev().any(|&counted| counted == group) {
                groups.push(group);
                *total += counters;
            }
        }
        answer.response
    }

    /// Where the kernels ran.
    pub fn backend(&self) -> &'static str {
        match (&self.gpu, self.used_cpu) {
            (None, _) => "cpu",
            (Some(_), false) => "gpu",
            (Some(_), true) => "hybrid",
        }
    }

    /// The check that all of its kernels passed.
    pub fn verified(&self) -> Verify {
        self.weakest_check.unwrap_or(Verify::Off)
    }

    pub fn gpu(&self) -> Option<GpuCounters> {
        self.gpu.as_ref().map(|gpu| gpu.1)
    }
}
