//! Randomised checks of responses, far cheaper than the kernels and sharing no arithmetic with them.
//!
//! Every pass over a request or its response is shared among the threads: after a GPU, a serial one would take longer
//! than the kernel did.

mod cells;
mod extension;
pub(super) mod factors;
pub(super) mod hessenberg;
pub(super) mod linear;
mod points;
pub(super) mod polynomial;
mod remainders;
mod rows;
pub(super) mod sparse;
pub(super) mod sparse_stack;
mod sparse_sums;
mod tiny;
mod truncation;

use super::{Kernel, Output, Request, Response, with_kernel};
use crate::arith::Word;
use crate::error::{Error, Result};
use rayon::prelude::*;

/// A wrong response passes its certificate with probability below 2^-40.
const SECURITY_BITS: f64 = 40.0;

/// A thread takes about this many entries at a time.
const TASK_ENTRIES: usize = 1 << 16;

/// Whether `holds` for all indices, each costing about `entries`.
fn every(count: usize, entries: usize, holds: impl Fn(usize) -> bool + Sync + Send) -> bool {
    if count <= 1 || count * entries <= TASK_ENTRIES {
        return (0..count).all(holds);
    }
    (0..count).into_par_iter().with_min_len(TASK_ENTRIES.div_ceil(entries)).all(holds)
}

/// Sets each word to `value` of its index, which costs about `entries`.
fn fill<W: Word>(words: &mut [W], entries: usize, value: impl Fn(usize) -> u64 + Sync + Send) {
    let is_small = words.len() * entries <= TASK_ENTRIES;
    let set = |(index, word): (usize, &mut W)| *word = W::truncate(value(index));
    if is_small {
        words.iter_mut().enumerate().for_each(set);
    } else {
        words.par_iter_mut().enumerate().with_min_len(TASK_ENTRIES.div_ceil(entries)).for_each(set);
    }
}

/// Where each item comes from, if step i exchanges items i and `swaps[i]`. `None` if one is out of range.
fn permutation(swaps: &[u32]) -> Option<Vec<usize>> {
    let mut sources: Vec<usize> = (0..swaps.len()).collect();
    for (step, &other) in swaps.iter().enumerate() {
        sources.get(other as usize)?;
        sources.swap(step, other as usize);
    }
    Some(sources)
}

/// How many random vectors a linear identity needs. A non-zero row vanishes on one with probability at most 1/p.
fn rounds(least_prime: u64) -> usize {
    (SECURITY_BITS / (least_prime as f64).log2()) as usize + 1
}

/// A kernel's check of its output.
pub struct Certificate<K: Kernel> {
    /// What a failure calls the output, such as `a product`.
    pub subject: &'static str,
    /// Whether an output that was computed with evidence answers the request. It may have any size and any words.
    pub holds: fn(&K, &K::Output, &mut fastrand::Rng) -> bool,
}

/// Whether responses to this request can be certified. Grundy tables can only be recomputed.
pub fn exists(request: &Request) -> bool {
    fn of_kernel<K: Kernel>(_: &K) -> bool {
        K::CERTIFICATE.is_some()
    }
    with_kernel!(request, request => of_kernel(request))
}

/// Checks a response that was computed with evidence. `random` must be independent of the input.
pub fn check(request: &Request, response: &Response, random: &mut fastrand::Rng) -> Result<()> {
    fn of_kernel<K: Kernel>(request: &K, response: &Response, random: &mut fastrand::Rng) -> Result<()> {
        let subject = match (K::CERTIFICATE, K::Output::within(response)) {
            (Some(certificate), Some(output)) if (certificate.holds)(request, output, random) => return Ok(()),
            (Some(certificate), Some(_)) => certificate.subject,
            _ => "a response",
        };
        Err(Error::verification(format!("{subject} failed its certificate")))
    }
    with_kernel!(request, request => of_kernel(request, response, random))
}
