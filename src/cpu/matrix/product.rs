//! The matrix product, shared between threads.

use super::schemes::{ALIGN, Scheme, with_scheme};
use super::view::{Block, BlockMut};
use super::{Algebra, share};
use crate::arith::simd::Simd;
use crate::arith::{Buffer, Residues, Word};
use crate::cpu::{CpuKernel, Resources};
use crate::kernel::MatrixProduct;

impl CpuKernel for MatrixProduct {
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Residues {
        with_scheme!(simd, self.modulus, scheme => Algebra { scheme, resources }.multiply(self))
    }
}

impl<P: Scheme> Algebra<'_, P> {
    /// A B is 0 - A (-B), and B has to be copied in any case, to pad its rows.
    fn multiply(self, request: &MatrixProduct) -> Residues {
        let tasks = self.resources.own_threads;
        let stride = request.cols.next_multiple_of(ALIGN);
        let mut negated = Buffer::scratch(request.depth * stride);
        self.copy_rows(&mut negated, request.b.words(), request.depth, tasks, |padded, row| {
            padded[row.len()..].fill(Word::truncate(0));
            for (negated, &entry) in padded.iter_mut().zip(row) {
                *negated = Word::truncate(request.modulus.neg(entry.into()));
            }
        });
        let mut product = Buffer::zeroed(request.rows * stride);
        let a = Block::new(request.a.words(), request.depth);
        self.sub_product(BlockMut::new(&mut product, stride, stride), a, Block::new(&negated, stride), tasks);
        P::residues(self.unpadded(product, request.rows, request.cols, tasks))
    }

    /// C -= A B, in up to `tasks` parallel pieces. The width of B and C is a multiple of [`ALIGN`].
    pub(super) fn sub_product(self, c: BlockMut<P::Word>, a: Block<P::Word>, b: Block<P::Word>, tasks: usize) {
        let longer_side = c.rows().max(c.cols());
        let terms = c.rows() * c.cols() * a.cols();
        if tasks <= 1 || terms < self.resources.cutoffs.task_terms || longer_side < 4 * ALIGN {
            return self.sub_product_alone(c, a, b);
        }
        let at = share(longer_side, tasks);
        let first = |c, a, b| self.sub_product(c, a, b, tasks / 2);
        let second = |c, a, b| self.sub_product(c, a, b, tasks.div_ceil(2));
        if c.rows() >= c.cols() {
            let (c_top, c_bottom) = c.split_rows(at);
            let (a_top, a_bottom) = a.split_rows(at);
            rayon::join(|| first(c_top, a_top, b), || second(c_bottom, a_bottom, b));
        } else {
            let (c_left, c_right) = c.split_cols(at);
            let (b_left, b_right) = b.split_cols(at);
            rayon::join(|| first(c_left, a, b_left), || second(c_right, a, b_right));
        }
    }
}
