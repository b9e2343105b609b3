//! Processors that compute nothing, and only tell how long they would have taken.
//!
//! A simulated card stands under the real GPU backend, in the place of wgpu, and has a clock of its own. Its times
//! come from its lanes and its memory, and from instruction counts of the shaders. They are calculated, not measured,
//! and owe nothing to the passes and the work by which the host plans.

mod card;
mod cpu;
mod shaders;

pub use card::{Card, Log, SimulatedCard};
pub use cpu::SimulatedCpu;

use crate::arith::{Modulus, PrimePower, Residues};
use crate::kernel::{Lu, Request, Shift};

pub const NARROW: u64 = 998_244_353;
pub const WIDE: u64 = (1 << 61) - 1;

/// Matrices whose memory is never touched.
pub fn untouched_matrices(prime: u64, order: usize, count: usize) -> Request {
    let ring = PrimePower::of_prime(prime);
    Lu::determinants(ring, order, Residues::scratch(ring.modulus, count * order * order)).into()
}

/// Likewise, a binomial inversion.
pub fn untouched_inversion(m: u64, rows: usize, len: usize) -> Request {
    let modulus = Modulus::new(m);
    Shift { modulus, values: Residues::scratch(modulus, rows * len), len, by: m - 1, transposed: true }.into()
}

/// A factor within 5% of 1.
fn noise(random: &mut fastrand::Rng) -> f64 {
    0.95 + 0.1 * random.f64()
}
