//! Which groups of requests take their time by one law, and smaller groups like a given one, by which it is measured.
//!
//! One large matrix and a stack of small ones strain a GPU quite differently, even at the same work. So a stack's
//! samples have fewer of the same items, and only a lone item's samples are smaller in size.

use super::examples::arbitrary_residues;
use super::{Kernel, Request, with_kernel};
use crate::arith::{Modulus, Residues};
use rayon::prelude::*;

/// From this many matrices, rows or other items on, a group is a stack.
const STACK_ITEMS: usize = 8;
/// One item with more work than this, in nanoseconds by the model, would be too slow a sample.
const LARGEST_STACKED_WORK: f64 = 2e8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Family {
    /// Such as `det narrow, stack of size 24`.
    pub name: String,
    pub latency: Latency,
}

/// Whether groups with more work also have more steps that wait for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Latency {
    Fixed,
    /// A larger matrix has more panels, and a larger board more levels.
    Growing,
}

/// What a sample of a kernel's group consists of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sampling {
    /// One request, with as many items as the sample needs.
    OneRequest,
    RequestForEachItem,
    /// A shorter request for each of the group's, because the number of games decides how much of a GPU is busy.
    EveryGame,
}

/// The fraction of an item's work, at most 1, that an item of a sample has.
#[derive(Clone, Copy)]
pub struct Shrinking {
    fraction: f64,
}

impl Shrinking {
    /// The sample's size in place of `size`, if the work grows with this power of it.
    pub fn of(self, size: usize, power: u32) -> usize {
        let scaled = size as f64 * self.fraction.powf(1.0 / f64::from(power));
        (scaled.ceil() as usize).clamp(1, size)
    }
}

impl Family {
    /// With `evidence`, the responses carry what certificates need.
    pub fn of(group: &[&Request], evidence: bool) -> Self {
        with_kernel!(group[0], first => Self::of_kernel(first, group, evidence))
    }

    fn of_kernel<K: Kernel>(first: &K, group: &[&Request], evidence: bool) -> Self {
        let kernel = first.family(evidence);
        if K::SAMPLING == Sampling::EveryGame {
            let power_of_four = 1 << (group.len().ilog2() & !1);
            return Self { name: format!("{kernel}, from {power_of_four} at once"), latency: K::LATENCY };
        }
        if !is_stack(group) {
            return Self { name: kernel, latency: K::LATENCY };
        }
        // Four classes to an octave, whose ends fall where the kernels change their methods.
        let size = first.item_size();
        let class = size.next_multiple_of((size.next_power_of_two() / 8).max(1));
        Self { name: format!("{kernel}, stack of size {class}"), latency: Latency::Fixed }
    }
}

/// The word for a modulus in a family's name.
pub fn width(modulus: Modulus) -> &'static str {
    if modulus.is_narrow() { "narrow" } else { "wide" }
}

fn item_count(request: &Request) -> usize {
    with_kernel!(request, request => request.items())
}

fn item_work(request: &Request) -> f64 {
    request.nanoseconds() / item_count(request) as f64
}

fn is_stack(group: &[&Request]) -> bool {
    let items: usize = group.iter().map(|request| item_count(request)).sum();
    items >= STACK_ITEMS && item_work(group[0]) <= LARGEST_STACKED_WORK
}

/// Requests like those of `group`, with about this much `work` or the least that is possible.
pub fn sample(group: &[&Request], work: f64) -> Vec<Request> {
    with_kernel!(group[0], first => sample_of_kernel(first, group, work))
}

fn sample_of_kernel<K: Kernel>(first: &K, group: &[&Request], work: f64) -> Vec<Request> {
    let exact_items = work / item_work(group[0]);
    let fraction = if is_stack(group) { 1.0 } else { exact_items.min(1.0) };
    let shrinking = Shrinking { fraction };
    let items = (exact_items.round() as usize).max(1);
    match K::SAMPLING {
        Sampling::OneRequest => vec![first.sample(shrinking, items).into()],
        Sampling::RequestForEachItem => (0..items).map(|_| first.sample(shrinking, 1).into()).collect(),
        Sampling::EveryGame => {
            let group_work: f64 = group.iter().map(|request| request.nanoseconds()).sum();
            let shrinking = Shrinking { fraction: (work / group_work).min(1.0) };
            first.with_its_like(group).iter().map(|game| game.sample(shrinking, 1).into()).collect()
        }
    }
}

/// Residues that repeat, which is much quicker than making each. The period is a prime above any order, so that a
/// matrix of them is as likely to be regular as a random one.
pub fn sample_residues(modulus: Modulus, len: usize) -> Residues {
    const PERIOD: usize = 131_071;
    let period = arbitrary_residues(modulus, len.min(PERIOD), 1);
    let mut residues = Residues::scratch(modulus, len);
    let stretches = residues.bytes_mut().par_chunks_mut(PERIOD * modulus.word_bytes());
    stretches.for_each(|stretch| stretch.copy_from_slice(&period.bytes()[..stretch.len()]));
    residues
}
