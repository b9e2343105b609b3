//! Splits a group between the two sides by their curves, and makes sure that a wrong curve does not stay wrong.
//!
//! A side that is slower than its curve is found out by the work that it gets. One that is faster may never get any. So
//! each time that the work it was passed over for has doubled, it gets a trial or is measured anew.

use super::calibrate::Precision;
use super::curve::Point;
use super::route::Group;
use super::{Scheduler, Side, work};
use crate::kernel::{Family, Request};
use rayon::ThreadPool;

/// How many ways to split a group are compared.
const SPLITS: usize = 64;
/// Sides whose times are within this factor are measured more closely.
const CLOSE_CALL: f64 = 2.0;
/// Using both sides must gain this share of the time, since it is as slow as the worse of two guesses.
const SPLIT_MARGIN: f64 = 0.1;
/// A trial may lose this share of the time for which the side was passed over.
const TRIAL_SHARE: f64 = 0.05;
/// After so long, a side whose trial would cost more is measured anew.
const STALE_SECONDS: f64 = 8.0;

/// The seconds for which each side is busy.
#[derive(Clone, Copy, Default)]
pub struct Loads {
    pub cpu: f64,
    pub gpu: f64,
}

impl Loads {
    fn longer(self) -> f64 {
        self.cpu.max(self.gpu)
    }
}

/// What the curves gave for the groups that were weighed, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Predictions {
    pub on_cpu_alone: f64,
    pub on_gpu_alone: f64,
    pub as_shared: f64,
}

/// Where the time of a part is recorded.
pub struct Timing {
    pub family: Family,
    /// What its curve gave for it.
    pub expected_seconds: f64,
    /// The point of the curve from which that came. It moves by as much as the expectation proves wrong.
    pub basis: Point,
}

/// One way to share a group.
#[derive(Clone, Copy)]
pub struct Split {
    /// So many of the group's first members go to the GPU.
    pub on_gpu: usize,
    /// Of this group alone.
    loads: Loads,
    cpu_basis: Point,
    gpu_basis: Point,
}

impl Split {
    pub fn timing(&self, side: Side, family: &Family) -> Timing {
        let (basis, expected_seconds) = match side {
            Side::Cpu => (self.cpu_basis, self.cpu_basis.seconds),
            Side::Gpu => (self.gpu_basis, self.loads.gpu),
        };
        Timing { family: family.clone(), expected_seconds, basis }
    }
}

impl Scheduler {
    /// The split with which both sides finish soonest, which is added to their `loads`. `None` if a sample failed.
    pub(super) fn share(
        &mut self,
        pool: &ThreadPool,
        requests: &[Request],
        group: &Group,
        loads: &mut Loads,
    ) -> Option<Split> {
        self.calibrate_both(pool, requests, group, Precision::Rough);
        let on_cpu = self.point(Side::Cpu, &group.family, group.work)?.seconds;
        let on_gpu = self.point(Side::Gpu, &group.family, group.work)?.seconds;
        if on_cpu.max(on_gpu) < CLOSE_CALL * on_cpu.min(on_gpu) {
            self.calibrate_both(pool, requests, group, Precision::ForCloseCall);
        }

        let splits = self.splits(pool, requests, group)?;
        let before = *loads;
        let with_others =
            |split: &Split| Loads { cpu: before.cpu + split.loads.cpu, gpu: before.gpu + split.loads.gpu };
        let finish = |split: &Split| with_others(split).longer();
        let with_margin = |split: &Split| {
            let uses_both = (1..group.members.len()).contains(&split.on_gpu);
            finish(split) + if uses_both { SPLIT_MARGIN * split.loads.longer() } else { 0.0 }
        };
        let best = splits.iter().min_by(|a, b| with_margin(a).total_cmp(&with_margin(b)))?;
        let last = splits.len() - 1;
        let mut chosen = best;
        // Each side with the split that gives it the least work, short of none.
        for (side, trial) in [(Side::Gpu, &splits[1]), (Side::Cpu, &splits[last - 1])] {
            let has_work = if side == Side::Gpu { best.on_gpu > 0 } else { best.on_gpu < group.members.len() };
            let curve = self.curve(side, &group.family);
            if has_work {
                curve.note_share(group.work);
            } else if let Some(passed_over) = curve.pass_over(group.work, best.loads.longer()) {
                if finish(trial) - finish(best) <= TRIAL_SHARE * passed_over {
                    chosen = trial;
                } else if passed_over >= STALE_SECONDS {
                    curve.forget_measurements();
                }
            }
        }
        self.predictions.on_cpu_alone += splits[0].loads.longer();
        self.predictions.on_gpu_alone += splits[last].loads.longer();
        self.predictions.as_shared += finish(chosen) - before.longer();
        *loads = with_others(chosen);
        Some(*chosen)
    }

    fn calibrate_both(&mut self, pool: &ThreadPool, requests: &[Request], group: &Group, precision: Precision) {
        for side in [Side::Cpu, Side::Gpu] {
            self.calibrate(pool, requests, group, side, precision);
        }
    }

    /// From nothing on the GPU to everything.
    fn splits(&mut self, pool: &ThreadPool, requests: &[Request], group: &Group) -> Option<Vec<Split>> {
        let (first, count) = (&requests[group.members[0]], group.members.len());
        let fewest = first.fewest_for_gpu();
        let whole = self.point(Side::Gpu, &group.family, group.work)?;
        // The samples of games have fewer heaps, and so say nothing of fewer games: each still takes its heaps in turn.
        // So a share of the games has a latency of its own, and only the rest of the time shrinks with its work.
        let games_latency = if fewest > 1 && count > fewest {
            Some(self.seconds_of_fewest(pool, requests, group).unwrap_or(whole.seconds).min(whole.seconds))
        } else {
            None
        };

        let mut splits = Vec::new();
        let mut on_gpu = 0;
        let mut gpu_work = 0.0;
        for piece in [&[][..]].into_iter().chain(group.members.chunks(count.div_ceil(SPLITS))) {
            on_gpu += piece.len();
            gpu_work += work(requests, piece);
            if (1..fewest.min(count)).contains(&on_gpu) {
                continue;
            }
            let (gpu_basis, gpu) = match games_latency {
                Some(latency) if on_gpu > 0 => (whole, latency + (whole.seconds - latency) * gpu_work / group.work),
                _ => self.point(Side::Gpu, &group.family, gpu_work).map(|point| (point, point.seconds))?,
            };
            let kept_work = if on_gpu == count { 0.0 } else { group.work - gpu_work };
            let repeated_work = gpu_work * self.repeated_count(first, on_gpu) as f64 / on_gpu.max(1) as f64;
            let cpu_basis = self.point(Side::Cpu, &group.family, kept_work)?;
            let cpu = cpu_basis.seconds + self.point(Side::Cpu, &group.family, repeated_work)?.seconds;
            splits.push(Split { on_gpu, loads: Loads { cpu, gpu }, cpu_basis, gpu_basis });
        }
        Some(splits)
    }

    /// The GPU's time for the fewest members of a group that it takes. `None` if they are of the group's own family,
    /// whose curve cannot tell them from all.
    fn seconds_of_fewest(&mut self, pool: &ThreadPool, requests: &[Request], group: &Group) -> Option<f64> {
        let (count, fewest) = (group.members.len(), requests[group.members[0]].fewest_for_gpu());
        let evenly_spread = (0..fewest).map(|index| group.members[(2 * index + 1) * count / (2 * fewest)]);
        let few = self.group(requests, evenly_spread.collect());
        if few.family == group.family {
            return None;
        }
        self.calibrate(pool, requests, &few, Side::Gpu, Precision::Rough);
        Some(self.point(Side::Gpu, &few.family, few.work)?.seconds)
    }

    /// What the curve gives, if it has been measured. No work takes no time.
    pub(super) fn point(&mut self, side: Side, family: &Family, work: f64) -> Option<Point> {
        let seconds = if work > 0.0 { self.curve(side, family).seconds(work, family.latency)? } else { 0.0 };
        Some(Point { work, seconds })
    }
}
