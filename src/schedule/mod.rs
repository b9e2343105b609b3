//! Groups like requests, shares them between the backends, verifies the responses, and redoes what fails.

mod choices;
mod device;
mod route;
#[cfg(test)]
mod tests;
mod timings;
mod verify;

pub use choices::{Backend, Verify};
pub use device::{Device, Faults, Opened, Warn};
pub use timings::Timings;

use crate::error::{Error, Result, contained};
use crate::kernel::{self, Completed, GpuCounters, Request, Response};
use rayon::ThreadPool;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A response that passed its check, and how it came about.
pub struct Answer {
    pub response: Response,
    /// The counters of its group, if a GPU computed it, and a number that identifies the group.
    pub gpu: Option<Box<(u64, GpuCounters)>>,
    pub verified: Verify,
    /// Its shares of the group's times.
    pub computing: Duration,
    pub verifying: Duration,
}

pub struct Scheduler {
    backend: Backend,
    verify: Verify,
    cpu: Box<dyn kernel::Backend>,
    cpu_timings: Timings,
    gpu: Device,
    /// The model's time for all the work so far that a GPU could have had.
    offered_seconds: f64,
    gpu_groups: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Cpu,
    Gpu,
}

/// Requests of one shape that run together.
struct Part {
    members: Vec<usize>,
    /// The side whose responses are kept. For a cross-check the other one runs too.
    side: Side,
    check: Verify,
    is_retry: bool,
}

impl Part {
    fn runs_on(&self, side: Side) -> bool {
        self.side == side || self.check == Verify::Cross
    }
}

/// The requests of one call, and their answers so far.
struct Round {
    requests: Arc<Vec<Request>>,
    answers: Vec<Option<Result<Answer>>>,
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
        cpu: Box<dyn kernel::Backend>,
        cpu_timings: Timings,
        gpu: Device,
    ) -> Self {
        Self { backend, verify, cpu, cpu_timings, gpu, offered_seconds: 0.0, gpu_groups: 0 }
    }

    pub fn faults(&self) -> Faults {
        self.gpu.faults
    }

    /// Answers each request. The calling thread is outside `pool`, on which the CPU works while the GPU does.
    pub fn run(&mut self, pool: &ThreadPool, requests: Vec<Request>) -> Vec<Result<Answer>> {
        let (answers, waiting) = (requests.iter().map(|_| None).collect(), self.route(pool, &requests));
        let mut round = Round { requests: Arc::new(requests), answers, waiting };
        while !round.waiting.is_empty() {
            let (on_gpu, on_cpu): (Vec<Part>, Vec<Part>) =
                round.waiting.drain(..).partition(|it| it.runs_on(Side::Gpu));
            let submit = |part: &Part| self.gpu.submit(&round.requests, &part.members, part.check == Verify::Certify);
            let tickets: Vec<_> = on_gpu.iter().map(submit).collect();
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

    fn compute(&mut self, requests: &[Request], part: &Part) -> Result<Completed> {
        let group = select(requests, &part.members);
        let completed = contained(|| self.cpu.run(&group, part.check == Verify::Certify))?;
        self.cpu_timings.record(group[0].family(), work(requests, &part.members), completed.elapsed);
        Ok(completed)
    }

    /// Checks a part's responses, and turns each into an answer, an error or another attempt.
    fn settle(&mut self, round: &mut Round, part: Part, first: Result<Completed>, second: Option<Result<Completed>>) {
        let (requests, may_retry) = (round.requests.clone(), self.backend == Backend::Auto && !part.is_retry);
        let mut retry = |scheduler: &mut Self, members: Vec<usize>| {
            let check = scheduler.certificate_for(&requests[members[0]]);
            round.waiting.push(Part { members, side: Side::Cpu, check, is_retry: true });
        };
        let (completed, second) = match first.and_then(|first| Ok((first, second.transpose()?))) {
            Ok(both) => both,
            Err(error) if may_retry => {
                self.gpu.note_retry(&error, part.runs_on(Side::Gpu));
                return retry(self, part.members);
            }
            Err(error) => {
                return part.members.iter().for_each(|&index| round.answers[index] = Some(Err(error.clone())));
            }
        };
        let (group, started) = (select(&requests, &part.members), Instant::now());
        let verdicts = verify::check(part.check, &group, &completed.responses, second.as_ref());
        let verifying = started.elapsed() + second.map_or(Duration::ZERO, |second| second.elapsed);

        self.gpu_groups += u64::from(completed.gpu.is_some());
        let (total, mut failed) = (work(&requests, &part.members), Vec::new());
        let mut cause: Option<Error> = None;
        for ((&index, response), verdict) in part.members.iter().zip(completed.responses).zip(verdicts) {
            let share = |time: Duration| match group.len() {
                1 => time,
                _ => {
                    Duration::from_nanos((time.as_nanos() as u64 as f64 * requests[index].nanoseconds() / total) as u64)
                }
            };
            round.answers[index] = match verdict {
                // After a failed cross-check either side may be the wrong one, so that error stands.
                Err(error) if may_retry && part.check == Verify::Certify => {
                    failed.push(index);
                    cause = Some(error);
                    None
                }
                verdict => Some(verdict.map(|()| Answer {
                    response,
                    gpu: completed.gpu.map(|counters| Box::new((self.gpu_groups, counters))),
                    verified: part.check,
                    computing: share(completed.elapsed),
                    verifying: share(verifying),
                })),
            };
        }
        if let Some(cause) = cause {
            self.gpu.note_retry(&cause, part.side == Side::Gpu);
            retry(self, failed);
        } else if part.runs_on(Side::Gpu) {
            self.gpu.note_success();
        }
    }
}
