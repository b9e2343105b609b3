//! Triangular systems, by halves.

use super::schemes::{ALIGN, Scheme, with_scheme};
use super::view::{Block, BlockMut};
use super::{Algebra, copy_and_pad, midpoint, share};
use crate::arith::simd::{Simd, vectorized};
use crate::arith::{Buffer, Residues};
use crate::cpu::{CpuKernel, Resources};
use crate::kernel::Solve;

impl CpuKernel for Solve {
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Residues {
        with_scheme!(simd, self.modulus, scheme => Algebra { scheme, resources }.solve(self))
    }
}

impl<P: Scheme> Algebra<'_, P> {
    fn solve(self, request: &Solve) -> Residues {
        let tasks = self.resources.own_threads;
        let stride = request.cols().next_multiple_of(ALIGN);
        let mut padded = Buffer::scratch(request.order * stride);
        self.copy_rows(&mut padded, request.sides.words(), request.order, tasks, copy_and_pad);
        let lower = Block::new(request.lower.words(), request.order);
        self.solve_lower(lower, BlockMut::new(&mut padded, stride, stride), tasks);
        P::residues(self.unpadded(padded, request.order, request.cols(), tasks))
    }

    /// Replaces B by the solution of L X = B, where L is the unit lower triangle of `lower`.
    ///
    /// The width of B is a multiple of [`ALIGN`].
    pub(super) fn solve_lower(self, lower: Block<P::Word>, mut b: BlockMut<P::Word>, tasks: usize) {
        let order = lower.rows();
        if tasks > 1 && b.cols() / 2 >= self.resources.cutoffs.task_cols.max(ALIGN) {
            let at = share(b.cols(), tasks);
            let (left, right) = b.split_cols(at);
            let solve = |b, tasks| self.solve_lower(lower, b, tasks);
            rayon::join(|| solve(left, tasks / 2), || solve(right, tasks.div_ceil(2)));
        } else if order > ALIGN {
            // L11 X1 = B1, and then L22 X2 = B2 - L21 X1.
            let half = midpoint(order);
            let (top, bottom) = lower.split_rows(half);
            let (l21, l22) = bottom.split_cols(half);
            let (mut b1, mut b2) = b.split_rows(half);
            self.solve_lower(top.columns(0..half), b1.reborrow(), tasks);
            self.sub_product(b2.reborrow(), l21, b1.shared(), tasks);
            self.solve_lower(l22, b2, tasks);
        } else {
            let scheme = self.scheme;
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
}
