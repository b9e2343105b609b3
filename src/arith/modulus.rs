//! Scalar arithmetic for any modulus from 1 to 2^64 - 1.

use super::buffer::Word;

/// A modulus with its reciprocal. Operands are residues unless stated otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Modulus {
    value: u64,
    /// floor((2^128 - 1) / d) - 2^64, where d is `value` shifted up to fill 64 bits.
    reciprocal: u64,
    /// floor((2^64 - 1) / value).
    word_reciprocal: u64,
}

impl Modulus {
    pub fn new(value: u64) -> Self {
        assert!(value > 0, "a modulus is positive");
        let reciprocal = (u128::MAX / u128::from(value << value.leading_zeros())) as u64;
        Self { value, reciprocal, word_reciprocal: u64::MAX / value }
    }

    #[inline]
    pub fn get(self) -> u64 {
        self.value
    }

    pub fn reciprocal(self) -> u64 {
        self.reciprocal
    }

    /// Whether residues are stored in 32 bits. Up to 2^31, the sum of two of them still fits.
    #[inline]
    pub fn is_narrow(self) -> bool {
        self.value <= 1 << 31
    }

    /// Bytes per stored residue.
    pub fn word_bytes(self) -> usize {
        if self.is_narrow() { 4 } else { 8 }
    }

    /// The bit length of the largest residue.
    pub fn bits(self) -> u32 {
        u64::BITS - (self.value - 1).leading_zeros()
    }

    pub fn one(self) -> u64 {
        u64::from(self.value > 1)
    }

    /// Reduces any `x` below modulus * 2^64, by Möller and Granlund's division of two words by one.
    #[inline]
    pub fn reduce_double(self, x: u128) -> u64 {
        let shift = self.value.leading_zeros() % 64;
        let divisor = self.value << shift;
        let x = x << shift;
        // The quotient's estimate is off by at most 1 either way, and the two corrections below cover both.
        let estimate = (u128::from(self.reciprocal) * (x >> 64)).wrapping_add(x);
        let quotient = ((estimate >> 64) as u64).wrapping_add(1);
        let rest = (x as u64).wrapping_sub(quotient.wrapping_mul(divisor));
        let rest = std::hint::select_unpredictable(rest > estimate as u64, rest.wrapping_add(divisor), rest);
        let rest = if rest >= divisor { rest - divisor } else { rest };
        rest >> shift
    }

    /// Reduces any word. Barrett's quotient is short by at most 1.
    #[inline]
    pub fn reduce(self, x: u64) -> u64 {
        let quotient = ((u128::from(x) * u128::from(self.word_reciprocal)) >> 64) as u64;
        let rest = x - quotient * self.value;
        rest.min(rest.wrapping_sub(self.value))
    }

    #[inline]
    pub fn add(self, a: u64, b: u64) -> u64 {
        self.sub(a, self.value - b)
    }

    /// `b` may equal the modulus.
    #[inline]
    pub fn sub(self, a: u64, b: u64) -> u64 {
        let (difference, borrow) = a.overflowing_sub(b);
        std::hint::select_unpredictable(borrow, difference.wrapping_add(self.value), difference)
    }

    #[inline]
    pub fn neg(self, a: u64) -> u64 {
        self.sub(0, a)
    }

    /// One factor may be any word.
    #[inline]
    pub fn mul(self, a: u64, b: u64) -> u64 {
        let product = u128::from(a) * u128::from(b);
        u64::try_from(product).map_or_else(|_| self.reduce_double(product), |word| self.reduce(word))
    }

    /// a b + c.
    #[inline]
    pub fn mul_add(self, a: u64, b: u64, c: u64) -> u64 {
        if self.is_narrow() { self.reduce(a * b + c) } else { self.add(self.mul(a, b), c) }
    }

    /// Multiplies any words by one residue, by Shoup's method, which repays its division after a few of them.
    #[inline]
    pub fn multiplier(self, factor: u64) -> impl Fn(u64) -> u64 + Copy {
        let m = u128::from(self.value);
        let scaled = ((u128::from(factor) << 64) / m) as u64;
        move |x| {
            // This is short of floor(x factor / m) by at most 1.
            let quotient = (u128::from(x) * u128::from(scaled)) >> 64;
            let rest = u128::from(x) * u128::from(factor) - quotient * m;
            std::hint::select_unpredictable(rest >= m, (rest as u64).wrapping_sub(self.value), rest as u64)
        }
    }

    pub fn product(self, factors: impl IntoIterator<Item = u64>) -> u64 {
        factors.into_iter().fold(self.one(), |product, factor| self.mul(product, factor))
    }

    /// The inner product of fewer than 2^31 residues. It has one reduction, and a loop that vectorises if they are narrow.
    #[inline(always)]
    pub fn dot<W: Word>(self, a: &[W], b: &[W]) -> u64 {
        if size_of::<W>() <= size_of::<u32>() {
            let mut lows = 0u64;
            let mut highs = 0u64;
            for (&a, &b) in a.iter().zip(b) {
                let product = a.into() * b.into();
                lows = lows.wrapping_add(product & u64::from(u32::MAX));
                highs = highs.wrapping_add(product >> 32);
            }
            return self.reduce_double((u128::from(highs) << 32) + u128::from(lows));
        }
        if self.is_narrow() {
            return self.reduce_double(a.iter().zip(b).map(|(&a, &b)| u128::from(a.into() * b.into())).sum());
        }
        let mut lows = 0u128;
        let mut highs = 0u128;
        for (&a, &b) in a.iter().zip(b) {
            let product = u128::from(a.into()) * u128::from(b.into());
            lows += u128::from(product as u64);
            highs += product >> 64;
        }
        let high = self.reduce_double(highs + (lows >> 64));
        self.reduce_double(u128::from(high) << 64 | u128::from(lows as u64))
    }

    /// Adds `factor` times `source` to `target`, in a loop that vectorises if the words are narrow.
    #[inline(always)]
    pub fn add_multiple<W: Word>(self, target: &mut [W], source: &[W], factor: u64) {
        if size_of::<W>() > size_of::<u32>() {
            let multiply = self.multiplier(factor);
            for (x, &y) in target.iter_mut().zip(source) {
                *x = W::truncate(self.add((*x).into(), multiply(y.into())));
            }
            return;
        }
        // Shoup's method in 32 bits. The product and the sum are both below twice the modulus, which fits.
        let m = self.value as u32;
        let scaled = ((factor << 32) / self.value) as u32;
        let shrink = |x: u32| x.min(x.wrapping_sub(m));
        for (x, &y) in target.iter_mut().zip(source) {
            let quotient = ((y.into() * u64::from(scaled)) >> 32) as u32;
            let product = (y.into() as u32).wrapping_mul(factor as u32).wrapping_sub(quotient.wrapping_mul(m));
            *x = W::truncate(shrink(((*x).into() as u32).wrapping_add(shrink(product))).into());
        }
    }

    /// The residue of a signed word.
    #[inline(always)]
    pub fn reduce_signed(self, x: i64) -> u64 {
        let magnitude = if x.unsigned_abs() < self.value { x.unsigned_abs() } else { self.reduce(x.unsigned_abs()) };
        std::hint::select_unpredictable(x < 0, self.neg(magnitude), magnitude)
    }

    /// The congruent integer of least magnitude.
    #[inline(always)]
    pub fn centre(self, residue: u64) -> i64 {
        let is_high = residue > self.value / 2;
        std::hint::select_unpredictable(is_high, residue.wrapping_sub(self.value), residue) as i64
    }

    /// `base` to the powers 0, 1, 2, ..
    pub fn powers(self, base: u64) -> impl Iterator<Item = u64> {
        std::iter::successors(Some(self.one()), move |&power| Some(self.mul(power, base)))
    }

    pub fn pow(self, mut base: u64, mut exponent: u64) -> u64 {
        let mut power = self.one();
        while exponent > 0 {
            if exponent & 1 == 1 {
                power = self.mul(power, base);
            }
            base = self.mul(base, base);
            exponent >>= 1;
        }
        power
    }

    pub fn inverse(self, a: u64) -> Option<u64> {
        // Extended Euclid. The cofactors alternate in sign, so their magnitudes, at most the modulus, suffice.
        // Throughout, `larger` is congruent to a times `cofactor` with its sign, and `smaller` likewise with `next`.
        let mut larger = self.value;
        let mut smaller = a;
        let mut cofactor = 0;
        let mut next = 1;
        let mut is_negative = true;
        while smaller != 0 {
            let quotient = larger / smaller;
            (larger, smaller) = (smaller, larger % smaller);
            (cofactor, next) = (next, cofactor + quotient * next);
            is_negative = !is_negative;
        }
        (larger == 1).then(|| if is_negative { self.neg(cofactor) } else { cofactor })
    }

    /// Replaces each value by its inverse, with one inversion in all. `None` if one of them is no unit.
    pub fn invert_all(self, values: &mut [u64]) -> Option<()> {
        let mut product = self.one();
        let mut products_before = Vec::with_capacity(values.len());
        for &value in values.iter() {
            products_before.push(product);
            product = self.mul(product, value);
        }
        let mut inverse = self.inverse(product)?;
        // `inverse` is that of the product up to and including the current value.
        for (value, product_before) in values.iter_mut().zip(products_before).rev() {
            let original = std::mem::replace(value, self.mul(inverse, product_before));
            inverse = self.mul(inverse, original);
        }
        Some(())
    }
}

/// The inverse of an odd number modulo 2^64.
pub fn inverse_mod_word(odd: u64) -> u64 {
    // Each step of Newton's iteration doubles the 3 correct bits of the start.
    (0..5).fold(odd, |x, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use dashu_base::Gcd;

    #[test]
    fn agrees_with_wide_division() {
        let mut random = fastrand::Rng::with_seed(1);
        let near_powers = (1..64).flat_map(|bits| [(1u64 << bits) - 1, 1 << bits, (1 << bits) + 1]);
        for m in near_powers.chain([998_244_353, u64::MAX - 58, u64::MAX]) {
            let modulus = Modulus::new(m);
            let wide = u128::from(m);
            let samples: Vec<u64> = (0..20).map(|_| random.u64(..m)).chain([0, m / 2, m - 1]).collect();
            for &a in &samples {
                for &b in &samples {
                    assert_eq!(u128::from(modulus.mul(a, b)), u128::from(a) * u128::from(b) % wide);
                    assert_eq!(u128::from(modulus.add(a, b)), (u128::from(a) + u128::from(b)) % wide);
                }
                let x = random.u64(..);
                assert_eq!([modulus.reduce(x), modulus.reduce(u64::MAX)], [x % m, u64::MAX % m]);
                assert_eq!(u128::from(modulus.multiplier(a)(x)), u128::from(a) * u128::from(x) % wide);
                let undone = modulus.inverse(a).map(|inverse| modulus.mul(a, inverse));
                assert_eq!(undone, (a.gcd(m) == 1).then_some(modulus.one()), "{a} mod {m}");
            }
        }
    }
}
