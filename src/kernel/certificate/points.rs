//! Checks part of a product at several random points of the ring itself, one in each lane of a vector.
//!
//! A polynomial of n terms that is not 0 vanishes at a random point with probability below n / p, where p is the least
//! prime of the modulus. So this serves where p is well above n, and is then far quicker than an extension.
//!
//! With u(j) = s u(j - 1) + b(j), the sum of a(i) u(n - 1 - i) is that of s^(n - 1 - k) times the coefficient k of a b,
//! over all k below n. So the first n terms of a product are evaluated, in reverse order, in one pass.

use super::SECURITY_BITS;
use super::remainders::Remainders;
use crate::arith::simd::{Level, Simd, vectorized, with_simd};
use crate::arith::{Modulus, factorize};
use bytemuck::Zeroable;
use rayon::prelude::*;

/// No level has fewer lanes.
const POINTS: usize = 8;
/// So many blocks advance together, since each step waits for the one before.
const CHAINS: usize = 4;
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
        let block_len = (4 * len.isqrt()).min(len.div_ceil(CHAINS)).clamp(1, LONGEST_BLOCK);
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
        let group = |(index, starts): (usize, &[AtPoints])| {
            let first = index * CHAINS * self.block_len;
            let places = first..len.min(first + CHAINS * self.block_len);
            if len - places.end >= a.len() {
                return [0; POINTS];
            }
            // Terms that are missing are 0, which fills the last group too.
            let mut terms = vec![0; 2 * CHAINS * self.block_len];
            let (of_a, of_b) = terms.split_at_mut(CHAINS * self.block_len);
            let given_a = &a[len - places.end..a.len().min(len - first)];
            of_a[..places.len()].iter_mut().rev().zip(given_a).for_each(|(term, &given)| *term = given);
            let given_b = &b[first.min(b.len())..places.end.min(b.len())];
            of_b[..given_b.len()].copy_from_slice(given_b);
            with_simd!(Level::best(), simd => vectorized!(simd, self.weighted_sum(simd, starts, of_a, of_b)))
        };
        let groups = starts[..starts.len() - 1].par_chunks(CHAINS).enumerate().with_min_len(4);
        groups.map(group).reduce(|| [0; POINTS], |x, y| self.add(x, y))
    }

    /// For each place of some blocks, takes u to s u + b, and adds a u to the sum.
    #[inline(always)]
    fn weighted_sum<S: Simd>(&self, s: S, starts: &[AtPoints], a: &[u32], b: &[u32]) -> AtPoints {
        let m = s.splat(self.ring.modulus as u32);
        let points = s.load_padded(&self.points);
        let quotients = s.load_padded(&self.points.map(|point| ((u64::from(point) << 32) / self.ring.modulus) as u32));
        let mut chains = [s.splat(0); CHAINS];
        for (u, start) in chains.iter_mut().zip(starts) {
            *u = s.load_padded(start);
        }
        // By the halves of a. Their products have 48 bits, and a group has far fewer than 2^16.
        let mut sums = [S::Wide::zeroed(); 2];
        for offset in 0..self.block_len {
            for (chain, u) in chains.iter_mut().enumerate() {
                let place = chain * self.block_len + offset;
                // Shoup's estimate is short by at most 1, for any word. So u stays below 2m, which fits.
                let lazy = s.sub(s.mul_low(*u, points), s.mul_low(s.high(s.mul_wide(*u, quotients)), m));
                *u = s.add(s.min(lazy, s.sub(lazy, m)), s.splat(b[place]));
                sums[0] = s.add_wide(sums[0], s.mul_wide(*u, s.splat(a[place] & 0xffff)));
                sums[1] = s.add_wide(sums[1], s.mul_wide(*u, s.splat(a[place] >> 16)));
            }
        }
        std::array::from_fn(|lane| {
            self.ring.mul_add(S::wide_lane(&sums[1], lane), 1 << 16, S::wide_lane(&sums[0], lane)) as u32
        })
    }
}
