//! Finds the split of a group with which the workers finish soonest. This is arithmetic on curves, and runs nothing.
//!
//! The group is cut into pieces. A given set of workers is filled like vessels: each piece, the largest first, goes to
//! the worker that would be done with it soonest. The set starts as the best worker alone, and grows while that gains.

use super::WorkerId;
use super::curve::{Curve, Point};
use super::round::{Group, Round};
use std::ops::{Index, IndexMut};

const MAX_PIECES: usize = 64;
/// A second worker must gain this share of the time, since two are as slow as the worse of two guesses. A third must
/// gain half of it, a fourth a third, and so on.
const SPLIT_MARGIN: f64 = 0.15;
/// And each must gain this much. Shorter times are mostly latency, which does not shrink with a share.
const LEAST_GAIN_SECONDS: f64 = 5e-4;

/// The seconds for which each worker is busy in a round.
#[derive(Clone)]
pub struct Loads {
    cpu: f64,
    gpus: Vec<f64>,
}

impl Loads {
    pub fn new(gpus: usize) -> Self {
        Self { cpu: 0.0, gpus: vec![0.0; gpus] }
    }

    pub fn longest(&self) -> f64 {
        self.gpus.iter().copied().fold(self.cpu, f64::max)
    }

    pub fn with(&self, split: &Split) -> Self {
        let mut loads = self.clone();
        for (worker, seconds) in split.busy_seconds() {
            loads[worker] += seconds;
        }
        loads
    }
}

impl Index<WorkerId> for Loads {
    type Output = f64;

    fn index(&self, worker: WorkerId) -> &f64 {
        match worker {
            WorkerId::Cpu => &self.cpu,
            WorkerId::Gpu(gpu) => &self.gpus[gpu],
        }
    }
}

impl IndexMut<WorkerId> for Loads {
    fn index_mut(&mut self, worker: WorkerId) -> &mut f64 {
        match worker {
            WorkerId::Cpu => &mut self.cpu,
            WorkerId::Gpu(gpu) => &mut self.gpus[gpu],
        }
    }
}

/// How long one worker takes for any share of a group.
pub struct Estimate {
    pub worker: WorkerId,
    pub curve: Curve,
    /// The curve's point for the whole group.
    pub whole: Point,
    /// A share has at least so many members.
    pub fewest: usize,
    /// For a GPU's share of games: the time that does not shrink with their number. The curve cannot tell it, since its
    /// samples have fewer heaps and not fewer games, and each game still takes its heaps in turn.
    pub games_latency: Option<f64>,
}

/// Consecutive members of a group.
#[derive(Clone, Copy)]
struct Piece<'a> {
    members: &'a [usize],
    work: f64,
}

/// What one worker gets of a group.
#[derive(Clone)]
pub struct Share<'a> {
    estimate: &'a Estimate,
    pieces: Vec<&'a [usize]>,
    count: usize,
    work: f64,
    pub seconds: f64,
}

/// One way to share a group.
#[derive(Clone)]
pub struct Split<'a> {
    pub shares: Vec<Share<'a>>,
    /// What the CPU takes for the members of the GPUs that it repeats.
    repeating_seconds: f64,
}

impl<'a> Share<'a> {
    fn empty(estimate: &'a Estimate) -> Self {
        Self { estimate, pieces: Vec::new(), count: 0, work: 0.0, seconds: 0.0 }
    }

    pub fn worker(&self) -> WorkerId {
        self.estimate.worker
    }

    /// In their order in the round.
    pub fn members(&self) -> Vec<usize> {
        let mut pieces = self.pieces.clone();
        pieces.sort_by_key(|piece| piece[0]);
        pieces.concat()
    }

    /// The point of the worker's curve on which its `seconds` rest.
    pub fn basis(&self) -> Point {
        if self.estimate.games_latency.is_some() {
            self.estimate.whole
        } else {
            Point { work: self.work, seconds: self.seconds }
        }
    }
}

impl<'a> Split<'a> {
    pub fn uses(&self, worker: WorkerId) -> bool {
        self.shares.iter().any(|share| share.worker() == worker)
    }

    /// Its time on workers that have nothing else to do.
    pub fn seconds(&self) -> f64 {
        self.busy_seconds().map(|(_, seconds)| seconds).fold(0.0, f64::max)
    }

    /// Each worker that it keeps busy, and for how long.
    fn busy_seconds(&self) -> impl Iterator<Item = (WorkerId, f64)> {
        let own = self.shares.iter().map(|share| match share.worker() {
            WorkerId::Cpu => (WorkerId::Cpu, share.seconds + self.repeating_seconds),
            gpu => (gpu, share.seconds),
        });
        let only_repeats = self.repeating_seconds > 0.0 && !self.uses(WorkerId::Cpu);
        own.chain(only_repeats.then_some((WorkerId::Cpu, self.repeating_seconds)))
    }

    fn estimates(&self) -> Vec<&'a Estimate> {
        self.shares.iter().map(|share| share.estimate).collect()
    }
}

/// Compares the splits of one group.
pub struct Splitter<'a> {
    group: &'a Group,
    /// By ascending work.
    pieces: Vec<Piece<'a>>,
    estimates: &'a [Estimate],
    /// What the workers have to do already.
    loads: &'a Loads,
    /// The CPU repeats one in so many of the members that a GPU gets.
    repeated_one_in: Option<usize>,
}

impl<'a> Splitter<'a> {
    /// There must be an estimate. Where workers are equally good, the earlier one is chosen.
    pub fn new(
        round: &Round,
        group: &'a Group,
        estimates: &'a [Estimate],
        loads: &'a Loads,
        repeated_one_in: Option<usize>,
    ) -> Self {
        let chunks = group.members.chunks(group.members.len().div_ceil(MAX_PIECES));
        let mut pieces: Vec<Piece> = chunks.map(|members| Piece { members, work: round.work(members) }).collect();
        pieces.sort_by(|a, b| a.work.total_cmp(&b.work));
        Self { group, pieces, estimates, loads, repeated_one_in }
    }

    pub fn best(&self) -> Split<'a> {
        let alone = self.estimates.iter().map(|estimate| self.alone(estimate));
        let mut best = self.soonest(alone).expect("there is a worker");
        loop {
            let unused = self.estimates.iter().filter(|estimate| !best.uses(estimate.worker));
            let wider = unused.filter_map(|estimate| self.fill(&[best.estimates(), vec![estimate]].concat(), None));
            let Some(wider) = self.soonest(wider) else { return best };
            let margin = (SPLIT_MARGIN * wider.seconds() / best.shares.len() as f64).max(LEAST_GAIN_SECONDS);
            if self.finish(&wider) + margin >= self.finish(&best) {
                return best;
            }
            best = wider;
        }
    }

    pub fn alone(&self, estimate: &'a Estimate) -> Split<'a> {
        let mut share = Share::empty(estimate);
        self.add(&mut share, Piece { members: &self.group.members, work: self.group.work });
        let shares = vec![share];
        Split { repeating_seconds: self.repeating_seconds(&shares), shares }
    }

    /// The split that gives a worker outside `best` the least work, short of none.
    pub fn trial(&self, best: &Split<'a>, estimate: &'a Estimate) -> Split<'a> {
        let estimates = [vec![estimate], best.estimates()].concat();
        self.fill(&estimates, Some(estimate.worker)).unwrap_or_else(|| self.alone(estimate))
    }

    fn soonest(&self, splits: impl Iterator<Item = Split<'a>>) -> Option<Split<'a>> {
        splits.min_by(|a, b| self.finish(a).total_cmp(&self.finish(b)))
    }

    /// When the last of the workers that it keeps busy is done.
    fn finish(&self, split: &Split) -> f64 {
        split.busy_seconds().map(|(worker, seconds)| self.loads[worker] + seconds).fold(0.0, f64::max)
    }

    /// Shares the group among all of these workers, of which one may be `on_trial` and get only its fewest members.
    /// `None` if there are too few members for so many workers.
    fn fill(&self, estimates: &[&'a Estimate], on_trial: Option<WorkerId>) -> Option<Split<'a>> {
        let mut pieces = self.pieces.iter().copied();
        let mut shares = Vec::new();
        for &estimate in estimates {
            let mut share = Share::empty(estimate);
            while share.count < estimate.fewest {
                self.add(&mut share, pieces.next()?);
            }
            shares.push(share);
        }
        for piece in pieces.rev() {
            let repeating_seconds = self.repeating_seconds(&shares);
            let finish = |share: &Share| {
                let repeats = if share.worker() == WorkerId::Cpu { repeating_seconds } else { 0.0 };
                self.loads[share.worker()] + repeats + self.seconds(share.estimate, share.work + piece.work)
            };
            let open = shares.iter_mut().filter(|share| Some(share.worker()) != on_trial);
            let (_, soonest) = open.map(|share| (finish(share), share)).min_by(|(a, _), (b, _)| a.total_cmp(b))?;
            self.add(soonest, piece);
        }
        Some(Split { repeating_seconds: self.repeating_seconds(&shares), shares })
    }

    fn add(&self, share: &mut Share<'a>, piece: Piece<'a>) {
        share.pieces.push(piece.members);
        share.count += piece.members.len();
        share.work += piece.work;
        share.seconds = self.seconds(share.estimate, share.work);
    }

    fn seconds(&self, estimate: &Estimate, work: f64) -> f64 {
        match estimate.games_latency {
            Some(latency) => latency + (estimate.whole.seconds - latency) * work / self.group.work,
            None => estimate.curve.seconds(work, self.group.family.latency).expect("the curve gave `whole`"),
        }
    }

    /// Repeats count only where the CPU is a candidate, since otherwise no split can avoid them.
    fn repeating_seconds(&self, shares: &[Share]) -> f64 {
        let cpu = self.estimates.iter().find(|estimate| estimate.worker == WorkerId::Cpu);
        let (Some(cpu), Some(one_in)) = (cpu, self.repeated_one_in) else { return 0.0 };
        let repeated_work = |share: &Share| share.work * share.count.div_ceil(one_in) as f64 / share.count as f64;
        let on_gpus = shares.iter().filter(|share| share.worker() != WorkerId::Cpu);
        on_gpus.map(|share| self.seconds(cpu, repeated_work(share))).sum()
    }
}
