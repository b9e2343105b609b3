//! Randomised checks of responses, far cheaper than the kernels and sharing no arithmetic with them.

mod extension;
mod factors;
mod linear;
mod polynomial;
mod ring;

use super::{Request, Response};
use crate::error::{Error, Result};

/// A wrong response passes its certificate with probability below 2^-40.
const SECURITY_BITS: f64 = 40.0;

/// How many random vectors a linear identity needs. A non-zero row vanishes on one with probability at most 1/p.
fn rounds(least_prime: u64) -> usize {
    (SECURITY_BITS / (least_prime as f64).log2()) as usize + 1
}

/// Whether responses to this request can be certified. Grundy tables can only be recomputed.
pub fn exists(request: &Request) -> bool {
    !matches!(request, Request::Grundy(_) | Request::Grid(_))
}

/// Checks a response that was computed with evidence. `random` must be independent of the input.
pub fn check(request: &Request, response: &Response, random: &mut fastrand::Rng) -> Result<()> {
    let (holds, what) = match (request, response) {
        (Request::Det(det), Response::Determinants(found)) => (factors::hold(det, found, random), "a determinant"),
        (Request::Convolve(product), Response::Rows(rows)) => {
            (polynomial::product_holds(product, rows, random), "a product")
        }
        (Request::Shift(shift), Response::Rows(rows)) => (polynomial::shift_holds(shift, rows, random), "a shift"),
        (Request::Solve(system), Response::Rows(rows)) => (linear::solution_holds(system, rows, random), "a solution"),
        (Request::SubsetTransform(sums), Response::Rows(rows)) => {
            (linear::subset_sums_hold(sums, rows), "a subset transform")
        }
        _ => (false, "a response"),
    };
    if holds { Ok(()) } else { Err(Error::verification(format!("{what} failed its certificate"))) }
}
