//! Decides which side runs each request.

use super::{Backend, Part, Scheduler, Side, Verify, select, work};
use crate::kernel::{Family, Request, Shape};
use rayon::ThreadPool;
use std::collections::HashMap;

/// Under `auto`, a group that the model gives the CPU less time for than this stays there.
const TRIP_SECONDS: f64 = 0.002;
/// The GPU is started once the other groups add up to this, which is about what starting it costs.
const START_SECONDS: f64 = 0.5;
/// How many ways to split a group are compared.
const SPLITS: usize = 64;
/// The GPU's times count this much more, since its results still need the CPU for their checks.
const GPU_HANDICAP: f64 = 1.1;

fn group_by_shape(requests: &[Request]) -> Vec<Vec<usize>> {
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

impl Scheduler {
    pub(super) fn route(&mut self, pool: &ThreadPool, requests: &[Request]) -> Vec<Part> {
        let mut groups: Vec<(f64, Vec<usize>)> =
            group_by_shape(requests).into_iter().map(|group| (work(requests, &group), group)).collect();
        let is_offered = |(work, group): &(f64, Vec<usize>)| {
            model_seconds(pool, *work) >= TRIP_SECONDS && requests[group[0]].suits_gpu(group.len())
        };
        let offered = groups.iter().filter(|group| is_offered(group));
        self.offered_seconds += offered.map(|(work, _)| model_seconds(pool, *work)).sum::<f64>();
        if self.backend == Backend::Auto {
            // What must stay on the CPU is placed first, and then the rest from the largest down.
            groups.sort_by_key(|group| (is_offered(group), std::cmp::Reverse(group.0 as u64)));
        }

        let (mut parts, mut loads) = (Vec::new(), [0.0; 2]);
        for group in groups {
            let crossed = self.verify == Verify::Cross;
            let forced = crossed || self.backend == Backend::Gpu;
            let weighed = self.backend == Backend::Auto && self.offered_seconds >= START_SECONDS && is_offered(&group);
            let (work, mut rest) = group;
            let (family, check) = (requests[rest[0]].family(), self.certificate_for(&requests[rest[0]]));
            let mut taken = if forced || weighed { self.accepted(requests, &mut rest) } else { Vec::new() };
            if !forced && !taken.is_empty() {
                let count = self.gpu_share(pool, requests, &taken, work, &mut loads);
                rest.extend(taken.drain(count..));
            } else {
                loads[0] += self.cpu_timings.seconds(family, work).unwrap_or(model_seconds(pool, work));
            }
            let side = if crossed && self.backend != Backend::Gpu { Side::Cpu } else { Side::Gpu };
            parts.push(Part {
                members: taken,
                side,
                check: if crossed { Verify::Cross } else { check },
                is_retry: false,
            });
            parts.push(Part { members: rest, side: Side::Cpu, check, is_retry: false });
        }
        parts.retain(|part| !part.members.is_empty());
        parts
    }

    /// Takes out those that the GPU can run. A GPU that was asked for and is missing gets all, to fail them.
    fn accepted(&mut self, requests: &[Request], members: &mut Vec<usize>) -> Vec<usize> {
        match self.gpu.open() {
            Ok(accepts) => members.extract_if(.., |&mut index| accepts(&requests[index])).collect(),
            Err(_) if self.backend == Backend::Gpu => std::mem::take(members),
            Err(error) => {
                let checks =
                    if self.verify == Verify::Cross { ", with certificates in place of cross-checks" } else { "" };
                self.gpu.warn_once(&format!("{error}; using the CPU{checks}"));
                Vec::new()
            }
        }
    }

    /// How many of the first `candidates` the GPU should take so that both sides, with their `loads`, finish soonest.
    fn gpu_share(
        &mut self,
        pool: &ThreadPool,
        requests: &[Request],
        candidates: &[usize],
        total: f64,
        loads: &mut [f64; 2],
    ) -> usize {
        let family = requests[candidates[0]].family();
        self.calibrate(pool, family, Side::Cpu);
        self.calibrate(pool, family, Side::Gpu);
        let loads_with = |on_gpu: f64| {
            let cpu = self.cpu_timings.seconds(family, (total - on_gpu).max(0.0)).unwrap_or(0.0);
            let gpu = if on_gpu > 0.0 { self.gpu.timings.seconds(family, on_gpu).unwrap_or(f64::MAX) } else { 0.0 };
            [loads[0] + cpu, loads[1] + GPU_HANDICAP * gpu]
        };
        let (mut best, mut count, mut on_gpu) = ((0, loads_with(0.0)), 0, 0.0);
        for chunk in candidates.chunks(candidates.len().div_ceil(SPLITS)) {
            (count, on_gpu) = (count + chunk.len(), on_gpu + work(requests, chunk));
            let [cpu, gpu] = loads_with(on_gpu);
            if cpu.max(gpu) < best.1[0].max(best.1[1]) {
                best = (count, [cpu, gpu]);
            }
        }
        *loads = best.1;
        best.0
    }

    /// Times samples of growing size, unless this side's speed on the family is known.
    fn calibrate(&mut self, pool: &ThreadPool, family: Family, side: Side) {
        const ENOUGH_SECONDS: f64 = 0.02;
        if [&mut self.cpu_timings, &mut self.gpu.timings][side as usize].start_calibration(family) {
            for size in 0..Family::SAMPLE_SIZES {
                let sample = std::sync::Arc::new(pool.install(|| family.sample(size)));
                let part = Part {
                    members: (0..sample.len()).collect(),
                    side,
                    check: self.verify.min(Verify::Certify),
                    is_retry: false,
                };
                let fits = side == Side::Cpu || self.gpu.open().is_ok_and(|accepts| sample.iter().all(accepts));
                let mut run = || match side {
                    Side::Cpu => pool.install(|| self.compute(&sample, &part)),
                    Side::Gpu => {
                        let ticket = self.gpu.submit(&sample, &part.members, part.check == Verify::Certify);
                        self.gpu.collect(ticket)
                    }
                };
                // The first run warms tables and buffers; the second one's time replaces its.
                match fits.then(|| run().and_then(|_| run())) {
                    Some(Ok(completed)) if completed.elapsed.as_secs_f64() < ENOUGH_SECONDS => continue,
                    Some(Err(error)) => self.gpu.warn_once(&format!("a sample failed ({error}); using the CPU")),
                    _ => {}
                }
                break;
            }
            [&self.cpu_timings, &self.gpu.timings][side as usize].save();
        }
    }

    /// For each request, where it would run and for how many seconds. Only samples are computed.
    pub fn forecast(&mut self, pool: &ThreadPool, requests: &[Request]) -> Vec<(Side, f64)> {
        let mut forecasts = vec![(Side::Cpu, 0.0); requests.len()];
        for Part { members, side, .. } in self.route(pool, requests) {
            let (family, total) = (requests[members[0]].family(), work(requests, &members));
            if side == Side::Gpu || model_seconds(pool, total) >= TRIP_SECONDS {
                self.calibrate(pool, family, side);
            }
            let measured = [&self.cpu_timings, &self.gpu.timings][side as usize].seconds(family, total);
            let rate = measured.unwrap_or(model_seconds(pool, total)) / total;
            for (&index, request) in members.iter().zip(select(requests, &members)) {
                forecasts[index] = (side, rate * request.nanoseconds());
            }
        }
        forecasts
    }
}
