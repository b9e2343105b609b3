//! Measures a side's curve with samples of growing work, as far as a waiting group needs it.

use super::curve::{Curve, Point};
use super::route::Group;
use super::{Backend, Scheduler, Side, Verify, select, work};
use crate::error::{Result, contained};
use crate::kernel::{Request, sample};
use rayon::ThreadPool;
use std::sync::Arc;

/// The work of the first sample, in nanoseconds by the model, and the factor from one to the next.
const FIRST_WORK: f64 = 2.5e4;
const GROWTH: f64 = 4.0;
/// A last sample that is cut off by its group's size must still be this much larger than the one before.
const LEAST_GROWTH: f64 = 1.6;
/// A shorter sample may not yet use all threads, so it never shows that throughput dominates.
const ENOUGH_SECONDS: f64 = 0.02;
/// A longer sample is run once. Others are run twice, and the first run only warms tables and buffers.
const LONG_SECONDS: f64 = 0.2;
/// A sample has at most this share of its group's work, and so fits in the memory that the group will need ...
const LARGEST_SHARE: f64 = 0.25;
/// ... unless its arrays are no larger than this.
const SMALL_BYTES: f64 = (32 << 20) as f64;
/// For a close call, samples go on even where throughput dominates: until one has taken this long ...
const CLOSE_CALL_SECONDS: f64 = 0.5;
/// ... and then as far as this share of the group's work.
const CLOSE_CALL_SHARE: f64 = 1.0 / 16.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Rough,
    ForCloseCall,
}

/// The work of the next sample that `group` needs, if it needs one.
fn next_sample(curve: &Curve, group: &Group, array_bytes: f64, precision: Precision) -> Option<f64> {
    let Some(largest) = curve.largest() else { return Some(FIRST_WORK) };
    let is_settled = largest.seconds >= ENOUGH_SECONDS && curve.throughput_dominates();
    let share = match precision {
        Precision::Rough if is_settled => return None,
        Precision::ForCloseCall if is_settled && largest.seconds >= CLOSE_CALL_SECONDS => CLOSE_CALL_SHARE,
        _ => (SMALL_BYTES / array_bytes).clamp(LARGEST_SHARE, 1.0),
    };
    let reached = curve.reach().max(largest.work);
    let work = (GROWTH * reached).min(share * group.work);
    (work >= LEAST_GROWTH * reached).then_some(work)
}

impl Scheduler {
    /// If a sample fails, the curve stays as far as it got.
    pub(super) fn calibrate(
        &mut self,
        pool: &ThreadPool,
        requests: &[Request],
        group: &Group,
        side: Side,
        precision: Precision,
    ) {
        // A failed sample closes the device.
        if side == Side::Gpu && !self.gpu.is_open() {
            return;
        }
        let members = select(requests, &group.members);
        let array_bytes = members.iter().map(|request| request.array_bytes() as f64).sum();
        let mut has_sampled = false;
        while let Some(wanted) = next_sample(self.curve(side, &group.family), group, array_bytes, precision) {
            if side == Side::Gpu && self.has_gpu_lost(group) {
                break;
            }
            let sample = Arc::new(pool.install(|| sample(&members, wanted)));
            let all: Vec<usize> = (0..sample.len()).collect();
            let work = work(&sample, &all);
            let seconds = self.time_sample(pool, &sample, &all, side).and_then(|first| match first < LONG_SECONDS {
                true => self.time_sample(pool, &sample, &all, side).map(|second| second.min(first)),
                false => Ok(first),
            });
            match seconds {
                Ok(seconds) => self.curve(side, &group.family).add_sample(wanted, Point::new(work, seconds)),
                Err(error) => return self.gpu.note_failure(&error, side),
            }
            has_sampled = true;
        }
        if has_sampled {
            self.timings(side).save();
        }
    }

    /// Whether a sample has already taken the GPU longer than the whole group would take the CPU.
    fn has_gpu_lost(&mut self, group: &Group) -> bool {
        if self.backend != Backend::Auto {
            return false;
        }
        let on_cpu = self.point(Side::Cpu, &group.family, group.work);
        let largest = self.curve(Side::Gpu, &group.family).largest();
        on_cpu.zip(largest).is_some_and(|(on_cpu, sample)| sample.seconds > on_cpu.seconds)
    }

    fn time_sample(&mut self, pool: &ThreadPool, sample: &Arc<Vec<Request>>, all: &[usize], side: Side) -> Result<f64> {
        let evidence = self.certificate_for(&sample[0]) == Verify::Certify;
        let completed = match side {
            Side::Cpu => pool.install(|| contained(|| self.cpu.run(&select(sample, all), evidence))),
            Side::Gpu => {
                let ticket = self.gpu.submit(sample, all, evidence, None);
                self.gpu.collect(ticket)
            }
        };
        Ok(completed?.elapsed.as_secs_f64())
    }
}
