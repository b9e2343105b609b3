//! Certifies tiny determinants modulo a prime by computing them again, without any division.
//!
//! Each step multiplies the rows below by the pivot before it clears them. So the claim is right if, times all those
//! factors, it is the product of the pivots; or if one of these is 0, and so is the claim.

use super::every;
use super::remainders::Remainders;
use crate::arith::simd::{MAX_LANES, Simd, vectorized, with_simd};
use crate::arith::{Level, Word, prefetch};
use crate::kernel::{Determinants, Lu};

const MAX_ENTRIES: usize = Lu::RECOMPUTED_ORDER.pow(2);

pub fn agree<W: Word>(request: &Lu, entries: &[W], found: &Determinants) -> bool {
    let n = request.rows;
    let field = Remainders::by(request.ring.modulus.get());
    let claims: &[W] = found.values.words();
    if !field.contains(claims) {
        return false;
    }
    if size_of::<W>() == size_of::<u32>() && field.modulus > 2 && claims.len() > 2 {
        let [entries, claims] = [entries, claims].map(bytemuck::cast_slice);
        return with_simd!(Level::best(), simd => Montgomery::new(simd, field.modulus as u32).all_agree(n, entries, claims));
    }
    every(claims.len(), n * n * n, |index| {
        let mut matrix = [0; MAX_ENTRIES];
        matrix.iter_mut().zip(&entries[index * n * n..][..n * n]).for_each(|(own, &entry)| *own = entry.into());
        residual(&field, n, &mut matrix, claims[index].into()) == 0
    })
}

/// Residues, one or many side by side, with products that are all divided by one unit R.
trait Lanes {
    type Residues: Copy;

    fn splat(&self, residue: u64) -> Self::Residues;
    /// R.
    fn radix(&self) -> u64;
    /// The modulus less each.
    fn negate(&self, a: Self::Residues) -> Self::Residues;
    /// (a b + c d) / R, for factors up to the modulus.
    fn two_products(&self, factors: [Self::Residues; 4]) -> Self::Residues;
    fn has_zero(&self, a: Self::Residues) -> bool;
    /// In each lane, the first choice if the test is 0, and else the second.
    fn select(&self, test: Self::Residues, choices: [Self::Residues; 2]) -> Self::Residues;
}

/// It is 0 in each lane whose claim is right. Entries stand for themselves over R.
#[inline(always)]
fn residual<L: Lanes>(field: &L, n: usize, matrix: &mut [L::Residues], claim: L::Residues) -> L::Residues {
    let zero = field.splat(0);
    let one = field.splat(1);
    let mut expected = claim;
    let mut pivots = field.splat(field.radix());
    for step in 0..n {
        let (top, below) = matrix[step * n..n * n].split_at_mut(n);
        for row in below.chunks_exact_mut(n) {
            let pivot = top[step];
            if !field.has_zero(pivot) {
                break;
            }
            for (upper, lower) in top.iter_mut().zip(row).skip(step) {
                (*upper, *lower) = (field.select(pivot, [*lower, *upper]), field.select(pivot, [*upper, *lower]));
            }
            expected = field.select(pivot, [field.negate(expected), expected]);
        }
        let pivot = top[step];
        for row in below.chunks_exact_mut(n) {
            let negated = field.negate(row[step]);
            for (entry, &upper) in row[step + 1..].iter_mut().zip(&top[step + 1..]) {
                *entry = field.two_products([*entry, pivot, negated, upper]);
            }
        }
        // The top row has been multiplied by all the pivots above it. The claim also takes its n - 1 divisions by R.
        if step > 0 {
            expected = field.two_products([expected, field.two_products([pivots, one, zero, zero]), zero, zero]);
        }
        pivots = field.two_products([pivots, pivot, zero, zero]);
    }
    field.select(pivots, [claim, field.two_products([expected, one, field.negate(pivots), one])])
}

impl Lanes for Remainders {
    type Residues = u64;

    fn splat(&self, residue: u64) -> u64 {
        residue
    }

    fn radix(&self) -> u64 {
        1
    }

    fn negate(&self, a: u64) -> u64 {
        self.modulus - a
    }

    #[inline]
    fn two_products(&self, [a, b, c, d]: [u64; 4]) -> u64 {
        if self.modulus <= 1 << 31 { (a * b + c * d) % self.modulus } else { self.mul_add(a, b, self.mul(c, d)) }
    }

    fn has_zero(&self, a: u64) -> bool {
        a == 0
    }

    fn select(&self, test: u64, [if_zero, otherwise]: [u64; 2]) -> u64 {
        if test == 0 { if_zero } else { otherwise }
    }
}

/// For an odd modulus below 2^31, with R = 2^32. Unlike a remainder, this has vector instructions.
#[derive(Clone, Copy)]
struct Montgomery<S> {
    simd: S,
    modulus: u32,
    /// Times the modulus, it is -1 modulo R.
    negated_inverse: u32,
}

impl<S: Simd> Montgomery<S> {
    fn new(simd: S, modulus: u32) -> Self {
        // Each step of Newton's iteration doubles the right bits.
        let improve = |x: u32, _| x.wrapping_mul(x.wrapping_mul(modulus).wrapping_add(2));
        Self { simd, modulus, negated_inverse: (0..5).fold(1, improve) }
    }

    fn all_agree(self, n: usize, entries: &[u32], claims: &[u32]) -> bool {
        /// So many vectors' worth share their working memory.
        const SETS: usize = 16;
        let size = n * n;
        let s = self.simd;
        every(claims.len().div_ceil(SETS * S::LANES), SETS * S::LANES * size, |task| {
            vectorized!(s, {
                let mut matrix = [s.splat(0); MAX_ENTRIES];
                let mut differences = s.splat(0);
                for first in (task * SETS * S::LANES..claims.len()).step_by(S::LANES).take(SETS) {
                    // Lanes past the last matrix have zeros, and claim 0.
                    let entries = &entries[first * size..];
                    for (start, cells) in (0..size).step_by(S::LANES).zip(matrix.chunks_exact_mut(S::LANES)) {
                        prefetch(entries, (2 * size + start) * S::LANES, S::LANES * S::LANES);
                        let mut square = [s.splat(0); MAX_LANES];
                        for (lane, vector) in square[..S::LANES].iter_mut().enumerate() {
                            *vector = s.load_padded(entries.get(lane * size + start..).unwrap_or_default());
                        }
                        cells.copy_from_slice(&s.transpose(square)[..S::LANES]);
                    }
                    let residuals = residual(&self, n, &mut matrix, s.load_padded(&claims[first..]));
                    differences = s.add(differences, s.min(residuals, s.splat(1)));
                }
                S::lanes(&differences).iter().all(|&count| count == 0)
            })
        })
    }
}

impl<S: Simd> Lanes for Montgomery<S> {
    type Residues = S::Vector;

    #[inline(always)]
    fn splat(&self, residue: u64) -> S::Vector {
        self.simd.splat(residue as u32)
    }

    #[inline(always)]
    fn radix(&self) -> u64 {
        (self.modulus.wrapping_neg() % self.modulus).into()
    }

    #[inline(always)]
    fn negate(&self, a: S::Vector) -> S::Vector {
        self.simd.sub(self.simd.splat(self.modulus), a)
    }

    /// Both the sum and the multiple of m that is added to it are below 2^32 m, so the quotient is below 2m.
    #[inline(always)]
    fn two_products(&self, [a, b, c, d]: [S::Vector; 4]) -> S::Vector {
        let s = self.simd;
        let modulus = s.splat(self.modulus);
        let sum = s.add_wide(s.mul_wide(a, b), s.mul_wide(c, d));
        let multiple = s.mul_wide(s.mul_low(s.low(sum), s.splat(self.negated_inverse)), modulus);
        let quotient = s.high(s.add_wide(sum, multiple));
        s.min(quotient, s.sub(quotient, modulus))
    }

    #[inline(always)]
    fn has_zero(&self, a: S::Vector) -> bool {
        S::lanes(&a).iter().fold(false, |has_zero, &lane| has_zero | (lane == 0))
    }

    #[inline(always)]
    fn select(&self, test: S::Vector, [if_zero, otherwise]: [S::Vector; 2]) -> S::Vector {
        let s = self.simd;
        s.xor(if_zero, s.mul_low(s.xor(if_zero, otherwise), s.min(test, s.splat(1))))
    }
}
