//! Vector arithmetic modulo m, from 2 to 2^31. Lanes are residues unless stated otherwise.

use crate::arith::simd::Simd;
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

    /// Takes any lanes, and gives lanes below 2m.
    ///
    /// `factor.quotient` is below value 2^32 / m by less than 1. As x < 2^32, the estimate of x value / m is below it
    /// by less than 1 before rounding down, and by less than 2 after. The remainder is thus below 2m <= 2^32, and the
    /// low words of the two products determine it.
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
    ///
    /// With q = x / m mod 2^32, the low halves of q m and x are equal, so (x - q m) / 2^32 is the difference of their
    /// high halves.
    #[inline(always)]
    pub fn correction(self, x: S::Wide) -> S::Vector {
        let s = self.ring.simd;
        s.high(s.mul_wide(s.mul_low(s.low(x), s.splat(self.inverse)), s.splat(self.ring.m)))
    }

    /// a b / 2^32. One factor may have any lanes.
    #[inline(always)]
    pub fn mul(self, a: S::Vector, b: S::Vector) -> S::Vector {
        let product = self.ring.simd.mul_wide(a, b);
        self.ring.sub(self.ring.simd.high(product), self.correction(product))
    }
}

/// Sums of products of centred residues, kept in signed 64 bits and reduced once.
///
/// A fold replaces high 2^32 + low by high `fold_factor` + low, which is congruent and at most 2^31 |`fold_factor`| +
/// 2^32 in magnitude. A product is at most (m/2)^2, and `interval` of them fit between that bound and 2^63.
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

    /// The empty sum. It starts at minus `offset`, which cancels what `reduce` adds.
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

    /// The residue of the products that were added since `start`.
    #[inline(always)]
    pub fn reduce(self, sum: S::Wide) -> S::Vector {
        let ring = self.ring;
        let s = ring.simd;
        // Flipping the sign bit adds 2^63, and makes the sum unsigned.
        let high = s.xor(s.high(sum), s.splat(1 << 31));
        ring.add(ring.mul(high, self.high_factor), ring.mul(s.low(sum), self.low_factor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arith::simd::{Level, MAX_LANES, with_simd};
    use fastrand::Rng;

    /// Odd and even, around 2^16, 2^30 and 2^31. Modulo 1717986918 and 1717986919, 2^32 is near half the modulus, which
    /// leaves an accumulator the least room.
    const MODULI: [u32; 15] = [
        2,
        3,
        4,
        65_535,
        65_536,
        65_537,
        998_244_353,
        (1 << 30) - 1,
        1 << 30,
        (1 << 30) + 1,
        1_717_986_918,
        1_717_986_919,
        (1 << 31) - 2,
        (1 << 31) - 1,
        1 << 31,
    ];

    /// Runs a generic check on each level and modulus.
    macro_rules! on_every_ring {
        ($check:ident) => {
            for level in Level::available() {
                for m in MODULI {
                    // The harness shows this only for a test that fails.
                    println!("{}, modulo {m}", level.name());
                    with_simd!(level, simd => $check(Narrow::new(simd, Modulus::new(m.into()))));
                }
            }
        };
    }

    /// Words below `end`, in whole vectors: those next to the ends of the range, to m/2 and to m, and random ones.
    fn samples(m: u32, end: u64) -> Vec<u32> {
        let m = u64::from(m);
        let edges = [1, m / 2, m, 1 << 31, end - 1].into_iter().flat_map(|edge| [edge - 1, edge, edge + 1]);
        let mut random = Rng::with_seed(end);
        let words = edges.filter(|&word| word < end).chain(std::iter::repeat_with(|| random.u64(..end)));
        words.take(4 * MAX_LANES).map(|word| word as u32).collect()
    }

    fn residues(m: u32) -> Vec<u32> {
        samples(m, m.into())
    }

    /// Checks that each word's result is below `end`, and congruent to the `expected` integer.
    #[track_caller]
    fn assert_reduces<S: Simd>(
        ring: Narrow<S>,
        words: &[u32],
        end: u64,
        found: impl Fn(S::Vector) -> S::Vector,
        expected: impl Fn(i128) -> i128,
    ) {
        for words in words.chunks(S::LANES) {
            let found = found(ring.simd.load(words));
            for (&word, &found) in words.iter().zip(S::lanes(&found)) {
                let is_congruent = (i128::from(found) - expected(word.into())) % i128::from(ring.m) == 0;
                assert!(is_congruent && u64::from(found) < end, "{word} gave {found}");
            }
        }
    }

    #[test]
    fn sums_and_differences_are_reduced() {
        fn check<S: Simd>(ring: Narrow<S>) {
            let m = u64::from(ring.m);
            let residues = residues(ring.m);
            assert_reduces(ring, &samples(ring.m, 2 * m), m, |x| ring.shrink(x), |x| x);
            for &b in &residues {
                assert_reduces(ring, &residues, m, |a| ring.add(a, ring.simd.splat(b)), |a| a + i128::from(b));
                assert_reduces(ring, &residues, m, |a| ring.sub(a, ring.simd.splat(b)), |a| a - i128::from(b));
            }
        }
        on_every_ring!(check);
    }

    #[test]
    fn centred_residues_are_the_nearest_to_zero() {
        fn check<S: Simd>(ring: Narrow<S>) {
            let m = i64::from(ring.m);
            for words in residues(ring.m).chunks(S::LANES) {
                let found = ring.centre(ring.simd.load(words));
                for (&word, &found) in words.iter().zip(S::lanes(&found)) {
                    let word = i64::from(word);
                    let expected = if 2 * word < m { word } else { word - m };
                    assert_eq!(i64::from(found as i32), expected);
                }
            }
        }
        on_every_ring!(check);
    }

    #[test]
    fn shoup_products_take_any_word() {
        fn check<S: Simd>(ring: Narrow<S>) {
            let m = u64::from(ring.m);
            let words = samples(ring.m, 1 << 32);
            for value in residues(ring.m) {
                let factor = ring.factor(value.into());
                assert_eq!(factor.value(), u64::from(value));
                assert_reduces(ring, &words, 2 * m, |x| ring.mul_lazy(x, factor), |x| x * i128::from(value));
                assert_reduces(ring, &words, m, |x| ring.mul(x, factor), |x| x * i128::from(value));
            }
        }
        on_every_ring!(check);
    }

    #[test]
    fn montgomery_products_divide_by_the_word_size() {
        fn check<S: Simd>(ring: Narrow<S>) {
            if ring.m.is_multiple_of(2) {
                return;
            }
            let m = u64::from(ring.m);
            let montgomery = Montgomery::new(ring);
            let half = i128::from(m.div_ceil(2));
            let inverse_of_word_size = (0..32).fold(1, |power, _| power * half % i128::from(m));
            let words = samples(ring.m, 1 << 32);
            for b in residues(ring.m) {
                let product = |a| montgomery.mul(a, ring.simd.splat(b));
                assert_reduces(ring, &words, m, product, |a| a * i128::from(b) * inverse_of_word_size);
            }
            // The correction takes any wide value, not only products that are below 2^32 m.
            for &b in &words {
                let correction = |a| montgomery.correction(ring.simd.mul_wide(a, ring.simd.splat(b)));
                let expected = |a| ((a * i128::from(b)) >> 32) - a * i128::from(b) * inverse_of_word_size;
                assert_reduces(ring, &words, m, correction, expected);
            }
        }
        on_every_ring!(check);
    }

    #[test]
    fn an_accumulator_holds_its_interval_of_the_largest_products() {
        fn check<S: Simd>(ring: Narrow<S>) {
            let simd = ring.simd;
            let sums = Accumulator::new(ring);
            assert!(sums.interval >= 6);
            // Small moduli allow too many products to add one by one; the next test covers their bound.
            let terms = sums.interval.min(100);
            let centred = |x: i128| if 2 * x < ring.m.into() { x } else { x - i128::from(ring.m) };
            for b in [ring.m / 2, ring.m.div_ceil(2), ring.m - 1] {
                let three_intervals = |a| {
                    let mut sum = sums.start();
                    for _ in 0..3 {
                        sum = sums.fold(sum);
                        for _ in 0..terms {
                            sum = sums.add_product(sum, ring.centre(a), ring.centre(simd.splat(b)));
                        }
                    }
                    sums.reduce(sum)
                };
                let expected = |a| 3 * terms as i128 * centred(a) * centred(b.into());
                assert_reduces(ring, &residues(ring.m), ring.m.into(), three_intervals, expected);
            }
        }
        on_every_ring!(check);
    }

    #[test]
    fn any_sum_can_be_reduced_or_folded_to_make_room() {
        fn check<S: Simd>(ring: Narrow<S>) {
            let sums = Accumulator::new(ring);
            let m = i128::from(ring.m);
            let start = S::wide_lane(&sums.start(), 0) as i64;
            let room = sums.interval as i128 * (m / 2).pow(2);
            for sum in [i64::MIN, i64::MIN + (1 << 32) - 1, -1, 0, start, i64::MAX - (1 << 32) + 1, i64::MAX] {
                let wide: S::Wide = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&[sum; MAX_LANES][..S::LANES]));
                let expected = vec![(i128::from(sum) - i128::from(start)).rem_euclid(m) as u32; S::LANES];
                let folded = sums.fold(wide);
                assert_eq!(S::lanes(&sums.reduce(wide)), expected, "{sum}");
                assert_eq!(S::lanes(&sums.reduce(folded)), expected, "{sum}");
                assert!(i128::from(S::wide_lane(&folded, 0) as i64).abs() + room <= i64::MAX.into(), "{sum}");
            }
        }
        on_every_ring!(check);
    }
}
