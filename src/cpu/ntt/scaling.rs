//! The factorials and powers that turn a shift into a product.

use crate::arith::simd::{MAX_LANES, Simd, vectorized};
use crate::arith::{Buffer, Modulus, Word};
use crate::cpu::narrow::{Montgomery, Narrow};

/// Elementwise arithmetic against tables, whose entries carry a constant factor, the `unit`.
pub trait Scaling: Copy + Send + Sync {
    type Word: Word;

    fn modulus(self) -> Modulus;
    fn unit(self) -> u64;
    /// Multiplies by a table's entries.
    fn multiply(self, values: &mut [Self::Word], table: &[Self::Word]);
    /// Writes first, first * ratio, ..
    fn geometric(self, values: &mut [Self::Word], first: u64, ratio: u64);

    /// The table of i!.
    fn factorials(self, len: usize) -> Buffer<Self::Word> {
        let mut table = Buffer::scratch(len);
        extend_factorials(self, &mut table, 0);
        table
    }

    /// The table of (len - 1)! / i!: inverse factorials, but for a common factor.
    fn cofactorials(self, len: usize) -> Buffer<Self::Word> {
        let mut table = Buffer::scratch(len);
        last_cofactorials(self, &mut table, 0);
        table
    }
}

fn extend_factorials<A: Scaling>(scaling: A, table: &mut [A::Word], from: usize) {
    for i in from..table.len() {
        let value = if i == 0 { scaling.unit() } else { scaling.modulus().mul(table[i - 1].into(), i as u64) };
        table[i] = Word::truncate(value);
    }
}

fn last_cofactorials<A: Scaling>(scaling: A, table: &mut [A::Word], from: usize) {
    let mut value = scaling.unit();
    for i in (from..table.len()).rev() {
        table[i] = Word::truncate(value);
        value = scaling.modulus().mul(value, i as u64);
    }
}

/// Wide moduli, one word at a time.
impl Scaling for Modulus {
    type Word = u64;

    fn modulus(self) -> Modulus {
        self
    }

    fn unit(self) -> u64 {
        1
    }

    fn multiply(self, values: &mut [u64], table: &[u64]) {
        values.iter_mut().zip(table).for_each(|(value, &entry)| *value = self.mul(*value, entry));
    }

    fn geometric(self, values: &mut [u64], mut first: u64, ratio: u64) {
        for value in values {
            *value = first;
            first = self.mul(first, ratio);
        }
    }
}

/// Odd narrow moduli, with tables in Montgomery's form.
#[derive(Clone, Copy)]
pub struct Vectorized<S> {
    montgomery: Montgomery<S>,
    modulus: Modulus,
}

impl<S: Simd> Vectorized<S> {
    pub fn new(simd: S, modulus: Modulus) -> Self {
        Self { montgomery: Montgomery::new(Narrow::new(simd, modulus)), modulus }
    }

    /// Tables shorter than this do not repay setting up the differences.
    const SHORTEST: usize = 2 * S::LANES * S::LANES * S::LANES;

    /// Fills each of `vectors` after the first with the one before times (i + 1) .. (i + LANES).
    ///
    /// In lane 0, i starts at `start` and moves by `step`. That polynomial in i advances by finite differences,
    /// so a vector costs one multiplication.
    #[inline(always)]
    fn run_products<'a>(self, mut vectors: impl Iterator<Item = &'a mut [u32]>, start: usize, step: isize) {
        let modulus = self.modulus;
        let ring = self.montgomery.ring;
        let s = ring.simd;
        let mut differences = [s.splat(0); MAX_LANES + 1];
        for (time, vector) in differences[..=S::LANES].iter_mut().enumerate() {
            for (lane, value) in S::lanes_mut(vector).iter_mut().enumerate() {
                let i = (start + lane).strict_add_signed(time as isize * step) as u64;
                *value = modulus.product((i + 1..=i + S::LANES as u64).chain([self.unit()])) as u32;
            }
        }
        for order in 1..=S::LANES {
            for index in (order..=S::LANES).rev() {
                differences[index] = ring.sub(differences[index], differences[index - 1]);
            }
        }
        let mut product = s.load(vectors.next().expect("the first vector is given"));
        for vector in vectors {
            product = self.montgomery.mul(product, differences[0]);
            s.store(product, vector);
            for order in 0..S::LANES {
                differences[order] = ring.add(differences[order], differences[order + 1]);
            }
        }
    }
}

impl<S: Simd> Scaling for Vectorized<S> {
    type Word = u32;

    fn modulus(self) -> Modulus {
        self.modulus
    }

    fn unit(self) -> u64 {
        self.modulus.reduce(1 << 32)
    }

    fn multiply(self, values: &mut [u32], table: &[u32]) {
        let s = self.montgomery.ring.simd;
        vectorized!(s, {
            for (values, entries) in values.chunks_mut(S::LANES).zip(table.chunks(S::LANES)) {
                s.store_clipped(self.montgomery.mul(s.load_padded(values), s.load_padded(entries)), values);
            }
        })
    }

    fn geometric(self, values: &mut [u32], mut first: u64, ratio: u64) {
        // Several vectors apart, so that the multiplications overlap.
        let ring = self.montgomery.ring;
        let s = ring.simd;
        let distance = 4 * S::LANES;
        for value in values.iter_mut().take(distance) {
            *value = first as u32;
            first = self.modulus.mul(first, ratio);
        }
        let leap = ring.factor(self.modulus.pow(ratio, distance as u64));
        vectorized!(s, {
            for index in (distance..values.len()).step_by(S::LANES) {
                s.store_clipped(ring.mul(s.load(&values[index - distance..]), leap), &mut values[index..]);
            }
        })
    }

    fn factorials(self, len: usize) -> Buffer<u32> {
        let mut table = Buffer::scratch(len);
        let whole = if len < Self::SHORTEST { 0 } else { len / S::LANES * S::LANES };
        if whole > 0 {
            extend_factorials(self, &mut table[..S::LANES], 0);
            let vectors = table.chunks_exact_mut(S::LANES);
            vectorized!(self.montgomery.ring.simd, self.run_products(vectors, 0, S::LANES as isize));
        }
        extend_factorials(self, &mut table, whole);
        table
    }

    fn cofactorials(self, len: usize) -> Buffer<u32> {
        let mut table = Buffer::scratch(len);
        let last_vector = if len < Self::SHORTEST { 0 } else { (len / S::LANES - 1) * S::LANES };
        last_cofactorials(self, &mut table, last_vector);
        if last_vector > 0 {
            let vectors = table.chunks_exact_mut(S::LANES).rev();
            let step = -(S::LANES as isize);
            vectorized!(self.montgomery.ring.simd, self.run_products(vectors, last_vector - S::LANES, step));
        }
        table
    }
}
