//! Recursive LU factorisation of one matrix of any shape, modulo a prime power.
//!
//! The columns are halved down to panels of [`ALIGN`], which are eliminated plainly. Once a left half is factored, its
//! steps are applied to the right half by one triangular solve and one product.
//!
//! Step k has its pivot in row k, and its multipliers are stored in column k. Normally the pivot is in column k too,
//! even if it is 0. To reveal the rank, a column with no unit from row k down takes no step, and U becomes an echelon form.
//! Later pivots then lie right of the diagonal, and their multipliers move left into the zeros under the staircase.
//! Either way the steps of a range of columns have their multipliers side by side, as the product needs.

use super::schemes::{ALIGN, Scheme};
use super::triangles::Triangles;
use super::view::BlockMut;
use super::{Algebra, copy_and_pad, midpoint};
use crate::arith::simd::{Simd, vectorized};
use crate::arith::{Buffer, PrimePower, Word};
use crate::kernel::{Lu, signed_product};

/// Working memory for factoring the matrices of one request, one after another.
pub struct Elimination<'a, P: Scheme> {
    algebra: Algebra<'a, P>,
    request: &'a Lu,
    /// Parallel pieces per product.
    tasks: usize,
    /// The matrix, and then its factors. Rows are padded with zeros.
    pub lu: Buffer<P::Word>,
    pub stride: usize,
    pub swaps: Vec<u32>,
    /// The pivot's column for each step so far.
    pub pivot_cols: Vec<u32>,
    /// The current panel, transposed, with `panel_height` words for each column.
    panel: Buffer<P::Word>,
    panel_height: usize,
}

/// An odd number of cache lines for `len` words. With an even number, a column would fall into a few cache sets.
fn odd_stride(len: usize) -> usize {
    (len.div_ceil(ALIGN) | 1) * ALIGN
}

impl<'a, P: Scheme> Elimination<'a, P> {
    pub fn new(algebra: Algebra<'a, P>, request: &'a Lu, tasks: usize) -> Self {
        let stride = odd_stride(request.cols);
        let panel_height = odd_stride(request.rows) + 2 * ALIGN;
        Self {
            algebra,
            request,
            tasks,
            lu: Buffer::scratch(request.rows * stride),
            stride,
            swaps: vec![0; request.rows],
            pivot_cols: Vec::with_capacity(request.rows.min(request.cols)),
            panel: Buffer::scratch(request.cols.min(ALIGN) * panel_height),
            panel_height,
        }
    }

    pub fn factor(&mut self, entries: &[P::Word]) {
        self.algebra.copy_rows(&mut self.lu, entries, self.request.rows, self.tasks, copy_and_pad);
        self.pivot_cols.clear();
        if !self.factor_symmetric(entries) {
            self.factor_columns(0, self.request.cols.next_multiple_of(ALIGN));
        }
        for row in self.steps()..self.request.rows {
            self.swaps[row] = row as u32;
        }
    }

    /// Does half the work if the matrix is symmetric and needs no exchanges. Otherwise it leaves the matrix as it was.
    fn factor_symmetric(&mut self, entries: &[P::Word]) -> bool {
        let Lu { ring, rows: order, .. } = *self.request;
        // Each pivot is no unit with a chance of 1/p, and the work until then would be lost.
        let is_hopeful = order >= self.algebra.resources.cutoffs.symmetric_order && ring.prime > 4 * order as u64;
        if !is_hopeful || !self.request.is_square() || self.request.reveals_rank || !is_symmetric(entries, order) {
            return false;
        }
        let Self { algebra, stride, tasks, .. } = *self;
        let mut triangle = Triangles { algebra, modulus: ring.modulus, words: &mut self.lu, order, stride, tasks };
        let inverses = triangle.eliminate(order - 1);
        if inverses.len() < order - 1 {
            algebra.copy_rows(&mut self.lu, entries, order, tasks, copy_and_pad);
            return false;
        }
        triangle.write_lower(&inverses);
        true
    }

    /// Of the square matrix that was factored last.
    pub fn determinant(&self) -> u64 {
        let diagonal = (0..self.request.rows).map(|i| self.lu[i * self.stride + i].into());
        signed_product(self.request.ring.modulus, diagonal, &self.swaps)
    }

    fn steps(&self) -> usize {
        self.pivot_cols.len()
    }

    /// Factors these columns, to which all steps so far have been applied.
    fn factor_columns(&mut self, first_col: usize, width: usize) {
        let algebra = self.algebra;
        let first_step = self.steps();
        if first_step == self.request.rows || algebra.resources.stop.is_due() {
            return;
        }
        if width == ALIGN {
            vectorized!(algebra.scheme.simd(), self.factor_panel(first_col));
            return self.move_multipliers_left(first_step);
        }
        let half = midpoint(width);
        self.factor_columns(first_col, half);

        let new_steps = first_step..self.steps();
        let unfinished_rows = BlockMut::new(&mut self.lu, first_col + width, self.stride).rows_from(first_step);
        let (left, right) = unfinished_rows.split_cols(first_col + half);
        let (mut u12, rest) = right.split_rows(new_steps.len());
        let (l11, l21) = left.shared().columns(new_steps).split_rows(u12.rows());
        algebra.solve_lower(l11, u12.reborrow(), self.tasks);
        algebra.sub_product(rest, l21, u12.shared(), self.tasks);

        self.factor_columns(first_col + half, width - half);
    }

    /// Plain elimination on up to `ALIGN` columns, transposed so that vectors run down them.
    #[inline(always)]
    fn factor_panel(&mut self, first_col: usize) {
        let scheme = self.algebra.scheme;
        let ring = self.request.ring;
        let stride = self.stride;
        let height = self.panel_height;
        let first_row = self.steps();
        let rows = self.request.rows - first_row;
        let width = (self.request.cols - first_col).min(ALIGN);
        let panel = &mut self.panel[..width * height];
        for (row, entries) in self.lu[first_row * stride..].chunks_exact(stride).enumerate() {
            for (column, &entry) in panel.chunks_exact_mut(height).zip(&entries[first_col..]) {
                column[row] = entry;
            }
        }
        // Row operations run on into these zeros to make up whole vectors.
        for column in panel.chunks_exact_mut(height) {
            column[rows..rows + ALIGN].fill(Word::truncate(0));
        }

        for col in 0..width {
            let row = self.pivot_cols.len() - first_row;
            if row == rows {
                break;
            }
            let Pivot { offset, content } = choose_pivot(ring, &panel[col * height..][row..rows]);
            let is_zero = content == ring.modulus.get();
            if content > 1 && self.request.reveals_rank {
                continue;
            }
            self.pivot_cols.push((first_col + col) as u32);
            self.swaps[first_row + row] = (first_row + row + offset) as u32;
            if offset > 0 {
                for column in panel.chunks_exact_mut(height) {
                    column.swap(row, row + offset);
                }
                let (upper, lower) = self.lu[(first_row + row) * stride..].split_at_mut(offset * stride);
                upper[..stride].swap_with_slice(&mut lower[..stride]);
            }
            let below = row + 1..row + 1 + (rows - row - 1).next_multiple_of(ALIGN);
            if is_zero || below.is_empty() {
                continue;
            }
            let (column, later) = panel[col * height..].split_at_mut(height);
            let pivot: u64 = column[row].into();
            let multipliers = &mut column[below.clone()];
            if content > 1 {
                for entry in multipliers.iter_mut() {
                    *entry = Word::truncate((*entry).into() / content);
                }
            }
            let inverse = ring.modulus.inverse(pivot / content).expect("without its content, a pivot is a unit");
            scheme.scale(multipliers, inverse);
            for column in later.chunks_exact_mut(height) {
                let factor = column[row].into();
                scheme.sub_multiple(&mut column[below.clone()], multipliers, factor);
            }
        }

        for (row, entries) in self.lu[first_row * stride..].chunks_exact_mut(stride).enumerate() {
            for (column, entry) in panel.chunks_exact(height).zip(&mut entries[first_col..]) {
                *entry = column[row];
            }
        }
    }

    /// Moves the multipliers of the steps from `first_step` on out of their pivots' columns, and leaves zeros there.
    fn move_multipliers_left(&mut self, first_step: usize) {
        let is_on_diagonal = self.pivot_cols.last().is_none_or(|&col| col as usize + 1 == self.steps());
        if is_on_diagonal {
            return;
        }
        for (row, entries) in self.lu.chunks_exact_mut(self.stride).enumerate().skip(first_step) {
            for step in first_step..row.min(self.pivot_cols.len()) {
                entries[step] = std::mem::replace(&mut entries[self.pivot_cols[step] as usize], Word::truncate(0));
            }
        }
    }
}

/// Tile by tile, so that the columns come from the cache.
fn is_symmetric<W: Word>(entries: &[W], order: usize) -> bool {
    (0..order).step_by(ALIGN).all(|first| {
        let band = first..order.min(first + ALIGN);
        (0..band.end).all(|other| band.clone().all(|own| entries[own * order + other] == entries[other * order + own]))
    })
}

pub struct Pivot {
    pub offset: usize,
    /// Its greatest common divisor with the modulus.
    pub content: u64,
}

/// The first entry that divides all the others.
pub fn choose_pivot<W: Word>(ring: PrimePower, column: &[W]) -> Pivot {
    let mut best = Pivot { offset: 0, content: ring.modulus.get() };
    for (offset, &entry) in column.iter().enumerate() {
        let content = ring.content(entry.into());
        if content == 1 {
            return Pivot { offset, content };
        }
        if content < best.content {
            best = Pivot { offset, content };
        }
    }
    best
}
