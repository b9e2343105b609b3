//! Vector arithmetic modulo m, from 2 to 2^31. Lanes are residues unless stated otherwise.

use super::simd::Simd;
use crate::arith::{Modulus, inverse_mod_word};

/// A residue prepared for Shoup's multiplication.
#[derive(Clone, Copy, Default)]
pub struct Factor {
    value: u32,
    /// floor(value 2^32 / m).
    quotient: u32,
}

impl Factor {
    #[inline]
    pub fn new(value: u64, m: u32) -> Self {
        Self { value: value as u32, quotient: ((value << 32) / u64::from(m)) as u32 }
    }

    #[inline]
    pub fn value(self) -> u64 {
        self.value.into()
    }
}

/// The operations that hold for any such modulus.
#[derive(Clone, Copy)]
pub struct Narrow<S> {
    pub simd: S,
    pub m: u32,
}

impl<S: Simd> Narrow<S> {
    pub fn new(simd: S, modulus: Modulus) -> Self {
        debug_assert!(modulus.is_narrow() && modulus.get() > 1);
        Self { simd, m: modulus.get() as u32 }
    }

    #[inline(always)]
    pub fn factor(self, value: u64) -> Factor {
        Factor::new(value, self.m)
    }

    /// From below 2m to below m.
    #[inline(always)]
    pub fn shrink(self, x: S::Vector) -> S::Vector {
        self.simd.min(x, self.simd.sub(x, self.simd.splat(self.m)))
    }

    #[inline(always)]
    pub fn add(self, a: S::Vector, b: S::Vector) -> S::Vector {
        self.shrink(self.simd.add(a, b))
    }

    #[inline(always)]
    pub fn sub(self, a: S::Vector, b: S::Vector) -> S::Vector {
        let difference = self.simd.sub(a, b);
        self.simd.min(difference, self.simd.add(difference, self.simd.splat(self.m)))
    }

    /// Takes any lanes. The quotient is short by at most 1, so the result is below 2m.
    #[inline(always)]
    pub fn mul_lazy(self, x: S::Vector, factor: Factor) -> S::Vector {
        let s = self.simd;
        let quotient = s.high(s.mul_wide(x, s.splat(factor.quotient)));
        s.sub(s.mul_low(x, s.splat(factor.value)), s.mul_low(quotient, s.splat(self.m)))
    }

    /// Takes any lanes.
    #[inline(always)]
    pub fn mul(self, x: S::Vector, factor: Factor) -> S::Vector {
        self.shrink(self.mul_lazy(x, factor))
    }

    /// The signed representative from -floor(m/2) up.
    #[inline(always)]
    pub fn centre(self, x: S::Vector) -> S::Vector {
        let half = self.simd.splat(self.m / 2);
        self.simd.sub(self.add(x, half), half)
    }
}

/// Montgomery's reduction, for an odd modulus.
#[derive(Clone, Copy)]
pub struct Montgomery<S> {
    pub ring: Narrow<S>,
    /// 1/m mod 2^32.
    inverse: u32,
}

impl<S: Simd> Montgomery<S> {
    pub fn new(ring: Narrow<S>) -> Self {
        Self { ring, inverse: inverse_mod_word(ring.m.into()) as u32 }
    }

    /// What to subtract from the high half of `x` to get x / 2^32 mod m. It is below m.
    #[inline(always)]
    pub fn correction(self, x: S::Wide) -> S::Vector {
        let s = self.ring.simd;
        s.high(s.mul_wide(s.mul_low(s.low(x), s.splat(self.inverse)), s.splat(self.ring.m)))
    }

    /// a b / 2^32.
    #[inline(always)]
    pub fn mul(self, a: S::Vector, b: S::Vector) -> S::Vector {
        let product = self.ring.simd.mul_wide(a, b);
        self.ring.sub(self.ring.simd.high(product), self.correction(product))
    }
}

/// Sums of products of centred residues, kept in signed 64 bits and reduced once.
#[derive(Clone, Copy)]
pub struct Accumulator<S> {
    pub ring: Narrow<S>,
    /// How many products may be added before each `fold`: at least 6.
    pub interval: usize,
    /// 2^32 mod m, centred.
    fold_factor: i32,
    high_factor: Factor,
    low_factor: Factor,
    /// 2^63 mod m, which `reduce` adds in making the sum unsigned.
    offset: u32,
}

impl<S: Simd> Accumulator<S> {
    pub fn new(ring: Narrow<S>) -> Self {
        let m = u64::from(ring.m);
        let carry = (1 << 32) % m;
        let fold_factor = if carry > m / 2 { carry as i64 - m as i64 } else { carry as i64 };
        let folded_bound = (fold_factor.unsigned_abs() << 31) + (1 << 32);
        Self {
            ring,
            interval: ((i64::MAX as u64 - folded_bound) / (m / 2).pow(2)).min(1 << 20) as usize,
            fold_factor: fold_factor as i32,
            high_factor: ring.factor(carry),
            low_factor: ring.factor(1),
            offset: ((1 << 63) % m) as u32,
        }
    }

    /// The empty sum.
    #[inline(always)]
    pub fn start(self) -> S::Wide {
        let s = self.ring.simd;
        s.mul_wide_signed(s.splat(self.offset), s.splat(u32::MAX))
    }

    #[inline(always)]
    pub fn add_product(self, sum: S::Wide, a: S::Vector, b: S::Vector) -> S::Wide {
        self.ring.simd.add_wide(sum, self.ring.simd.mul_wide_signed(a, b))
    }

    /// Makes room for `interval` more products.
    #[inline(always)]
    pub fn fold(self, sum: S::Wide) -> S::Wide {
        self.ring.simd.fold(sum, self.fold_factor as u32)
    }

    #[inline(always)]
    pub fn reduce(self, sum: S::Wide) -> S::Vector {
        let (ring, s) = (self.ring, self.ring.simd);
        let high = s.xor(s.high(sum), s.splat(1 << 31));
        ring.add(ring.mul(high, self.high_factor), ring.mul(s.low(sum), self.low_factor))
    }
}
