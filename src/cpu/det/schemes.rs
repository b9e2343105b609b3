//! The inner loops of the matrix product, one for each size of modulus.

use super::product::{ALIGN, PackedRows, STEPS, Scheme};
use super::view::BlockMut;
use crate::arith::Modulus;
use crate::cpu::narrow::{Accumulator, Factor, Narrow};
use crate::cpu::simd::Simd;

/// The row operations of the schemes that store 32-bit words.
macro_rules! narrow_row_operations {
    () => {
        #[inline(always)]
        fn simd(self) -> S {
            self.ring.simd
        }

        #[inline(always)]
        fn steps_per_term(self) -> usize {
            1
        }

        #[inline(always)]
        fn sub_multiple(self, target: &mut [u32], source: &[u32], factor: u64) {
            let (ring, s, factor) = (self.ring, self.ring.simd, self.ring.factor(factor));
            for (target, source) in target.chunks_exact_mut(S::LANES).zip(source.chunks_exact(S::LANES)) {
                s.store(ring.sub(s.load(target), ring.mul(s.load(source), factor)), target);
            }
        }

        #[inline(always)]
        fn scale(self, target: &mut [u32], factor: u64) {
            let (ring, s, factor) = (self.ring, self.ring.simd, self.ring.factor(factor));
            for target in target.chunks_exact_mut(S::LANES) {
                s.store(ring.mul(s.load(target), factor), target);
            }
        }
    };
}

/// Moduli up to 2^16. With a = a0 + 256 a1, a term is a0 b + a1 (256 b mod m): one 16-bit inner product.
#[derive(Clone, Copy)]
pub struct Bytes<S> {
    ring: Narrow<S>,
    one: Factor,
    radix: Factor,
    /// The multiple of m next below 2^31, which keeps a sum non-negative.
    offset: u32,
}

impl<S: Simd> Bytes<S> {
    pub const MAX_MODULUS: u64 = 1 << 16;

    pub fn new(ring: Narrow<S>) -> Self {
        let radix = ring.factor((256 % ring.m).into());
        Self { ring, one: ring.factor(1), radix, offset: (1 << 31) / ring.m * ring.m }
    }
}

impl<S: Simd> Scheme for Bytes<S> {
    type Word = u32;
    type Simd = S;
    const TILE_COLS: usize = ALIGN;
    const STEP_WORDS: usize = ALIGN;

    narrow_row_operations!();

    /// A term is at most 2 * 128 * 2^15 = 2^23 in magnitude, so 255 of them stay within the offset.
    fn max_terms(self) -> usize {
        255
    }

    #[inline(always)]
    fn pack_a(self, row: &[u32], packed: &mut [u32]) {
        let m = self.ring.m as i32;
        for (packed, &entry) in packed.iter_mut().zip(row) {
            let centred = if entry as i32 > m / 2 { entry as i32 - m } else { entry as i32 };
            let low = i32::from(centred as i8);
            *packed = u32::from(low as u16) | ((centred - low) << 8) as u32;
        }
    }

    #[inline(always)]
    fn pack_b(self, entries: &[u32], packed: &mut [u32]) {
        let (ring, s) = (self.ring, self.ring.simd);
        for (entries, packed) in entries.chunks_exact(S::LANES).zip(packed.chunks_exact_mut(S::LANES)) {
            let (entries, sign) = (s.load(entries), s.splat(1 << 15));
            let high = s.mul_low(ring.centre(ring.mul(entries, self.radix)), s.splat(1 << 16));
            // Adding and then toggling the sign bit cuts a centred residue down to 16 bits.
            s.store(s.xor(s.add(ring.centre(entries), sign), s.xor(high, sign)), packed);
        }
    }

    #[inline(always)]
    fn tile<const ROWS: usize>(self, a: &PackedRows<ROWS>, b: &[u32], mut c: BlockMut<u32>) {
        let (ring, s, vectors) = (self.ring, self.ring.simd, ALIGN / S::LANES);
        let mut sums = [[s.splat(self.offset); 2]; ROWS];
        for (step, b) in (0..STEPS).zip(b.chunks_exact(ALIGN)) {
            for (sums, a) in sums.iter_mut().zip(a) {
                for (sum, b) in sums[..vectors].iter_mut().zip(b.chunks_exact(S::LANES)) {
                    *sum = s.add(*sum, s.dot_halves(s.splat(a[step]), s.load(b)));
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            for (&sum, c) in sums.iter().zip(c.row(row)[..ALIGN].chunks_exact_mut(S::LANES)) {
                s.store(ring.sub(s.load(c), ring.mul(sum, self.one)), c);
            }
        }
    }
}

/// Moduli up to 2^31. A term is one signed product of centred residues.
#[derive(Clone, Copy)]
pub struct Centred<S> {
    ring: Narrow<S>,
    sums: Accumulator<S>,
}

impl<S: Simd> Centred<S> {
    pub fn new(ring: Narrow<S>) -> Self {
        Self { ring, sums: Accumulator::new(ring) }
    }
}

impl<S: Simd> Scheme for Centred<S> {
    type Word = u32;
    type Simd = S;
    const TILE_COLS: usize = S::LANES;
    const STEP_WORDS: usize = S::LANES;

    narrow_row_operations!();

    fn max_terms(self) -> usize {
        STEPS
    }

    #[inline(always)]
    fn pack_a(self, row: &[u32], packed: &mut [u32]) {
        let s = self.ring.simd;
        for (entries, packed) in row.chunks(S::LANES).zip(packed.chunks_exact_mut(S::LANES)) {
            s.store(self.ring.centre(s.load_padded(entries)), packed);
        }
    }

    #[inline(always)]
    fn pack_b(self, entries: &[u32], packed: &mut [u32]) {
        let s = self.ring.simd;
        s.store(self.ring.centre(s.load(entries)), packed);
    }

    #[inline(always)]
    fn tile<const ROWS: usize>(self, a: &PackedRows<ROWS>, b: &[u32], mut c: BlockMut<u32>) {
        let (ring, s) = (self.ring, self.ring.simd);
        let steps = (b.len() / S::LANES).min(STEPS);
        let mut sums = [self.sums.start(); ROWS];
        let mut first = 0;
        loop {
            let end = steps.min(first + self.sums.interval);
            for step in first..end {
                let b = s.load(&b[step * S::LANES..]);
                for (sum, a) in sums.iter_mut().zip(a) {
                    *sum = self.sums.add_product(*sum, s.splat(a[step]), b);
                }
            }
            if end == steps {
                break;
            }
            first = end;
            for sum in &mut sums {
                *sum = self.sums.fold(*sum);
            }
        }
        for (row, &sum) in sums.iter().enumerate() {
            let c = c.row(row);
            s.store(ring.sub(s.load(c), self.sums.reduce(sum)), c);
        }
    }
}

/// Any modulus. With a cut into limbs a_i, a term is the sum of a_i (2^(i limb_bits) b mod m), each of those
/// multiples of b lying in two lanes.
#[derive(Clone, Copy)]
pub struct Limbs<S> {
    simd: S,
    modulus: Modulus,
    limbs: usize,
    limb_bits: u32,
    half_bits: u32,
}

impl<S: Simd> Limbs<S> {
    pub fn new(simd: S, modulus: Modulus) -> Self {
        let half_bits = modulus.bits().div_ceil(2);
        // `STEPS` products of a limb and a half must fit in 64 bits.
        let limbs = modulus.bits().div_ceil((u64::BITS - STEPS.ilog2() - half_bits).min(32));
        Self { simd, modulus, limbs: limbs as usize, limb_bits: modulus.bits().div_ceil(limbs), half_bits }
    }
}

impl<S: Simd> Scheme for Limbs<S> {
    type Word = u64;
    type Simd = S;
    const TILE_COLS: usize = S::LANES / 2;
    const STEP_WORDS: usize = S::LANES;

    #[inline(always)]
    fn simd(self) -> S {
        self.simd
    }

    #[inline(always)]
    fn steps_per_term(self) -> usize {
        self.limbs
    }

    fn max_terms(self) -> usize {
        STEPS / self.limbs
    }

    #[inline(always)]
    fn pack_a(self, row: &[u64], packed: &mut [u32]) {
        for (packed, mut entry) in packed.chunks_exact_mut(self.limbs).zip(row.iter().copied()) {
            for limb in packed {
                *limb = (entry & ((1 << self.limb_bits) - 1)) as u32;
                entry >>= self.limb_bits;
            }
        }
    }

    #[inline(always)]
    fn pack_b(self, entries: &[u64], packed: &mut [u32]) {
        for (col, mut entry) in entries.iter().copied().enumerate() {
            for (limb, step) in packed.chunks_exact_mut(S::LANES).enumerate() {
                if limb > 0 {
                    entry = self.modulus.reduce_double(u128::from(entry) << self.limb_bits);
                }
                step[2 * col] = (entry & ((1 << self.half_bits) - 1)) as u32;
                step[2 * col + 1] = (entry >> self.half_bits) as u32;
            }
        }
    }

    #[inline(always)]
    fn tile<const ROWS: usize>(self, a: &PackedRows<ROWS>, b: &[u32], mut c: BlockMut<u64>) {
        let s = self.simd;
        let mut sums = [s.mul_wide(s.splat(0), s.splat(0)); ROWS];
        for (step, b) in (0..STEPS).zip(b.chunks_exact(S::LANES)) {
            for (sum, a) in sums.iter_mut().zip(a) {
                *sum = s.add_wide(*sum, s.mul_wide(s.splat(a[step]), s.load(b)));
            }
        }
        for (row, &sum) in sums.iter().enumerate() {
            let (high, low) = (s.high(sum), s.low(sum));
            let lane = |lane: usize| u128::from(S::lanes(&high)[lane]) << 32 | u128::from(S::lanes(&low)[lane]);
            for (col, c) in c.row(row)[..Self::TILE_COLS].iter_mut().enumerate() {
                // Below 2^(64 + half_bits + 1), so within what one reduction takes.
                let total = lane(2 * col) + (lane(2 * col + 1) << (self.half_bits % 64));
                *c = self.modulus.sub(*c, self.modulus.reduce_double(total));
            }
        }
    }

    #[inline(always)]
    fn sub_multiple(self, target: &mut [u64], source: &[u64], factor: u64) {
        for (target, &source) in target.iter_mut().zip(source) {
            *target = self.modulus.sub(*target, self.modulus.mul(source, factor));
        }
    }

    #[inline(always)]
    fn scale(self, target: &mut [u64], factor: u64) {
        for target in target {
            *target = self.modulus.mul(*target, factor);
        }
    }
}
