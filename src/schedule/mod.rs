//! Groups like requests, routes each group to a backend, verifies the responses, and falls back on failure.

mod device;
#[cfg(test)]
mod tests;
mod verify;

pub use device::{LazyDevice, Opener, Warn};

use crate::error::{Error, ErrorKind, Result, contained};
use crate::kernel::{self, Completed, GpuCounters, Request, Response, Shape};
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// Under `auto`, a group that one core would finish sooner than this is not worth starting the GPU for.
const GPU_START_NANOSECONDS: f64 = 2e8;
/// The same, once it is running.
const GPU_TRIP_NANOSECONDS: f64 = 2e6;

/// Where kernels run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Large work goes to a hardware GPU if there is one, and to the CPU if it fails.
    #[default]
    Auto,
    /// The CPU alone.
    Cpu,
    /// The GPU, even a software one. Its failure is an error.
    Gpu,
}

/// How results are checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verify {
    /// Not at all.
    Off,
    /// By a randomised certificate, where one exists.
    #[default]
    Certify,
    /// By computing again on the other backend.
    Cross,
}

impl Verify {
    /// The name used in flags and result lines.
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Certify => "certify",
            Self::Cross => "cross",
        }
    }
}

/// A response that passed its check, and how it came about.
pub struct Answer {
    pub response: Response,
    /// The counters of its group, if a GPU computed it, and a number that identifies the group.
    pub gpu: Option<(u64, GpuCounters)>,
    pub verified: Verify,
    /// Its shares of the group's times.
    pub computing: Duration,
    pub verifying: Duration,
}

pub struct Scheduler {
    backend: Backend,
    verify: Verify,
    cpu: Box<dyn kernel::Backend>,
    gpu: LazyDevice,
    groups_run: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Cpu,
    Gpu,
}

impl Scheduler {
    pub fn new(backend: Backend, verify: Verify, cpu: Box<dyn kernel::Backend>, gpu: LazyDevice) -> Self {
        Self { backend, verify, cpu, gpu, groups_run: 0 }
    }

    /// Answers each request. CPU work runs on `pool`; the calling thread, which is outside it, drives the GPU.
    pub fn run(&mut self, pool: &rayon::ThreadPool, requests: &[Request]) -> Vec<Result<Answer>> {
        let mut group_of_shape: HashMap<Shape, usize> = HashMap::new();
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for (index, request) in requests.iter().enumerate() {
            let group = *group_of_shape.entry(request.shape()).or_insert(groups.len());
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push(index);
        }
        let mut answers: Vec<Option<Result<Answer>>> = requests.iter().map(|_| None).collect();
        for group in groups {
            let members: Vec<&Request> = group.iter().map(|&index| &requests[index]).collect();
            for (index, answer) in group.into_iter().zip(self.route(pool, &members)) {
                answers[index] = Some(answer);
            }
        }
        answers.into_iter().map(|answer| answer.expect("each request is in a group")).collect()
    }

    /// Gives the GPU what it should and can take, and the CPU the rest.
    fn route(&mut self, pool: &rayon::ThreadPool, group: &[&Request]) -> Vec<Result<Answer>> {
        let mut answers: Vec<Option<Result<Answer>>> = group.iter().map(|_| None).collect();
        if self.wants_gpu(pool, group) {
            let accepted: Vec<usize> = match self.gpu.get() {
                Ok(gpu) => (0..group.len()).filter(|&index| gpu.accepts(group[index])).collect(),
                Err(error) if self.backend == Backend::Gpu => {
                    return group.iter().map(|_| Err(error.clone())).collect();
                }
                Err(error) => {
                    self.gpu.warn_once(&format!("{error}; using the CPU"));
                    Vec::new()
                }
            };
            let members: Vec<&Request> = accepted.iter().map(|&index| group[index]).collect();
            for (index, answer) in accepted.into_iter().zip(self.answer_on(Side::Gpu, pool, &members)) {
                match answer {
                    // After a failed cross-check either side may be the wrong one, so that error stands.
                    Err(error) if self.backend == Backend::Auto && !self.is_disagreement(&error) => {
                        self.gpu.give_up(error);
                    }
                    answer => answers[index] = Some(answer),
                }
            }
        }
        let rest = group.iter().zip(&answers).filter(|(_, answer)| answer.is_none()).map(|(&request, _)| request);
        let mut on_cpu = self.answer_on(Side::Cpu, pool, &rest.collect::<Vec<_>>()).into_iter();
        answers.into_iter().filter_map(|answer| answer.or_else(|| on_cpu.next())).collect()
    }

    fn is_disagreement(&self, error: &Error) -> bool {
        self.verify == Verify::Cross && error.kind() == ErrorKind::Verification
    }

    fn wants_gpu(&mut self, pool: &rayon::ThreadPool, group: &[&Request]) -> bool {
        if self.backend != Backend::Auto {
            return self.backend == Backend::Gpu;
        }
        let work: f64 = group.iter().map(|request| request.nanoseconds()).sum();
        let threshold = if self.gpu.is_open() { GPU_TRIP_NANOSECONDS } else { GPU_START_NANOSECONDS };
        if work / (pool.current_num_threads() as f64) < threshold || !Request::suit_gpu(group) {
            return false;
        }
        // An adapter that is open only for cross-checks may be software.
        self.gpu.get().is_err() || self.gpu.is_hardware()
    }

    fn compute(
        &mut self,
        side: Side,
        pool: &rayon::ThreadPool,
        group: &[&Request],
        evidence: bool,
    ) -> Result<Completed> {
        let completed = match side {
            Side::Cpu => contained(|| pool.install(|| self.cpu.run(group, evidence))),
            Side::Gpu => self.gpu.get()?.run(group, evidence),
        }?;
        if completed.responses.len() == group.len() {
            Ok(completed)
        } else {
            Err(Error::device("a response is missing"))
        }
    }

    /// Computes a group on one side, and verifies it.
    fn answer_on(&mut self, side: Side, pool: &rayon::ThreadPool, group: &[&Request]) -> Vec<Result<Answer>> {
        if group.is_empty() {
            return Vec::new();
        }
        let plan = self.plan_checks(side, group);
        let completed = match self.compute(side, pool, group, plan.contains(&Verify::Certify)) {
            Ok(completed) => completed,
            Err(error) => return group.iter().map(|_| Err(error.clone())).collect(),
        };
        let started = Instant::now();
        let verdicts = self.check(side, pool, group, &completed.responses, &plan);
        let verifying = started.elapsed();
        let device_failure = verdicts
            .iter()
            .filter_map(|verdict| verdict.as_ref().err())
            .find(|error| error.kind() == ErrorKind::Device);
        if let Some(error) = device_failure.filter(|_| side == Side::Cpu && self.backend == Backend::Auto) {
            // The GPU failed as the second opinion. Without it, the plan is a certificate, which needs evidence.
            self.gpu.give_up(error.clone());
            return self.answer_on(side, pool, group);
        }

        self.groups_run += 1;
        let gpu = completed.gpu.map(|counters| (self.groups_run, counters));
        let costs: Vec<f64> = group.iter().map(|request| request.nanoseconds()).collect();
        let total: f64 = costs.iter().sum();
        let answer = |((response, verdict), cost): ((Response, Result<Verify>), f64)| {
            let (computing, verifying) = (completed.elapsed.mul_f64(cost / total), verifying.mul_f64(cost / total));
            Ok(Answer { response, gpu, verified: verdict?, computing, verifying })
        };
        completed.responses.into_iter().zip(verdicts).zip(costs).map(answer).collect()
    }
}
