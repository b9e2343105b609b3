//! The inner loops of the transform, modulo a prime p below 2^30.
//!
//! A leaf is one vector: a polynomial of `LANES` coefficients, so lanes are never shuffled. Values are lazy,
//! below 4p on the way down and below 2p on the way up.

use super::twiddles::Twiddles;
use crate::arith::simd::Simd;
use crate::cpu::narrow::{Factor, Montgomery, Narrow};

/// The most leaves that [`Butterflies::multiply_leaves`] stages at once.
const STAGED_LEAVES: usize = 16;

#[derive(Clone, Copy)]
pub struct Butterflies<'a, S> {
    pub field: Narrow<S>,
    montgomery: Montgomery<S>,
    pub twiddles: &'a Twiddles,
}

type Pair<S> = (<S as Simd>::Vector, <S as Simd>::Vector);

impl<'a, S: Simd> Butterflies<'a, S> {
    pub fn new(field: Narrow<S>, twiddles: &'a Twiddles) -> Self {
        Self { field, montgomery: Montgomery::new(field), twiddles }
    }

    /// From below 4p to below 2p.
    #[inline(always)]
    pub fn relax(self, x: S::Vector) -> S::Vector {
        let s = self.field.simd;
        s.min(x, s.sub(x, s.splat(2 * self.field.m)))
    }

    /// From two values below 2p to one below 4p.
    #[inline(always)]
    pub fn difference(self, x: S::Vector, y: S::Vector) -> S::Vector {
        let s = self.field.simd;
        s.sub(s.add(x, s.splat(2 * self.field.m)), y)
    }

    /// (x + w y, x - w y).
    #[inline(always)]
    pub fn down(self, x: S::Vector, y: S::Vector, root: Factor) -> Pair<S> {
        let x = self.relax(x);
        let y = self.field.mul_lazy(y, root);
        (self.field.simd.add(x, y), self.difference(x, y))
    }

    /// Twice the inverse of `down`.
    #[inline(always)]
    pub fn up(self, x: S::Vector, y: S::Vector, negated_inverse: Factor) -> Pair<S> {
        (self.relax(self.field.simd.add(x, y)), self.field.mul_lazy(self.difference(y, x), negated_inverse))
    }

    /// Two levels down from `node`, on matching parts of its quarters.
    #[inline(always)]
    pub fn down_twice(self, [q0, q1, q2, q3]: [&mut [S::Vector]; 4], node: usize) {
        let roots = [self.twiddles.root(node), self.twiddles.root(2 * node), self.twiddles.root(2 * node + 1)];
        for (((x0, x1), x2), x3) in q0.iter_mut().zip(q1).zip(q2).zip(q3) {
            let (y0, y2) = self.down(*x0, *x2, roots[0]);
            let (y1, y3) = self.down(*x1, *x3, roots[0]);
            (*x0, *x1) = self.down(y0, y1, roots[1]);
            (*x2, *x3) = self.down(y2, y3, roots[2]);
        }
    }

    /// `down_twice` for a node whose upper half is zero, whatever it holds.
    #[inline(always)]
    pub fn down_twice_from_half(self, [q0, q1, q2, q3]: [&mut [S::Vector]; 4], node: usize) {
        let roots = [self.twiddles.root(2 * node), self.twiddles.root(2 * node + 1)];
        for (((x0, x1), x2), x3) in q0.iter_mut().zip(q1).zip(q2).zip(q3) {
            let x = *x0;
            let y = *x1;
            (*x0, *x1) = self.down(x, y, roots[0]);
            (*x2, *x3) = self.down(x, y, roots[1]);
        }
    }

    /// Two levels up to `node`.
    #[inline(always)]
    pub fn up_twice(self, [q0, q1, q2, q3]: [&mut [S::Vector]; 4], node: usize) {
        let twiddles = self.twiddles;
        let roots = [
            twiddles.negated_inverse(node),
            twiddles.negated_inverse(2 * node),
            twiddles.negated_inverse(2 * node + 1),
        ];
        for (((x0, x1), x2), x3) in q0.iter_mut().zip(q1).zip(q2).zip(q3) {
            let (y0, y1) = self.up(*x0, *x1, roots[1]);
            let (y2, y3) = self.up(*x2, *x3, roots[2]);
            (*x0, *x2) = self.up(y0, y2, roots[0]);
            (*x1, *x3) = self.up(y1, y3, roots[0]);
        }
    }

    /// All the way down from `node`, level by level. Its length is a power of four.
    #[inline(always)]
    pub fn down_to_leaves(self, data: &mut [S::Vector], node: usize) {
        let mut len = data.len();
        let mut first = node;
        while len > 4 {
            for (part, node) in data.chunks_exact_mut(len).zip(first..) {
                self.down_twice(quarters(part), node);
            }
            len /= 4;
            first *= 4;
        }
        for (part, node) in data.chunks_exact_mut(4).zip(first..) {
            self.down_twice(quarters(part), node);
        }
    }

    /// All the way up to `node`.
    #[inline(always)]
    pub fn up_from_leaves(self, data: &mut [S::Vector], node: usize) {
        let mut len = 4;
        let mut first = node * (data.len() / 4);
        for (part, node) in data.chunks_exact_mut(4).zip(first..) {
            self.up_twice(quarters(part), node);
        }
        while len < data.len() {
            len *= 4;
            first /= 4;
            for (part, node) in data.chunks_exact_mut(len).zip(first..) {
                self.up_twice(quarters(part), node);
            }
        }
    }

    /// Replaces each leaf of `a` by a b / 2^32 modulo that leaf's x^LANES - w. The lanes of `b` are below p.
    #[inline(always)]
    pub fn multiply_leaves(self, a: &mut [S::Vector], b: &[S::Vector], first_leaf: usize) {
        let field = self.field;
        let s = self.field.simd;
        // A window of [w a, a] is a rotation of a. Staging many leaves lets the stores retire before the windows load.
        let mut staged = [[s.splat(0); 2]; STAGED_LEAVES];
        for (batch, (a, b)) in a.chunks_mut(STAGED_LEAVES).zip(b.chunks(STAGED_LEAVES)).enumerate() {
            for ((staged, &a), leaf) in staged.iter_mut().zip(&*a).zip(first_leaf + batch * STAGED_LEAVES..) {
                let wrapped = field.mul(a, self.twiddles.root(leaf / 2));
                let wrapped = if leaf % 2 == 0 { wrapped } else { s.sub(s.splat(field.m), wrapped) };
                *staged = [wrapped, field.shrink(self.relax(a))];
            }
            for ((a, b), staged) in a.iter_mut().zip(b).zip(&staged) {
                let windows: &[u32] = bytemuck::cast_slice(staged);
                let b = S::lanes(b);
                // At most 16 products below p^2: the sum fits, and its high half is below 4p.
                let mut sum = s.mul_wide(staged[1], s.splat(b[0]));
                for degree in 1..S::LANES {
                    sum = s.add_wide(sum, s.mul_wide(s.load(&windows[S::LANES - degree..]), s.splat(b[degree])));
                }
                let high = if S::LANES > 8 { self.relax(s.high(sum)) } else { s.high(sum) };
                *a = self.relax(self.difference(high, self.montgomery.correction(sum)));
            }
        }
    }
}

#[inline(always)]
pub fn quarters<T>(data: &mut [T]) -> [&mut [T]; 4] {
    let quarter = data.len() / 4;
    let (front, back) = data.split_at_mut(2 * quarter);
    let (q0, q1) = front.split_at_mut(quarter);
    let (q2, q3) = back.split_at_mut(quarter);
    [q0, q1, q2, q3]
}
