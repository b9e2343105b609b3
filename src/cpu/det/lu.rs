//! Recursive LU factorisation of one matrix, modulo a prime power.

use super::product::{ALIGN, Scheme, midpoint, share, sub_product};
use super::view::{Block, BlockMut};
use crate::arith::{Buffer, PrimePower, Word};
use crate::cpu::simd::{Simd, vectorized};
use rayon::prelude::*;

const PARALLEL_COPY_ORDER: usize = 512;

/// Working memory for factoring matrices of one order, one after another.
pub struct Elimination<P: Scheme> {
    scheme: P,
    ring: PrimePower,
    order: usize,
    /// Parallel pieces per product.
    tasks: usize,
    /// The matrix, and then its factors. Rows are padded with zeros.
    pub lu: Buffer<P::Word>,
    pub stride: usize,
    pub swaps: Vec<u32>,
    /// The current panel, transposed.
    panel: Buffer<P::Word>,
}

impl<P: Scheme> Elimination<P> {
    pub fn new(scheme: P, ring: PrimePower, order: usize, tasks: usize) -> Self {
        // An odd number of cache lines, or a column would fall into a few cache sets.
        let stride = (order.div_ceil(ALIGN) | 1) * ALIGN;
        let panel = Buffer::scratch(order.min(ALIGN) * (stride + 2 * ALIGN));
        Self { scheme, ring, order, tasks, lu: Buffer::scratch(order * stride), stride, swaps: vec![0; order], panel }
    }

    /// Factors a matrix and returns its determinant.
    pub fn factor(&mut self, entries: &[P::Word]) -> u64 {
        let copy = |(row, entries): (&mut [P::Word], &[P::Word])| {
            row[..entries.len()].copy_from_slice(entries);
            row[entries.len()..].fill(Word::truncate(0));
        };
        if self.tasks > 1 && self.order >= PARALLEL_COPY_ORDER {
            self.lu.par_chunks_mut(self.stride).zip(entries.par_chunks(self.order)).for_each(copy);
        } else {
            self.lu.chunks_mut(self.stride).zip(entries.chunks(self.order)).for_each(copy);
        }
        self.factor_columns(0, self.order.next_multiple_of(ALIGN));
        let modulus = self.ring.modulus;
        let product = modulus.product((0..self.order).map(|i| self.lu[i * self.stride + i].into()));
        let exchanges = self.swaps.iter().enumerate().filter(|&(step, &row)| step != row as usize).count();
        if exchanges % 2 == 1 { modulus.neg(product) } else { product }
    }

    fn factor_columns(&mut self, first: usize, width: usize) {
        if width == ALIGN {
            return vectorized!(self.scheme.simd(), self.factor_panel(first));
        }
        let half = midpoint(width);
        self.factor_columns(first, half);
        let columns = BlockMut::new(&mut self.lu, first + width, self.stride).split_rows(first).1.split_cols(first).1;
        let (left, right) = columns.split_cols(half);
        let ((l11, l21), (mut u12, rest)) = (left.shared().split_rows(half), right.split_rows(half));
        solve_lower(self.scheme, l11, u12.reborrow(), self.tasks);
        sub_product(self.scheme, rest, l21, u12.shared(), self.tasks);
        self.factor_columns(first + half, width - half);
    }

    /// Plain elimination on up to `ALIGN` columns, transposed so that vectors run down them.
    #[inline(always)]
    fn factor_panel(&mut self, first: usize) {
        let (rows, stride) = (self.order - first, self.stride);
        let (width, height) = (rows.min(ALIGN), stride + 2 * ALIGN);
        let panel = &mut self.panel[..width * height];
        for (row, entries) in self.lu[first * stride..].chunks_exact(stride).enumerate() {
            for (column, &entry) in panel.chunks_exact_mut(height).zip(&entries[first..]) {
                column[row] = entry;
            }
        }
        // Row operations run on into these zeros to make up whole vectors.
        panel.chunks_exact_mut(height).for_each(|column| column[rows..rows + ALIGN].fill(Word::truncate(0)));

        for step in 0..width {
            let (offset, content) = choose_pivot(self.ring, &panel[step * height..][step..rows]);
            self.swaps[first + step] = (first + step + offset) as u32;
            if offset > 0 {
                panel.chunks_exact_mut(height).for_each(|column| column.swap(step, step + offset));
                let (upper, lower) = self.lu[(first + step) * stride..].split_at_mut(offset * stride);
                upper[..stride].swap_with_slice(&mut lower[..stride]);
            }
            let below = step + 1..step + 1 + (rows - step - 1).next_multiple_of(ALIGN);
            let (column, later) = panel[step * height..].split_at_mut(height);
            let (pivot, multipliers): (u64, _) = (column[step].into(), &mut column[below.clone()]);
            if pivot == 0 || multipliers.is_empty() {
                continue;
            }
            if content > 1 {
                multipliers.iter_mut().for_each(|entry| *entry = Word::truncate((*entry).into() / content));
            }
            let inverse = self.ring.modulus.inverse(pivot / content).expect("without its content, a pivot is a unit");
            self.scheme.scale(multipliers, inverse);
            for column in later.chunks_exact_mut(height) {
                let factor = column[step].into();
                self.scheme.sub_multiple(&mut column[below.clone()], multipliers, factor);
            }
        }

        for (row, entries) in self.lu[first * stride..].chunks_exact_mut(stride).enumerate() {
            for (column, entry) in panel.chunks_exact(height).zip(&mut entries[first..]) {
                *entry = column[row];
            }
        }
    }
}

/// The first entry that divides all the others, and its content.
fn choose_pivot<W: Word>(ring: PrimePower, column: &[W]) -> (usize, u64) {
    let mut best = (0, ring.modulus.get());
    for (offset, &entry) in column.iter().enumerate() {
        let content = ring.content(entry.into());
        if content == 1 {
            return (offset, 1);
        }
        if content < best.1 {
            best = (offset, content);
        }
    }
    best
}

/// Replaces B by the solution of L X = B, where L is the unit lower triangle of `lower`.
pub fn solve_lower<P: Scheme>(scheme: P, lower: Block<P::Word>, mut b: BlockMut<P::Word>, tasks: usize) {
    const TASK_COLS: usize = 128;
    let order = lower.rows();
    if tasks > 1 && b.cols() >= 2 * TASK_COLS {
        let at = share(b.cols(), tasks);
        let (left, right) = b.split_cols(at);
        let solve = |b, tasks| solve_lower(scheme, lower, b, tasks);
        rayon::join(|| solve(left, tasks / 2), || solve(right, tasks.div_ceil(2)));
    } else if order > ALIGN {
        let half = midpoint(order);
        let (top, bottom) = lower.split_rows(half);
        let ((l21, l22), (mut b1, mut b2)) = (bottom.split_cols(half), b.split_rows(half));
        solve_lower(scheme, top.split_cols(half).0, b1.reborrow(), tasks);
        sub_product(scheme, b2.reborrow(), l21, b1.shared(), tasks);
        solve_lower(scheme, l22, b2, tasks);
    } else {
        vectorized!(scheme.simd(), {
            for row in 1..order {
                let (solved, mut rest) = b.reborrow().split_rows(row);
                for (earlier, &factor) in lower.row(row)[..row].iter().enumerate() {
                    scheme.sub_multiple(rest.row(0), solved.shared().row(earlier), factor.into());
                }
            }
        })
    }
}
