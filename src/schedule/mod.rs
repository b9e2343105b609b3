//! Groups like requests, shares them between the backends, verifies the responses, and redoes what fails.

mod calibrate;
mod choices;
mod curve;
mod device;
mod route;
mod self_test;
mod settle;
mod share;
#[cfg(test)]
mod tests;
mod timings;
mod verify;

pub use choices::{Backend, Verify};
pub use device::{Device, Faults, Limits, Opened, Warn, is_thread_left_in_driver};
pub use share::Predictions;
pub use timings::Timings;
pub use verify::{LEAST_RECOMPUTED_SHARE, Suspicion};

use crate::error::{Result, contained};
use crate::kernel::{self, Completed, Family, GpuCounters, Request, Response};
use curve::Curve;
use device::Ticket;
use rayon::ThreadPool;
use share::Timing;
use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

/// A response that passed its check, and how it came about.
pub struct Reply {
    pub response: Response,
    /// The counters of its group, if a GPU computed it, and a number that identifies the group.
    pub gpu: Option<Box<(u64, GpuCounters)>>,
    pub verified: Verify,
    /// If a GPU computed it and there is no certificate: the share of its group that the CPU computed again.
    pub recomputed_share: Option<f64>,
    /// Its shares of the group's times.
    pub computing: Duration,
    pub verifying: Duration,
}

pub struct Scheduler {
    backend: Backend,
    verify: Verify,
    cpu: Box<dyn kernel::Processor>,
    cpu_timings: Timings,
    gpu: Device,
    /// The model's time for all the work so far that a GPU could have had.
    offered_seconds: f64,
    gpu_groups: u64,
    /// Whether a response of the GPU has been let through that neither a certificate nor the CPU confirmed.
    has_unchecked_values: bool,
    suspicion: Suspicion,
    predictions: Predictions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Cpu,
    Gpu,
}

/// Requests of one shape that run together.
struct Part {
    members: Vec<usize>,
    /// The side whose responses are kept.
    side: Side,
    check: Verify,
    /// The positions among `members` of those that the other side computes too. For a cross-check: all, in order.
    repeated: Vec<usize>,
    /// If it was placed by a curve.
    timing: Option<Timing>,
    is_retry: bool,
}

impl Part {
    fn runs_on(&self, side: Side) -> bool {
        self.side == side || !self.repeated.is_empty()
    }

    fn members_on(&self, side: Side) -> Cow<'_, [usize]> {
        if side == self.side {
            Cow::Borrowed(&self.members)
        } else {
            self.repeated.iter().map(|&position| self.members[position]).collect()
        }
    }

    fn needs_evidence(&self) -> bool {
        self.check == Verify::Certify
    }
}

/// The requests of one call, and their answers so far.
struct Round {
    requests: Arc<Vec<Request>>,
    answers: Vec<Option<Result<Reply>>>,
    waiting: Vec<Part>,
}

fn select<'a>(requests: &'a [Request], members: &[usize]) -> Vec<&'a Request> {
    members.iter().map(|&index| &requests[index]).collect()
}

fn work(requests: &[Request], members: &[usize]) -> f64 {
    members.iter().map(|&index| requests[index].nanoseconds()).sum()
}

impl Scheduler {
    pub fn new(
        backend: Backend,
        verify: Verify,
        cpu: Box<dyn kernel::Processor>,
        cpu_timings: Timings,
        gpu: Device,
    ) -> Self {
        Self {
            backend,
            verify,
            cpu,
            cpu_timings,
            gpu,
            offered_seconds: 0.0,
            gpu_groups: 0,
            has_unchecked_values: false,
            suspicion: Suspicion::default(),
            predictions: Predictions::default(),
        }
    }

    pub fn suspicion(&self) -> &Suspicion {
        &self.suspicion
    }

    /// Those since the last call.
    pub fn take_predictions(&mut self) -> Predictions {
        std::mem::take(&mut self.predictions)
    }

    fn timings(&mut self, side: Side) -> &mut Timings {
        match side {
            Side::Cpu => &mut self.cpu_timings,
            Side::Gpu => self.gpu.timings.get_or_insert_default(),
        }
    }

    fn curve(&mut self, side: Side, family: &Family) -> &mut Curve {
        self.timings(side).curve(family)
    }

    pub fn faults(&self) -> Faults {
        self.gpu.faults
    }

    /// Answers each request. The calling thread is outside `pool`, on which the CPU works while the GPU does.
    pub fn run(&mut self, pool: &ThreadPool, requests: Vec<Request>) -> Vec<Result<Reply>> {
        let (answers, waiting) = (requests.iter().map(|_| None).collect(), self.route(pool, &requests));
        let mut round = Round { requests: Arc::new(requests), answers, waiting };
        while !round.waiting.is_empty() {
            let (on_gpu, on_cpu): (Vec<Part>, Vec<Part>) =
                round.waiting.drain(..).partition(|it| it.runs_on(Side::Gpu));
            let tickets: Vec<_> = on_gpu.iter().map(|part| self.submit(&round.requests, part)).collect();
            if !on_cpu.is_empty() {
                pool.install(|| {
                    for part in on_cpu {
                        let completed = self.compute(&round.requests, &part);
                        self.settle(&mut round, part, completed, None);
                    }
                });
            }
            for (part, ticket) in on_gpu.into_iter().zip(tickets) {
                let from_cpu = part.runs_on(Side::Cpu).then(|| pool.install(|| self.compute(&round.requests, &part)));
                let from_gpu = self.gpu.collect(ticket);
                pool.install(|| match from_cpu {
                    Some(from_cpu) if part.side == Side::Cpu => self.settle(&mut round, part, from_cpu, Some(from_gpu)),
                    second => self.settle(&mut round, part, from_gpu, second),
                });
            }
        }
        round.answers.into_iter().map(|answer| answer.expect("each request is in a part")).collect()
    }

    fn submit(&mut self, requests: &Arc<Vec<Request>>, part: &Part) -> Result<Ticket> {
        let expected_seconds = part.timing.as_ref().map(|timing| timing.expected_seconds);
        self.gpu.submit(requests, &part.members_on(Side::Gpu), part.needs_evidence(), expected_seconds)
    }

    fn compute(&mut self, requests: &[Request], part: &Part) -> Result<Completed> {
        contained(|| self.cpu.run(&select(requests, &part.members_on(Side::Cpu)), part.needs_evidence()))
    }
}
