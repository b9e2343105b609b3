//! Decides which side runs each request.

use super::calibrate::Precision;
use super::share::Loads;
use super::{Backend, Part, Scheduler, Side, Verify, select, work};
use crate::error::{ErrorKind, Result};
use crate::kernel::{Family, Request, Shape};
use rayon::ThreadPool;
use std::collections::HashMap;
use std::time::Duration;

/// Under `auto`, a group with less work stays on the CPU: it is done before a trip to any GPU would be.
/// In nanoseconds of one core, by the model.
const LEAST_WEIGHED_WORK: f64 = 1e5;
/// Only groups that take all threads at least this long count towards starting the GPU ...
const WORTHWHILE_SECONDS: f64 = 0.002;
/// ... which happens once they add up to this, about what starting it costs.
const START_SECONDS: f64 = 0.5;

/// Requests of one shape.
pub struct Group {
    pub members: Vec<usize>,
    pub work: f64,
    pub family: Family,
}

pub fn group_by_shape(requests: &[Request]) -> Vec<Vec<usize>> {
    let (mut group_of_shape, mut groups) = (HashMap::<Shape, usize>::new(), Vec::<Vec<usize>>::new());
    let mut last = None;
    for (index, request) in requests.iter().enumerate() {
        let shape = request.shape();
        let group = match last {
            Some((last_shape, group)) if last_shape == shape => group,
            _ => *group_of_shape.entry(shape).or_insert(groups.len()),
        };
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(index);
        last = Some((shape, group));
    }
    groups
}

fn model_seconds(pool: &ThreadPool, work: f64) -> f64 {
    work * 1e-9 / pool.current_num_threads() as f64
}

/// How long after its start a GPU that is still opening is waited for, when the CPU would need `cpu_seconds`.
///
/// Work of under a second does not wait. Longer work waits for up to 3 s, or for a twentieth of its time.
fn worth_waiting(cpu_seconds: f64) -> Duration {
    let seconds = ((cpu_seconds - 1.0) / 2.0).clamp(0.0, (cpu_seconds / 20.0).max(3.0));
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}

impl Scheduler {
    pub(super) fn route(&mut self, pool: &ThreadPool, requests: &[Request]) -> Vec<Part> {
        let groups = group_by_shape(requests);
        let mut parts = match (self.backend, self.verify) {
            (Backend::Gpu, _) | (_, Verify::Cross) => self.force_gpu(requests, groups),
            (Backend::Auto, _) => self.weigh(pool, requests, groups),
            (Backend::Cpu, _) => groups.into_iter().map(|members| self.part(requests, members, Side::Cpu)).collect(),
        };
        parts.retain(|part| !part.members.is_empty());
        parts
    }

    pub(super) fn group(&self, requests: &[Request], members: Vec<usize>) -> Group {
        let family = Family::of(&select(requests, &members), self.verify != Verify::Off);
        Group { work: work(requests, &members), family, members }
    }

    /// A part with the check that its requests get if they are computed on one side.
    pub(super) fn part(&self, requests: &[Request], members: Vec<usize>, side: Side) -> Part {
        let mut part = Part { members, side, check: Verify::Off, repeated: Vec::new(), timing: None, is_retry: false };
        if let Some(first) = part.members.first().map(|&index| &requests[index]) {
            part.check = self.certificate_for(first);
            if side == Side::Gpu {
                part.repeated = self.choose_repeated(first, part.members.len());
            }
        }
        part
    }

    /// Gives the GPU all that it can run. One that was asked for and is missing gets everything, to fail it.
    fn force_gpu(&mut self, requests: &[Request], groups: Vec<Vec<usize>>) -> Vec<Part> {
        let mut parts = Vec::new();
        for mut members in groups {
            let taken = match self.open_gpu(Duration::MAX) {
                Ok(()) => members.extract_if(.., |&mut index| self.gpu.accepts(&requests[index])).collect(),
                Err(_) if self.backend == Backend::Gpu => std::mem::take(&mut members),
                Err(error) => {
                    self.gpu.warn_once(&format!("{error}; using the CPU, with certificates in place of cross-checks"));
                    Vec::new()
                }
            };
            let side = if self.backend == Backend::Gpu { Side::Gpu } else { Side::Cpu };
            let part = self.part(requests, taken, side);
            parts.push(match self.verify {
                Verify::Cross => Part { check: Verify::Cross, repeated: (0..part.members.len()).collect(), ..part },
                _ => part,
            });
            parts.push(self.part(requests, members, Side::Cpu));
        }
        parts
    }

    fn may_gain_from_gpu(&self, requests: &[Request], members: &[usize]) -> bool {
        let (first, count) = (&requests[members[0]], members.len());
        first.suits_gpu(count)
            && self.repeated_count(first, count) < count
            && work(requests, members) >= LEAST_WEIGHED_WORK
    }

    /// Shares the groups between the sides, so that both, working at once, finish soonest.
    fn weigh(&mut self, pool: &ThreadPool, requests: &[Request], groups: Vec<Vec<usize>>) -> Vec<Part> {
        let (mut candidates, mut for_cpu): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|members| self.may_gain_from_gpu(requests, members));
        if self.start_gpu_for(pool, requests, &candidates) {
            for members in &mut candidates {
                for_cpu.push(members.extract_if(.., |&mut index| !self.gpu.accepts(&requests[index])).collect());
            }
            candidates.retain(|members| !members.is_empty());
        } else {
            for_cpu.append(&mut candidates);
        }

        let cpu_work = for_cpu.iter().map(|members| work(requests, members)).sum();
        let mut loads = Loads { cpu: model_seconds(pool, cpu_work), gpu: 0.0 };
        let mut parts: Vec<Part> = for_cpu.into_iter().map(|members| self.part(requests, members, Side::Cpu)).collect();
        let mut candidates: Vec<Group> = candidates.into_iter().map(|members| self.group(requests, members)).collect();
        candidates.sort_by(|a, b| b.work.total_cmp(&a.work));
        for mut group in candidates {
            let split = self.share(pool, requests, &group, &mut loads);
            let on_cpu = group.members.split_off(split.map_or(0, |split| split.on_gpu));
            for (members, side) in [(group.members, Side::Gpu), (on_cpu, Side::Cpu)] {
                let timing = split.map(|split| split.timing(side, &group.family));
                parts.push(Part { timing, ..self.part(requests, members, side) });
            }
        }
        // A sample that failed has closed the device, perhaps after earlier groups were given to it.
        if !self.gpu.is_open() {
            for part in parts.iter_mut().filter(|part| part.side == Side::Gpu) {
                *part = self.part(requests, std::mem::take(&mut part.members), Side::Cpu);
            }
        }
        parts
    }

    /// Starts the GPU once there has been enough work for it, and tells whether it is ready for these groups.
    fn start_gpu_for(&mut self, pool: &ThreadPool, requests: &[Request], groups: &[Vec<usize>]) -> bool {
        let seconds = groups.iter().map(|members| model_seconds(pool, work(requests, members)));
        let worthwhile: f64 = seconds.filter(|&seconds| seconds >= WORTHWHILE_SECONDS).sum();
        self.offered_seconds += worthwhile;
        if groups.is_empty() || self.offered_seconds < START_SECONDS {
            return false;
        }
        if let Err(error) = self.open_gpu(worth_waiting(worthwhile)) {
            self.gpu.warn_of_absence(&error);
        }
        self.gpu.is_open()
    }

    /// See [`Device::open`](super::Device::open).
    fn open_gpu(&mut self, wait: Duration) -> Result<()> {
        let outcome = self.gpu.open(wait);
        // It failed its self-test, and checkpoints may hold its values from an earlier run.
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Verification) {
            self.suspect_gpu();
        }
        outcome
    }

    /// Opens the GPU now, as if enough work had gone before.
    pub fn start_gpu(&mut self) -> Result<()> {
        self.offered_seconds = START_SECONDS;
        self.open_gpu(Duration::MAX)
    }

    /// For each request, where it would run and for how many seconds. Only samples are computed.
    pub fn forecast(&mut self, pool: &ThreadPool, requests: &[Request]) -> Vec<(Side, f64)> {
        let mut forecasts = vec![(Side::Cpu, 0.0); requests.len()];
        for Part { members, side, timing, .. } in self.route(pool, requests) {
            let group = self.group(requests, members);
            let by_model = model_seconds(pool, group.work);
            let seconds = match timing {
                Some(timing) => timing.expected_seconds,
                None if side == Side::Cpu && by_model < WORTHWHILE_SECONDS => by_model,
                None => {
                    self.calibrate(pool, requests, &group, side, Precision::Rough);
                    self.point(side, &group.family, group.work).map_or(by_model, |point| point.seconds)
                }
            };
            for index in group.members {
                forecasts[index] = (side, seconds * requests[index].nanoseconds() / group.work);
            }
        }
        forecasts
    }
}
