//! Random row vectors times matrices, all in one pass over each matrix.
//!
//! Sums run down the columns, so the loops vectorise and nothing is reduced before the end. Modulo 2, each bit of a word
//! belongs to a vector of its own.

use super::remainders::Remainders;
use super::{TASK_ENTRIES, rounds};
use crate::arith::simd::{MAX_LANES, Simd, vectorized, with_simd};
use crate::arith::{Level, Word, auto_vectorized, prefetch};
use rayon::prelude::*;
use std::ops::Range;

/// The sum of so many products of narrow residues fits in a word.
const LAZY_ROWS: usize = 4;
/// All vectors go through so many rows of narrow residues before the next.
const TILE_ROWS: usize = 16;
/// The columns of a task. Their sums for all vectors stay in the second-level cache.
const TASK_COLS: usize = 512;
/// Up to this size, the next matrix of a stack is fetched while one is read.
const SMALL_ENTRIES: usize = 1 << 14;
/// Vectors are taken a few at a time if together they would have more entries.
const MOST_ENTRIES: usize = 1 << 17;

/// Part of a matrix, which counts as 0 elsewhere.
#[derive(Clone, Copy)]
pub struct Rows<'a, W> {
    pub words: &'a [W],
    pub stride: usize,
    pub cols: usize,
    pub part: Part,
    /// Modulo 2: each word holds 32 entries.
    pub is_packed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    /// Below the diagonal, with ones on it.
    UnitLower,
    Upper,
}

impl<'a, W: Word> Rows<'a, W> {
    pub fn whole(words: &'a [W], cols: usize) -> Self {
        Self { words, stride: cols, cols, part: Part::Whole, is_packed: false }
    }

    /// The columns within `cols` that count in a row. Neither end ever falls from one row to the next.
    #[inline(always)]
    fn span(&self, row: usize, cols: &Range<usize>) -> Range<usize> {
        let diagonal = row.clamp(cols.start, cols.end);
        match self.part {
            Part::Whole => cols.clone(),
            Part::UnitLower => cols.start..diagonal,
            Part::Upper => diagonal..cols.end,
        }
    }

    /// A vector of each of these rows from a column on, with 0 for whatever does not count, and for missing rows. Past the
    /// end of a row there may be anything.
    #[inline(always)]
    fn tile<S: Simd>(&self, s: S, rows: Range<usize>, first_col: usize) -> [S::Vector; TILE_ROWS] {
        /// Any part of this is a mask that changes from 0 to 1 at some lane.
        const STEP: [[u32; MAX_LANES]; 2] = [[0; MAX_LANES], [1; MAX_LANES]];
        let words: &[u32] = bytemuck::cast_slice(&self.words[rows.start * self.stride + first_col..]);
        let mut tile = [s.splat(0); TILE_ROWS];
        if rows.len() == TILE_ROWS && words.len() >= (TILE_ROWS - 1) * self.stride + S::LANES {
            let ahead = if self.words.len() <= SMALL_ENTRIES { self.words.len() } else { 2 * TILE_ROWS * self.stride };
            // Nearly all tiles are whole, and this loop has a fixed length.
            for (row, vector) in tile.iter_mut().enumerate() {
                prefetch(words, row * self.stride + ahead, 1);
                *vector = s.load(&words[row * self.stride..]);
            }
        } else {
            for (row, vector) in tile[..rows.len()].iter_mut().enumerate() {
                *vector = s.load_padded(&words[row * self.stride..]);
            }
        }
        if self.part != Part::Whole && first_col < rows.end && rows.start < first_col + S::LANES {
            for (vector, row) in tile.iter_mut().zip(rows.start..) {
                let lanes_below = row.saturating_sub(first_col).min(S::LANES);
                let upper = s.mul_low(*vector, s.load(&STEP.as_flattened()[MAX_LANES - lanes_below..]));
                *vector = if self.part == Part::Upper { upper } else { s.sub(*vector, upper) };
            }
        }
        tile
    }
}

/// Some vectors of one length. For each index it has an entry of each.
#[derive(PartialEq)]
pub struct Vectors {
    ring: Remainders,
    count: usize,
    entries: Vec<u64>,
}

impl Vectors {
    /// Whether `holds` for enough random vectors of this length. Those that it makes from them have up to `longest`.
    pub fn all_hold(
        ring: Remainders,
        least_prime: u64,
        [len, longest]: [usize; 2],
        random: &mut fastrand::Rng,
        holds: impl Fn(&Self) -> bool,
    ) -> bool {
        let needed = if ring.modulus == 2 { 1 } else { rounds(least_prime) };
        let count = (MOST_ENTRIES / longest).clamp(1, needed);
        (0..needed.div_ceil(count)).all(|_| {
            let draw = |_| if ring.modulus == 2 { random.u64(..) } else { random.u64(..ring.modulus) };
            holds(&Self { ring, count, entries: (0..len * count).map(draw).collect() })
        })
    }

    /// With the entry at each index moved to that one of `places`.
    pub fn scattered(&self, places: &[usize]) -> Self {
        let mut entries = vec![0; self.entries.len()];
        for (own, &place) in self.entries.chunks(self.count).zip(places) {
            entries[place * self.count..][..self.count].iter_mut().zip(own).for_each(|(entry, &own)| *entry = own);
        }
        Self { entries, ..*self }
    }

    /// The matrix has a row for each index, and its words are residues.
    pub fn times<W: Word>(&self, matrix: Rows<W>) -> Self {
        let mut entries = vec![0; matrix.cols * self.count];
        let fill = |(task, entries): (usize, &mut [u64])| {
            let cols = task * TASK_COLS..task * TASK_COLS + entries.len() / self.count;
            match (self.ring.modulus, size_of::<W>()) {
                (2, _) => auto_vectorized(
                    #[inline(always)]
                    || self.sum_bits(matrix, cols, entries),
                ),
                (_, ..=4) => with_simd!(Level::best(), s => vectorized!(s, self.sum_narrow(s, matrix, cols, entries))),
                _ => self.sum_wide(matrix, cols, entries),
            }
        };
        if matrix.cols <= TASK_COLS || matrix.words.len() <= TASK_ENTRIES {
            entries.chunks_mut(TASK_COLS * self.count).enumerate().for_each(fill);
        } else {
            entries.par_chunks_mut(TASK_COLS * self.count).enumerate().for_each(fill);
        }
        if matrix.part == Part::UnitLower {
            for (entry, &own) in entries.iter_mut().zip(&self.entries) {
                *entry = if self.ring.modulus == 2 { *entry ^ own } else { self.ring.add_residues(*entry, own) };
            }
        }
        Self { entries, ..*self }
    }

    #[inline(always)]
    fn sum_bits<W: Word>(&self, matrix: Rows<W>, cols: Range<usize>, sums: &mut [u64]) {
        for (row, &bits) in self.entries.iter().enumerate() {
            let span = matrix.span(row, &cols);
            if matrix.is_packed {
                add_packed(&matrix.words[row * matrix.stride..], span, bits, cols.start, sums);
                continue;
            }
            for (sum, &word) in
                sums[span.start - cols.start..].iter_mut().zip(&matrix.words[row * matrix.stride..][span])
            {
                *sum ^= bits & word.into().wrapping_neg();
            }
        }
    }

    /// A sum is kept modulo 2^64, beside the sum of its terms' high halves. There are fewer than 2^31 rows.
    #[inline(always)]
    fn sum_narrow<S: Simd, W: Word>(&self, s: S, matrix: Rows<W>, cols: Range<usize>, found: &mut [u64]) {
        let zero = s.mul_wide(s.splat(0), s.splat(0));
        let mut sums = vec![[zero; 2]; cols.len().div_ceil(S::LANES) * self.count];
        let mut weights = vec![[0u32; TILE_ROWS]; self.count];
        for (first_row, entries) in (0..).step_by(TILE_ROWS).zip(self.entries.chunks(TILE_ROWS * self.count)) {
            let rows = first_row..first_row + entries.len() / self.count;
            for (row, entries) in entries.chunks_exact(self.count).enumerate() {
                weights.iter_mut().zip(entries).for_each(|(weights, &entry)| weights[row] = entry as u32);
            }
            let used = matrix.span(rows.start, &cols).start..matrix.span(rows.end - 1, &cols).end;
            for (first_col, sums) in cols.clone().step_by(S::LANES).zip(sums.chunks_exact_mut(self.count)) {
                if first_col + S::LANES > used.start && first_col < used.end {
                    let tile = matrix.tile(s, rows.clone(), first_col);
                    for (sums, weights) in sums.iter_mut().zip(&weights) {
                        *sums = add_tile(s, *sums, &tile, weights);
                    }
                }
            }
        }
        let place_values = PlaceValues::modulo(self.ring.modulus);
        for (sums, found) in sums.chunks_exact(self.count).zip(found.chunks_mut(S::LANES * self.count)) {
            for (vector, &sums) in sums.iter().enumerate() {
                let residues = place_values.reduce(s, sums);
                for (found, &residue) in found.chunks_exact_mut(self.count).zip(S::lanes(&residues)) {
                    found[vector] = residue.into();
                }
            }
        }
    }

    fn sum_wide<W: Word>(&self, matrix: Rows<W>, cols: Range<usize>, found: &mut [u64]) {
        for vector in 0..self.count {
            let mut sums = vec![(0u128, 0u64); cols.len()];
            for (row, &weight) in self.entries.iter().skip(vector).step_by(self.count).enumerate() {
                let span = matrix.span(row, &cols);
                for ((sum, carries), &word) in
                    sums[span.start - cols.start..].iter_mut().zip(&matrix.words[row * matrix.stride..][span])
                {
                    let has_carry;
                    (*sum, has_carry) = sum.overflowing_add(u128::from(word.into()) * u128::from(weight));
                    *carries += u64::from(has_carry);
                }
            }
            for (col, (sum, carries)) in sums.into_iter().enumerate() {
                found[col * self.count + vector] = self.ring.with_carries(sum, carries);
            }
        }
    }
}

#[inline(always)]
fn add_tile<S: Simd>(
    s: S,
    [mut wrapped, mut highs]: [S::Wide; 2],
    tile: &[S::Vector; TILE_ROWS],
    weights: &[u32; TILE_ROWS],
) -> [S::Wide; 2] {
    for first in (0..TILE_ROWS).step_by(LAZY_ROWS) {
        let mut terms = s.mul_wide(tile[first], s.splat(weights[first]));
        for row in first + 1..first + LAZY_ROWS {
            terms = s.add_wide(terms, s.mul_wide(tile[row], s.splat(weights[row])));
        }
        wrapped = s.add_wide(wrapped, terms);
        highs = s.add_wide(highs, s.mul_wide(s.high(terms), s.splat(1)));
    }
    [wrapped, highs]
}

/// 1, 2^32 and 2^64 modulo a narrow m, each beside 2^32 times its ratio to m.
struct PlaceValues {
    modulus: u32,
    values: [[u32; 2]; 3],
}

impl PlaceValues {
    fn modulo(modulus: u64) -> Self {
        let mut next = 1 % modulus;
        let values = std::array::from_fn(|_| {
            let value = next;
            next = (value << 32) % modulus;
            [value as u32, ((value << 32) / modulus) as u32]
        });
        Self { modulus: modulus as u32, values }
    }

    /// The residues of the sums that [`add_tile`] keeps.
    #[inline(always)]
    fn reduce<S: Simd>(&self, s: S, [wrapped, highs]: [S::Wide; 2]) -> S::Vector {
        // The terms' low halves add less than 2^32 to `highs`. So they carry if the middle word is below its low word.
        let middle = s.high(wrapped);
        let carry = s.min(s.sub(s.low(highs), s.min(middle, s.low(highs))), s.splat(1));
        let words = [s.low(wrapped), middle, s.add(s.high(highs), carry)];
        let modulus = s.splat(self.modulus);
        let mut sum = s.splat(0);
        for (word, [value, ratio]) in words.into_iter().zip(self.values) {
            // The quotient is short by at most 1, and twice the modulus fits.
            let quotient = s.high(s.mul_wide(word, s.splat(ratio)));
            let rest = s.sub(s.mul_low(word, s.splat(value)), s.mul_low(quotient, modulus));
            sum = s.add(sum, s.min(rest, s.sub(rest, modulus)));
            sum = s.min(sum, s.sub(sum, modulus));
        }
        sum
    }
}

/// Adds `bits` to the sum of each column of the span in which a packed row has 1. The sums start at a whole word.
#[inline(always)]
fn add_packed<W: Word>(row: &[W], span: Range<usize>, bits: u64, first_col: usize, sums: &mut [u64]) {
    for ((first, sums), &word) in (first_col..).step_by(32).zip(sums.chunks_mut(32)).zip(&row[first_col / 32..]) {
        let below = |col: usize| (1u64 << col.saturating_sub(first).min(32)) - 1;
        let word = word.into() & below(span.end) & !below(span.start);
        if word != 0 {
            for (bit, sum) in sums.iter_mut().enumerate() {
                *sum ^= bits & (word >> bit & 1).wrapping_neg();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Random residues would hardly ever carry.
    fn reduces_extreme_sums<S: Simd>(s: S) {
        const WORDS: [u32; 7] = [0, 1, 2, 3, 1 << 31, u32::MAX - 1, u32::MAX];
        let mut random = fastrand::Rng::with_seed(1);
        for modulus in [1, 3, 65536, 998_244_353, (1 << 31) - 1, 1 << 31].repeat(500) {
            let mut sums = [s.mul_wide(s.splat(0), s.splat(0)); 2];
            let mut total = 0;
            for _ in 0..random.usize(..6) {
                let [a, b] = [(); 2].map(|()| WORDS[random.usize(..WORDS.len())]);
                let mut weights = [0; TILE_ROWS];
                weights[0] = b;
                sums = add_tile(s, sums, &[s.splat(a); TILE_ROWS], &weights);
                total += u128::from(a) * u128::from(b);
            }
            let residues = PlaceValues::modulo(modulus).reduce(s, sums);
            assert_eq!(u128::from(S::lanes(&residues)[0]), total % u128::from(modulus), "{total} modulo {modulus}");
        }
    }

    #[test]
    fn sums_of_three_words_are_reduced() {
        with_simd!(Level::best(), s => reduces_extreme_sums(s));
    }
}
