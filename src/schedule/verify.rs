//! Makes each response's check.

use super::{Scheduler, Verify};
use crate::arith::SplitMix64;
use crate::error::{Error, Result, contained};
use crate::kernel::{Completed, Request, Response, certificate};
use rayon::prelude::*;

impl Scheduler {
    /// The check of a request that is computed only once.
    pub(super) fn certificate_for(&self, request: &Request) -> Verify {
        if self.verify != Verify::Off && certificate::exists(request) { Verify::Certify } else { Verify::Off }
    }
}

/// A verdict for each response: by comparison if there is a `second` computation, and else by `check`.
pub fn check(check: Verify, group: &[&Request], responses: &[Response], second: Option<&Completed>) -> Vec<Result<()>> {
    // Seeded by the operating system's randomness, through the keys of a fresh hasher.
    let seeds = SplitMix64(std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()));
    let verdict = |index: usize| match second {
        Some(second) if !second.responses[index].agrees_with(&responses[index]) => {
            Err(Error::verification("the CPU and the GPU disagree"))
        }
        None if check == Verify::Certify => {
            let mut random = fastrand::Rng::with_seed(seeds.at(index));
            contained(|| certificate::check(group[index], &responses[index], &mut random))
        }
        _ => Ok(()),
    };
    (0..group.len()).into_par_iter().map(verdict).collect()
}
