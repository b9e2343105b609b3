//! Checks part of a product at several random points of the ring itself, one in each lane of a vector.
//!
//! A polynomial of n terms that is not 0 vanishes at a random point with probability below n / p, where p is the least
//! prime of the modulus. So this serves where p is well above n, and is then far quicker than an extension.
//!
//! With u(j) = s u(j - 1) + b(j), the sum of a(i) u(n - 1 - i) is that of s^(n - 1 - k) times the coefficient k of a b,
//! over all k below n. So the first n terms of a product are evaluated, in reverse order, in one pass.

use super::SECURITY_BITS;
use super::remainders::Remainders;
use crate::arith::{Modulus, auto_vectorized, factorize};
use rayon::prelude::*;

const POINTS: usize = 8;
const LONGEST_BLOCK: usize = 2048;

/// A residue for each point.
pub type AtPoints = [u32; POINTS];

pub struct Points {
    ring: Remainders,
    points: AtPoints,
    block_len: usize,
    /// For each point, its powers from `block_len` down to 0.
    powers: Vec<u32>,
}

impl Points {
    /// For products of `len` terms. `None` unless the modulus is narrow, and its primes are large enough.
    pub fn new(modulus: Modulus, len: usize, random: &mut fastrand::Rng) -> Option<Self> {
        let least_prime = factorize(modulus).first()?.prime;
        if !modulus.is_narrow() || POINTS as f64 * (least_prime as f64 / len as f64).log2() < SECURITY_BITS {
            return None;
        }
        let ring = Remainders::by(modulus.get());
        let points: AtPoints = std::array::from_fn(|_| random.u64(..ring.modulus) as u32);
        let block_len = len.isqrt().clamp(16, LONGEST_BLOCK);
        let mut powers = vec![1; POINTS * (block_len + 1)];
        for place in (0..block_len).rev() {
            for (row, &point) in powers.chunks_mut(block_len + 1).zip(&points) {
                row[place] = ring.mul(row[place + 1].into(), point.into()) as u32;
            }
        }
        Some(Self { ring, points, block_len, powers })
    }

    /// Goes on with Horner's rule from `so_far`, through at most a block of coefficients and then so many zeros.
    fn after(&self, so_far: AtPoints, block: &[u32], zeros: usize) -> AtPoints {
        std::array::from_fn(|lane| {
            let row = &self.powers[lane * (self.block_len + 1)..][..=self.block_len];
            let powers = &row[self.block_len - block.len() - zeros..];
            self.ring.mul_add(so_far[lane].into(), powers[0].into(), self.ring.dot(block, &powers[1..])) as u32
        })
    }

    /// The values of Horner's rule before each block of the first `len` coefficients, and after the last.
    fn horner(&self, start: AtPoints, coefficients: &[u32], len: usize) -> Vec<AtPoints> {
        let block = |index: usize| {
            let places = index * self.block_len..len.min((index + 1) * self.block_len);
            let given = &coefficients[places.start.min(coefficients.len())..places.end.min(coefficients.len())];
            (self.after([0; POINTS], given, places.len() - given.len()), places.len())
        };
        let blocks: Vec<_> = (0..len.div_ceil(self.block_len)).into_par_iter().with_min_len(64).map(block).collect();
        let mut values = vec![start];
        for (own, block_len) in blocks {
            values.push(self.add(self.after(values[values.len() - 1], &[], block_len), own));
        }
        values
    }

    fn add(&self, a: AtPoints, b: AtPoints) -> AtPoints {
        std::array::from_fn(|lane| self.ring.add_residues(a[lane].into(), b[lane].into()) as u32)
    }

    /// Goes on from the value of some terms through `len` more, of which those that are missing are 0.
    pub fn continued(&self, start: AtPoints, coefficients: &[u32], len: usize) -> AtPoints {
        *self.horner(start, coefficients, len).last().expect("it holds the start")
    }

    /// The value of the first `len` terms of a b.
    pub fn of_product(&self, a: &[u32], b: &[u32], len: usize) -> AtPoints {
        let starts = self.horner([0; POINTS], b, len);
        let block = |(index, &start): (usize, &AtPoints)| {
            let places = index * self.block_len..len.min((index + 1) * self.block_len);
            let is_beyond_a = len - places.end >= a.len();
            let term = |words: &[u32], place: usize| words.get(place).copied().unwrap_or(0);
            let pairs = places.map(|j| [term(a, len - 1 - j), term(b, j)]);
            if is_beyond_a { [0; POINTS] } else { self.weighted_sum(start, pairs) }
        };
        let blocks = starts[..starts.len() - 1].par_iter().enumerate().with_min_len(16);
        blocks.map(block).reduce(|| [0; POINTS], |x, y| self.add(x, y))
    }

    /// For each pair, takes u to s u + b, and adds a u to the sum.
    fn weighted_sum(&self, mut u: AtPoints, pairs: impl Iterator<Item = [u32; 2]>) -> AtPoints {
        let m = self.ring.modulus as u32;
        let points = self.points;
        let quotients = points.map(|point| ((u64::from(point) << 32) / self.ring.modulus) as u32);
        let mut wrapped = [0u64; POINTS];
        let mut highs = [0u64; POINTS];
        auto_vectorized(
            #[inline(always)]
            || {
                for [a, b] in pairs {
                    for lane in 0..POINTS {
                        // The estimate is short by at most 1, for any word u. So u stays below 2m, which fits.
                        let estimate = ((u64::from(u[lane]) * u64::from(quotients[lane])) >> 32) as u32;
                        let lazy = u[lane].wrapping_mul(points[lane]).wrapping_sub(estimate.wrapping_mul(m));
                        u[lane] = lazy.min(lazy.wrapping_sub(m)).wrapping_add(b);
                        let product = u64::from(a).wrapping_mul(u[lane].into());
                        wrapped[lane] = wrapped[lane].wrapping_add(product);
                        highs[lane] = highs[lane].wrapping_add(product >> 32);
                    }
                }
            },
        );
        std::array::from_fn(|lane| {
            self.ring.of_halves(wrapped[lane].wrapping_sub(highs[lane] << 32), highs[lane]) as u32
        })
    }
}
