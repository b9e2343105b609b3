//! Many small matrices modulo a narrow prime: one in each lane, by Crout's method, sharing their inversions.

use crate::arith::{Buffer, Modulus};
use crate::cpu::narrow::{Accumulator, Narrow};
use crate::cpu::simd::Simd;

/// Above this order, one matrix at a time is faster.
pub const MAX_ORDER: usize = 96;

/// Working memory for factoring a batch: several sets of one matrix per lane.
pub struct Batch<S: Simd> {
    sums: Accumulator<S>,
    modulus: Modulus,
    order: usize,
    /// For each set, a matrix of vectors. Finished entries of L and U are centred.
    cells: Buffer<u32>,
    /// For each matrix, its exchanges.
    swaps: Vec<u32>,
}

impl<S: Simd> Batch<S> {
    pub fn new(ring: Narrow<S>, modulus: Modulus, order: usize) -> Self {
        let matrices = Self::capacity(order);
        let (cells, swaps) = (Buffer::scratch(matrices * order * order), vec![0; matrices * order]);
        Self { sums: Accumulator::new(ring), modulus, order, cells, swaps }
    }

    /// Matrices per batch: as many as stay in the first-level cache, and at least a vector of them.
    pub fn capacity(order: usize) -> usize {
        (4096 / (order * order * S::LANES)).clamp(1, 16) * S::LANES
    }

    /// Factors up to `capacity` matrices.
    #[inline(always)]
    pub fn factor(&mut self, entries: &[u32], determinants: &mut [u32]) {
        let (n, ring, s) = (self.order, self.sums.ring, self.sums.ring.simd);
        let sets = determinants.len().div_ceil(S::LANES);
        let cells = &mut self.cells[..sets * S::LANES * n * n];
        for (set, entries) in cells.chunks_exact_mut(S::LANES * n * n).zip(entries.chunks(S::LANES * n * n)) {
            if entries.len() < set.len() {
                set.fill(0);
            }
            for (lane, matrix) in entries.chunks_exact(n * n).enumerate() {
                for (cell, &entry) in set.chunks_exact_mut(S::LANES).zip(matrix) {
                    cell[lane] = entry;
                }
            }
        }

        let cells: &mut [S::Vector] = bytemuck::cast_slice_mut(cells);
        let [mut products, mut pivots, mut scratch] = [[s.splat(1); 16]; 3];
        for step in 0..n {
            for (set, matrix) in cells.chunks_exact_mut(n * n).enumerate() {
                for row in step..n {
                    matrix[row * n + step] = reduced_entry(self.sums, matrix, n, step, row, step);
                }
                let swaps = &mut self.swaps[set * S::LANES * n..][..S::LANES * n];
                pivots[set] = exchange_rows(ring, matrix, n, step, swaps, &mut products[set]);
                products[set] = mul(self.sums, products[set], matrix[step * n + step]);
                for col in step + 1..n {
                    matrix[step * n + col] = ring.centre(reduced_entry(self.sums, matrix, n, step, step, col));
                }
            }
            if step + 1 == n {
                break;
            }
            invert_all(self.sums, self.modulus, &mut pivots[..sets], &mut scratch[..sets]);
            for (matrix, &inverse) in cells.chunks_exact_mut(n * n).zip(&pivots) {
                for row in step + 1..n {
                    matrix[row * n + step] = ring.centre(mul(self.sums, matrix[row * n + step], inverse));
                }
            }
        }
        for (determinants, &product) in determinants.chunks_mut(S::LANES).zip(&products) {
            s.store_clipped(product, determinants);
        }
    }

    /// Copies out the factors of the last batch.
    pub fn write_factors(&self, lu: &mut [u32], swaps: &mut [u32]) {
        let (area, m) = (self.order * self.order, self.sums.ring.m);
        for (index, matrix) in lu.chunks_exact_mut(area).enumerate() {
            let set = &self.cells[index / S::LANES * S::LANES * area..];
            for (entry, cell) in matrix.iter_mut().zip(set.chunks_exact(S::LANES)) {
                let centred = cell[index % S::LANES];
                *entry = centred.min(centred.wrapping_add(m));
            }
        }
        swaps.copy_from_slice(&self.swaps[..swaps.len()]);
    }
}

/// An entry, less the contributions of the first `step` columns of L and rows of U.
#[inline(always)]
fn reduced_entry<S: Simd>(
    sums: Accumulator<S>,
    matrix: &[S::Vector],
    n: usize,
    step: usize,
    row: usize,
    col: usize,
) -> S::Vector {
    if step == 0 {
        return matrix[row * n + col];
    }
    let (mut sum, mut room) = (sums.start(), sums.interval);
    for (k, &lower) in matrix[row * n..][..step].iter().enumerate() {
        if room == 0 {
            (sum, room) = (sums.fold(sum), sums.interval);
        }
        sum = sums.add_product(sum, lower, matrix[k * n + col]);
        room -= 1;
    }
    sums.ring.sub(matrix[row * n + col], sums.reduce(sum))
}

/// Brings a non-zero entry to the diagonal in each lane that has one, negating that lane of `product`.
///
/// Returns the pivots, with 1 in place of 0, so that a singular matrix does not spoil the shared inversion.
#[inline(always)]
fn exchange_rows<S: Simd>(
    ring: Narrow<S>,
    matrix: &mut [S::Vector],
    n: usize,
    step: usize,
    swaps: &mut [u32],
    product: &mut S::Vector,
) -> S::Vector {
    for lane in 0..S::LANES {
        swaps[lane * n + step] = step as u32;
    }
    if S::lanes(&matrix[step * n + step]).iter().fold(true, |all, &pivot| all & (pivot != 0)) {
        return matrix[step * n + step];
    }
    let words: &mut [u32] = bytemuck::cast_slice_mut(matrix);
    let mut pivots = ring.simd.splat(1);
    for lane in 0..S::LANES {
        let at = |row: usize, col: usize| (row * n + col) * S::LANES + lane;
        let Some(row) = (step..n).find(|&row| words[at(row, step)] != 0) else { continue };
        S::lanes_mut(&mut pivots)[lane] = words[at(row, step)];
        if row != step {
            (0..n).for_each(|col| words.swap(at(step, col), at(row, col)));
            swaps[lane * n + step] = row as u32;
            let product = &mut S::lanes_mut(product)[lane];
            *product = (ring.m - *product) % ring.m;
        }
    }
    pivots
}

/// Residues are below 2^31, so one product of them fits an accumulator without centring.
#[inline(always)]
fn mul<S: Simd>(sums: Accumulator<S>, a: S::Vector, b: S::Vector) -> S::Vector {
    sums.reduce(sums.add_product(sums.start(), a, b))
}

/// Montgomery's trick across the vectors, and then once more across the lanes.
#[inline(always)]
fn invert_all<S: Simd>(sums: Accumulator<S>, modulus: Modulus, values: &mut [S::Vector], before: &mut [S::Vector]) {
    let mut product = values[0];
    for (before, &value) in before.iter_mut().zip(&*values).skip(1) {
        *before = product;
        product = mul(sums, product, value);
    }
    let mut lanes: Vec<u64> = S::lanes(&product).iter().map(|&lane| lane.into()).collect();
    modulus.invert_all(&mut lanes).expect("non-zero residues of a prime are units");
    S::lanes_mut(&mut product).iter_mut().zip(lanes).for_each(|(lane, inverse)| *lane = inverse as u32);
    for (&before, value) in before.iter().zip(&mut *values).skip(1).rev() {
        (*value, product) = (mul(sums, product, before), mul(sums, product, *value));
    }
    values[0] = product;
}
