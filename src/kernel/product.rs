//! The polynomial kernels.

use crate::arith::{Modulus, Residues, factorize, two_adicity};

/// Each row of `a` times the polynomial `b`.
#[derive(Debug)]
pub struct Convolve {
    pub modulus: Modulus,
    pub a: Residues,
    /// The length of one row of `a`, at least 1.
    pub a_len: usize,
    /// Not empty.
    pub b: Residues,
}

impl Convolve {
    /// The longest product of one request: what the [`TransformPrimes`] allow.
    pub const MAX_PRODUCT_LEN: usize = 1 << 26;

    pub fn rows(&self) -> usize {
        self.a.len() / self.a_len
    }

    pub fn product_len(&self) -> usize {
        self.a_len + self.b.len() - 1
    }

    pub fn primes(&self) -> TransformPrimes {
        TransformPrimes::new(self.modulus, self.a_len, self.b.len())
    }
}

/// For each row f, the coefficients of f(x + by): g(k) = sum over i >= k of C(i, k) by^(i - k) f(i).
///
/// When `transposed`, g(k) = sum over i <= k of C(k, i) by^(k - i) f(i).
#[derive(Debug)]
pub struct Shift {
    pub modulus: Modulus,
    pub values: Residues,
    /// The length of one row, from 1 to [`Shift::max_len`].
    pub len: usize,
    pub by: u64,
    pub transposed: bool,
}

impl Shift {
    /// Rows up to this long are shifted by Pascal's rule, which needs no inverses.
    pub const PASCAL_LEN: usize = 32;

    /// Longer rows are scaled by factorials, which must be units.
    pub fn max_len(modulus: Modulus) -> usize {
        let least_prime = factorize(modulus).first().map_or(1, |power| power.prime);
        least_prime.clamp(Self::PASCAL_LEN as u64, Convolve::MAX_PRODUCT_LEN as u64 / 2) as usize
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.len
    }

    pub fn primes(&self) -> TransformPrimes {
        TransformPrimes::new(self.modulus, self.len, self.len)
    }
}

/// The primes modulo which a product is transformed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TransformPrimes {
    /// The modulus itself.
    Direct([u32; 1]),
    /// So many of the fixed primes that their product exceeds every coefficient over the integers.
    Lifted(usize),
}

impl TransformPrimes {
    /// Between 2^29 and 2^30, and 1 mod 2^23. Their product is above 2^177.
    const FIXED: [u32; 6] = [998_244_353, 897_581_057, 880_803_841, 754_974_721, 645_922_817, 595_591_169];

    /// Transforms stop at blocks of at least this many coefficients, which are multiplied directly.
    const LEAF_LEN: usize = 8;

    pub fn new(modulus: Modulus, a_len: usize, b_len: usize) -> Self {
        let m = modulus.get();
        let leaves = (a_len + b_len - 1).div_ceil(Self::LEAF_LEN).max(4);
        // Lazy butterflies hold values below 4 m in 32 bits.
        if (5..1 << 30).contains(&m) && leaves <= 1 << two_adicity(m) && factorize(modulus)[0].prime == m {
            return Self::Direct([m as u32]);
        }
        let bits = 2 * modulus.bits() + a_len.min(b_len).next_power_of_two().ilog2();
        let covering = [29, 59, 89, 118, 148].iter().position(|&covered| bits <= covered);
        Self::Lifted(covering.map_or(6, |index| index + 1))
    }

    pub fn as_slice(&self) -> &[u32] {
        match self {
            Self::Direct(prime) => prime,
            Self::Lifted(count) => &Self::FIXED[..*count],
        }
    }

    /// Garner's constants: entry j is the inverse of prime j modulo prime `index`, for j below `index`.
    pub fn inverses_modulo(&self, index: usize) -> impl Iterator<Item = u64> {
        let primes = self.as_slice();
        let field = Modulus::new(primes[index].into());
        primes[..index].iter().map(move |&prime| field.inverse(field.reduce(prime.into())).expect("distinct primes"))
    }

    /// The place value of each mixed-radix digit: the product of the primes before it.
    pub fn place_values(&self, modulus: Modulus) -> impl Iterator<Item = u64> {
        let primes = self.as_slice();
        (0..primes.len()).map(move |index| modulus.product(primes[..index].iter().map(|&prime| prime.into())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use dashu_int::UBig;

    #[test]
    fn lifted_primes_exceed_every_coefficient() {
        for bits in 1..=64 {
            for log_len in 0..=25 {
                let modulus = Modulus::new((u64::MAX >> (64 - bits)).saturating_add(1));
                let primes = TransformPrimes::new(modulus, 1 << log_len, 1 << log_len);
                let product: UBig = primes.as_slice().iter().map(|&prime| UBig::from(prime)).product();
                assert!(product > UBig::from(modulus.get() - 1).pow(2) << log_len, "{bits} bits, 2^{log_len} terms");
            }
        }
    }
}
