//! The CPU as a worker: a large part gets all threads, and small parts run side by side.

use super::round::{Part, Round};
use super::{Reply, Timings, verify};
use crate::cancel::Cancellation;
use crate::error::{Result, contained};
use crate::kernel::{Completed, Request, SharedProcessor};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A part with so much work for each thread keeps them all busy by itself. In nanoseconds by the model.
const LARGE_WORK: f64 = 5e7;
/// A part with this share of the remaining work gains too little from having the rest beside it.
const DOMINANT_SHARE: f64 = 0.9;
/// Less work than this is done before the other threads would wake.
const LEAST_SHARED_WORK: f64 = 3e4;
/// A part is cut for this many times the threads that its work is due, since the model may underrate it.
const THREAD_MARGIN: f64 = 2.0;

pub struct CpuWorker {
    processor: Box<dyn SharedProcessor>,
    pub(super) timings: Timings,
}

/// What became of a part.
pub struct Outcome {
    pub part: Part,
    /// An error if it was not computed. Otherwise each member's reply, or the reason why that failed its check.
    pub replies: Result<Vec<Result<Reply>>>,
    /// The time for computing it, if it had its worker to itself. No other time says anything of a curve.
    pub undisturbed_time: Option<Duration>,
}

impl CpuWorker {
    pub fn new(processor: Box<dyn SharedProcessor>, timings: Timings) -> Self {
        Self { processor, timings }
    }

    /// Computes a group on the current pool, cut into tasks for so many threads.
    pub(super) fn compute(
        &self,
        group: &[&Request],
        evidence: bool,
        threads: usize,
        cancellation: &Cancellation,
    ) -> Result<Completed> {
        cancellation.check()?;
        let is_light = matches!(group, [request] if request.is_light());
        let completed = contained(|| self.processor.run_shared(group, evidence, if is_light { 1 } else { threads }));
        cancellation.check()?;
        completed
    }

    /// Computes and checks the parts, the largest first.
    pub(super) fn run(&self, round: &Round, mut parts: Vec<Part>, cancellation: &Cancellation) -> Vec<Outcome> {
        parts.sort_by(|a, b| b.work.total_cmp(&a.work));
        let (alone, side_by_side) = divide(parts, round.threads());
        let mut outcomes = Vec::new();
        if !alone.is_empty() {
            let run_alone = |part| self.run_alone(round, part, cancellation);
            round.pool.install(|| outcomes.extend(alone.into_iter().map(run_alone)));
        }
        if !side_by_side.is_empty() {
            outcomes.extend(self.run_side_by_side(round, side_by_side, cancellation));
        }
        outcomes
    }

    fn run_alone(&self, round: &Round, part: Part, cancellation: &Cancellation) -> Outcome {
        let completed =
            self.compute(&round.select(&part.members), part.needs_evidence(), round.threads(), cancellation);
        Outcome {
            undisturbed_time: completed.as_ref().ok().map(|completed| completed.elapsed),
            replies: completed.map(|completed| verify::replies(round, &part, completed, None)),
            part,
        }
    }

    /// Each thread takes the next part, computes it and checks it, until none is left.
    ///
    /// The parts are not rayon tasks: a thread that waits in a kernel's `join` would steal one, and leave its own part
    /// unfinished meanwhile. A thread that finds no part left helps the others, by stealing their kernels' tasks.
    fn run_side_by_side(&self, round: &Round, parts: Vec<Part>, cancellation: &Cancellation) -> Vec<Outcome> {
        let work_per_thread = parts.iter().map(|part| part.work).sum::<f64>() / round.threads() as f64;
        let answer = |part: &Part| {
            let threads = ((THREAD_MARGIN * part.work / work_per_thread).ceil() as usize).clamp(1, round.threads());
            let completed = self.compute(&round.select(&part.members), part.needs_evidence(), threads, cancellation)?;
            Ok(verify::replies(round, part, completed, None))
        };
        let next = AtomicUsize::new(0);
        let started = Instant::now();
        let by_thread = round.pool.broadcast(|_| {
            let mut answered = Vec::new();
            loop {
                let position = next.fetch_add(1, Relaxed);
                let Some(part) = parts.get(position) else { return answered };
                answered.push((position, answer(part)));
            }
        });
        let elapsed = started.elapsed();

        let mut answered: Vec<_> = by_thread.into_iter().flatten().collect();
        answered.sort_by_key(|(position, _)| *position);
        let outcome = |(part, (_, replies))| Outcome { part, replies, undisturbed_time: None };
        let mut outcomes: Vec<Outcome> = parts.into_iter().zip(answered).map(outcome).collect();
        fit_times(&mut outcomes, elapsed);
        outcomes
    }
}

/// Divides parts, in descending order of work, into those that run alone and those that run side by side.
fn divide(parts: Vec<Part>, threads: usize) -> (Vec<Part>, Vec<Part>) {
    let mut remaining_work: f64 = parts.iter().map(|part| part.work).sum();
    parts.into_iter().partition(|part| {
        let is_large = part.work >= LARGE_WORK * threads as f64 || part.work >= DOMINANT_SHARE * remaining_work;
        let is_trial = part.timing.as_ref().is_some_and(|timing| timing.is_trial);
        let runs_alone = is_large || is_trial || threads == 1 || remaining_work < LEAST_SHARED_WORK;
        if runs_alone {
            remaining_work -= part.work;
        }
        runs_alone
    })
}

/// Scales the times of parts that overlapped, so that they add up to no more than the time that has `elapsed`.
fn fit_times(outcomes: &mut [Outcome], elapsed: Duration) {
    fn replies(outcomes: &mut [Outcome]) -> impl Iterator<Item = &mut Reply> {
        outcomes.iter_mut().flat_map(|outcome| &mut outcome.replies).flatten().flatten()
    }
    let total: Duration = replies(outcomes).map(|reply| reply.computing + reply.verifying).sum();
    if total > elapsed {
        let factor = elapsed.div_duration_f64(total);
        for reply in replies(outcomes) {
            reply.computing = verify::scaled(reply.computing, factor);
            reply.verifying = verify::scaled(reply.verifying, factor);
        }
    }
}
