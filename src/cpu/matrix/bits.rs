//! Products and elimination modulo 2, with 64 entries in a word.
//!
//! Both add sums of up to 64 rows to many others, by the method of the Four Russians: all 16 sums of each four rows are
//! tabulated, so that a word of factors costs 16 additions of rows and not 32 on average.

use super::view::{Block, BlockMut};
use crate::arith::simd::{Simd, vectorized};
use crate::arith::{Buffer, Residues, Word};
use crate::cpu::Resources;
use crate::kernel::{Determinants, Factors, Lu};
use rayon::prelude::*;
use std::ops::Range;

const WORD_BITS: usize = u64::BITS as usize;
/// The rows that one table sums.
const TABLE_ROWS: usize = 4;
/// The words that are added at a time: a cache line.
const LINE: usize = 8;
/// The tables for so many lines of a row stay in the second-level cache.
const TABLE_LINES: usize = 8;

type Line = [u64; LINE];

/// Its rows are whole lines.
struct BitMatrix {
    words: Buffer<u64>,
    stride: usize,
}

impl BitMatrix {
    fn zeroed(rows: usize, cols: usize) -> Self {
        let stride = cols.div_ceil(WORD_BITS).next_multiple_of(LINE);
        Self { words: Buffer::zeroed(rows * stride), stride }
    }

    fn pack<S: Simd, W: Word>(simd: S, entries: Block<W>) -> Self {
        let mut matrix = Self::zeroed(entries.rows(), entries.cols());
        vectorized!(simd, {
            for (row, words) in matrix.words.chunks_mut(matrix.stride).enumerate() {
                for (word, entries) in words.iter_mut().zip(entries.row(row).chunks(WORD_BITS)) {
                    *word = entries.iter().enumerate().fold(0, |word, (bit, &entry)| word | entry.into() << bit);
                }
            }
        });
        matrix
    }

    /// Sets each entry of the target to `combine` of itself and the bit in its place.
    fn unpack<S: Simd, W: Word>(&self, simd: S, mut target: BlockMut<W>, combine: impl Fn(u64, u64) -> u64) {
        vectorized!(simd, {
            for (row, words) in self.words.chunks(self.stride).enumerate() {
                for (&word, entries) in words.iter().zip(target.row(row).chunks_mut(WORD_BITS)) {
                    for (bit, entry) in entries.iter_mut().enumerate() {
                        *entry = W::truncate(combine((*entry).into(), word >> bit & 1));
                    }
                }
            }
        })
    }
}

/// Adds to each row of `targets` the rows of `sources` that the bits of its factor choose, in these lines.
fn add_sums<S: Simd>(
    simd: S,
    resources: Resources,
    [sources, targets]: [&mut [u64]; 2],
    stride: usize,
    lines: Range<usize>,
    factors: &[u64],
) {
    let table_count = (sources.len() / stride).div_ceil(TABLE_ROWS);
    let mut tables = Buffer::<u64>::scratch((table_count << TABLE_ROWS) * TABLE_LINES * LINE);
    let tables: &mut [Line] = tables.as_chunks_mut().0;
    let sources: &[Line] = sources.as_chunks().0;
    let stride = stride / LINE;
    for first in lines.clone().step_by(TABLE_LINES) {
        let width = TABLE_LINES.min(lines.end - first);
        let at = |table: usize, sum: usize, line: usize| ((line * table_count + table) << TABLE_ROWS) + sum;
        vectorized!(simd, {
            for line in 0..width {
                for table in 0..table_count {
                    tables[at(table, 0, line)] = [0; LINE];
                    for sum in 1..1usize << TABLE_ROWS {
                        // A sum is an earlier one plus its lowest row. No factor chooses a row that is not there.
                        let row = table * TABLE_ROWS + sum.trailing_zeros() as usize;
                        let lowest = sources.get(row * stride + first + line).unwrap_or(&[0; LINE]);
                        tables[at(table, sum, line)] = xor(tables[at(table, sum & (sum - 1), line)], lowest);
                    }
                }
            }
        });
        let tables = &*tables;
        let add = |(rows, factors): (&mut [Line], &[u64])| {
            vectorized!(simd, {
                for (row, &factor) in rows.chunks_mut(stride).zip(factors).filter(|&(_, &factor)| factor != 0) {
                    for (target, tables) in
                        row[first..][..width].iter_mut().zip(tables.chunks(table_count << TABLE_ROWS))
                    {
                        let mut sum = *target;
                        for (index, table) in tables.as_chunks::<{ 1 << TABLE_ROWS }>().0.iter().enumerate() {
                            sum = xor(sum, &table[(factor >> (index * TABLE_ROWS)) as usize % table.len()]);
                        }
                        *target = sum;
                    }
                }
            })
        };
        let targets: &mut [Line] = targets.as_chunks_mut().0;
        let share =
            factors.len().div_ceil(resources.own_threads).max(resources.cutoffs.task_terms / (128 * width)).max(1);
        if share >= factors.len() {
            add((targets, factors));
        } else {
            targets.par_chunks_mut(share * stride).zip(factors.par_chunks(share)).for_each(add);
        }
    }
}

#[inline(always)]
fn xor(mut line: Line, other: &Line) -> Line {
    for (word, other) in line.iter_mut().zip(other) {
        *word ^= other;
    }
    line
}

/// C -= A B on one thread. No size is 0.
pub fn sub_product<S: Simd, W: Word>(simd: S, resources: Resources, c: BlockMut<W>, a: Block<W>, b: Block<W>) {
    let resources = Resources { own_threads: 1, ..resources };
    let mut product = BitMatrix::zeroed(c.rows(), c.cols());
    let a = BitMatrix::pack(simd, a);
    let mut b = BitMatrix::pack(simd, b);
    let stride = b.stride;
    for (word, sources) in b.words.chunks_mut(WORD_BITS * stride).enumerate().take_while(|_| !resources.stop.is_due()) {
        let factors: Vec<u64> = a.words.chunks(a.stride).map(|row| row[word]).collect();
        add_sums(simd, resources, [sources, &mut product.words], stride, 0..stride / LINE, &factors);
    }
    product.unpack(simd, c, |entry, bit| entry ^ bit);
}

/// Factors one matrix, a word of columns at a time, into the same form as the general elimination.
pub fn factor<S: Simd>(simd: S, resources: Resources, request: &Lu) -> Determinants {
    let Lu { rows, cols, .. } = *request;
    let matrix = BitMatrix::pack(simd, Block::new(request.entries.words::<u32>(), cols));
    let mut work = BitElimination { matrix, swaps: (0..rows as u32).collect(), pivot_cols: Vec::new() };
    for word in (0..cols.div_ceil(WORD_BITS)).take_while(|_| !resources.stop.is_due()) {
        let first_step = work.pivot_cols.len();
        if first_step == rows {
            break;
        }
        let panel = vectorized!(simd, work.factor_panel(request, word));
        work.apply_panel(simd, resources, word, first_step, panel);
    }

    let BitElimination { matrix, swaps, pivot_cols } = work;
    let is_regular = || (0..rows).all(|i| matrix.words[i * matrix.stride + i / WORD_BITS] >> (i % WORD_BITS) & 1 == 1);
    let values = Residues::collect(request.ring.modulus, request.is_square().then(|| is_regular().into()));
    let factors = request.needs_factors(resources.evidence).then(|| {
        let mut lu = Buffer::<u32>::scratch(rows * cols);
        matrix.unpack(simd, BlockMut::new(&mut lu, cols, cols), |_, bit| bit);
        let pivot_cols = if request.reveals_rank { vec![pivot_cols] } else { Vec::new() };
        Factors { lu: Residues::Narrow(lu), stride: cols, swaps, pivot_cols }
    });
    Determinants { values, factors }
}

struct BitElimination {
    matrix: BitMatrix,
    swaps: Buffer<u32>,
    pivot_cols: Vec<u32>,
}

/// A word of columns, for the rows from its first step on.
struct Panel {
    /// What is left of them: their part of U.
    upper: Vec<u64>,
    /// A bit for each of the panel's steps.
    multipliers: Vec<u64>,
}

impl BitElimination {
    /// Takes the steps of one word of columns. In the matrix it only exchanges the rows.
    #[inline(always)]
    fn factor_panel(&mut self, request: &Lu, word: usize) -> Panel {
        let stride = self.matrix.stride;
        let first_step = self.pivot_cols.len();
        let rows = &mut self.matrix.words[first_step * stride..];
        let mut upper: Vec<u64> = rows.chunks(stride).map(|row| row[word]).collect();
        let mut multipliers = vec![0; upper.len()];
        for bit in 0..WORD_BITS.min(request.cols - word * WORD_BITS) {
            let step = self.pivot_cols.len() - first_step;
            let offset = upper[step..].iter().position(|word| word >> bit & 1 == 1);
            if step == upper.len() || offset.is_none() && request.reveals_rank {
                continue;
            }
            self.pivot_cols.push((word * WORD_BITS + bit) as u32);
            let Some(offset) = offset else { continue };
            if offset > 0 {
                self.swaps[first_step + step] += offset as u32;
                upper.swap(step, step + offset);
                multipliers.swap(step, step + offset);
                let (top, rest) = rows[step * stride..].split_at_mut(offset * stride);
                top[..stride].swap_with_slice(&mut rest[..stride]);
            }
            let pivot_word = upper[step];
            for (word, multipliers) in upper[step + 1..].iter_mut().zip(&mut multipliers[step + 1..]) {
                let multiplier = *word >> bit & 1;
                *word ^= pivot_word & multiplier.wrapping_neg();
                *multipliers |= multiplier << step;
            }
        }
        Panel { upper, multipliers }
    }

    /// Applies a panel's steps to the columns right of it, and stores its factors.
    fn apply_panel<S: Simd>(&mut self, simd: S, resources: Resources, word: usize, first_step: usize, panel: Panel) {
        let stride = self.matrix.stride;
        let steps = self.pivot_cols.len() - first_step;
        let rows = &mut self.matrix.words[first_step * stride..];
        // Whole lines are added, so the pivots' rows are copied with zeros up to the end of the panel.
        let mut sources = rows[..steps * stride].to_vec();
        vectorized!(simd, {
            for step in 0..steps {
                let (earlier, rest) = sources.split_at_mut(step * stride);
                rest[..=word].fill(0);
                for (_, other) in
                    earlier.chunks(stride).enumerate().filter(|(at, _)| panel.multipliers[step] >> at & 1 == 1)
                {
                    rest[word..stride].iter_mut().zip(&other[word..]).for_each(|(word, other)| *word ^= other);
                }
                rows[step * stride..][word + 1..stride].copy_from_slice(&rest[word + 1..stride]);
            }
        });
        if steps > 0 {
            let lines = (word + 1) / LINE..stride / LINE;
            add_sums(
                simd,
                resources,
                [&mut sources, &mut rows[steps * stride..]],
                stride,
                lines,
                &panel.multipliers[steps..],
            );
        }
        // The multipliers go to the columns of their steps. Those lie in this word, or among the zeros left of it.
        for ((row, upper), multipliers) in rows.chunks_mut(stride).zip(panel.upper).zip(panel.multipliers) {
            row[word] = upper;
            let shifted = u128::from(multipliers) << (first_step % WORD_BITS);
            row[first_step / WORD_BITS] |= shifted as u64;
            if shifted >> WORD_BITS != 0 {
                row[first_step / WORD_BITS + 1] |= (shifted >> WORD_BITS) as u64;
            }
        }
    }
}
