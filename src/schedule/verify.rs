//! Makes each response's check.

use super::{Part, Scheduler, Verify};
use crate::arith::SplitMix64;
use crate::error::{Error, Result, contained};
use crate::kernel::{Request, Response, certificate};
use rayon::prelude::*;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Of so many Grundy requests that the GPU answers together, the CPU repeats one. That takes it no longer than the GPU
/// unless the GPU is this many times as fast.
const REPEATED_ONE_IN: usize = 32;
pub const LEAST_RECOMPUTED_SHARE: f64 = 1.0 / REPEATED_ONE_IN as f64;

/// Whether the GPU has been caught with a wrong value. Those of its Grundy values that nothing checked are then suspect.
#[derive(Clone, Default)]
pub struct Suspicion(Arc<AtomicBool>);

impl Suspicion {
    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Refuses a value that rests on a suspect GPU's batches of which the CPU repeated only a share.
    pub fn admit(&self, has_unchecked_values: bool) -> Result<()> {
        if has_unchecked_values && self.is_raised() {
            return Err(Error::verification(
                "it rests on unchecked Grundy values of a GPU that has given a wrong value",
            ));
        }
        Ok(())
    }
}

/// From the operating system's randomness, through the keys of a fresh hasher.
fn unpredictable_seed() -> u64 {
    RandomState::new().hash_one(())
}

impl Scheduler {
    /// The check of a request that is computed only once.
    pub(super) fn certificate_for(&self, request: &Request) -> Verify {
        if self.verify != Verify::Off && certificate::exists(request) { Verify::Certify } else { Verify::Off }
    }

    /// How many the CPU repeats, of `count` like this one that the GPU answers without a cross-check.
    pub(super) fn repeated_count(&self, request: &Request, count: usize) -> usize {
        if self.verify == Verify::Off || certificate::exists(request) {
            0
        } else if self.suspicion.is_raised() {
            count
        } else {
            count.div_ceil(REPEATED_ONE_IN)
        }
    }

    /// Their positions, at random.
    pub(super) fn choose_repeated(&self, request: &Request, count: usize) -> Vec<usize> {
        match self.repeated_count(request, count) {
            0 => Vec::new(),
            repeated => fastrand::Rng::with_seed(unpredictable_seed()).choose_multiple(0..count, repeated),
        }
    }

    pub(super) fn suspect_gpu(&mut self) {
        let was_raised = self.suspicion.0.swap(true, Ordering::Relaxed);
        if self.has_unchecked_values && !was_raised {
            (self.gpu.warn)(
                "the GPU gave a wrong value, so earlier results with `recomputed_share` below 1 may be wrong",
            );
        }
    }

    /// Whether values that nothing checked were let through from a GPU that has since been caught.
    pub fn has_suspect_values(&self) -> bool {
        self.has_unchecked_values && self.suspicion.is_raised()
    }
}

/// A verdict for each of a part's `responses`. `repeats` are the other side's, for the positions that the part repeats.
pub fn check(part: &Part, group: &[&Request], responses: &[Response], repeats: &[Response]) -> Vec<Result<()>> {
    let agrees = |(&position, repeat): (&usize, &Response)| repeat.agrees_with(&responses[position]);
    // A wrong value in a random share condemns the whole batch.
    if part.check != Verify::Cross && !part.repeated.iter().zip(repeats).all(agrees) {
        return vec![Err(Error::verification("the CPU found other Grundy values than the GPU")); group.len()];
    }
    let seeds = SplitMix64(unpredictable_seed());
    let certify = |index: usize| {
        let mut random = fastrand::Rng::with_seed(seeds.at(index));
        contained(|| certificate::check(group[index], &responses[index], &mut random))
    };
    let verdict = |index: usize| match (part.check, group[index]) {
        (Verify::Cross, _) if !repeats[index].agrees_with(&responses[index]) => {
            Err(Error::verification("the CPU and the GPU disagree"))
        }
        // The two sides may choose different pivots, so their factors cannot be compared.
        (Verify::Cross, Request::Lu(det)) if det.keep_factors => certify(index),
        (Verify::Certify, _) => certify(index),
        _ => Ok(()),
    };
    (0..group.len()).into_par_iter().map(verdict).collect()
}
