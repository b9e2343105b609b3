//! A modulus as the shaders see it.

use crate::arith::{Modulus, factorize};
use bytemuck::{Pod, Zeroable};

/// `Ring` in `ring.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Ring {
    modulus: u64,
    reciprocal: u64,
    inverse_exponent: u64,
    shift: u32,
    padding: u32,
}

impl Ring {
    pub fn new(modulus: Modulus) -> Self {
        let m = modulus.get();
        let (shift, reciprocal) = if modulus.is_narrow() {
            let shift = (m as u32).leading_zeros();
            (shift, u64::MAX / (m << shift) - (1 << 32))
        } else {
            (m.leading_zeros(), modulus.reciprocal())
        };
        let units: u64 = factorize(modulus).into_iter().map(|power| power.totient()).product();
        Self { modulus: m, reciprocal, inverse_exponent: units - 1, shift, padding: 0 }
    }
}
