//! The truncated transform: depth first, so that work stays in cache, and only over the leaves that a product needs.
//!
//! Lengths count vectors. Each node's length is a power of two.

use super::butterflies::{Butterflies, quarters};
use crate::arith::simd::{Simd, vectorized};
use rayon::prelude::*;

/// Nodes up to this long, a power of four, are finished level by level in the first-level cache.
const CACHED_LEN: usize = 256;
/// The least length that is worth a task.
const TASK_LEN: usize = 1 << 11;

/// Updates matching vectors of two slices, in parallel when they are long.
macro_rules! update_pairs {
    ($butterflies:expr, $left:expr, $right:expr, |$x:ident, $y:ident| $body:expr) => {{
        let update = move |(left, right): (&mut [S::Vector], &mut [S::Vector])| {
            vectorized!($butterflies.field.simd, {
                for ($x, $y) in left.iter_mut().zip(right) {
                    $body;
                }
            })
        };
        let left: &mut [S::Vector] = $left;
        let right: &mut [S::Vector] = $right;
        if left.len().min(right.len()) <= TASK_LEN {
            update((left, right));
        } else {
            left.par_chunks_mut(TASK_LEN).zip(right.par_chunks_mut(TASK_LEN)).for_each(update);
        }
    }};
}

/// What happens at the leaves.
#[derive(Clone, Copy)]
pub enum Goal<'a, V> {
    /// They are reduced below p, and stay.
    Spectrum,
    /// They are multiplied by those of a spectrum, and transformed back.
    Product(&'a [V]),
}

impl<S: Simd> Butterflies<'_, S> {
    /// Transforms a polynomial of `filled` vectors, which the rest of `data` need not pad, to its first `needed` leaves.
    ///
    /// For a product, which must fit in `needed` vectors, those then hold it times `data.len()` / 2^32, below 2p.
    pub fn transform(self, data: &mut [S::Vector], filled: usize, needed: usize, goal: Goal<S::Vector>) {
        self.descend(data, 0, filled, needed, goal);
        if matches!(goal, Goal::Product(_)) {
            self.recover(data, 0, needed, true);
        }
    }

    /// Reaches the goal in each largest node that is needed whole.
    fn descend(self, data: &mut [S::Vector], node: usize, filled: usize, needed: usize, goal: Goal<S::Vector>) {
        let len = data.len();
        let half = data.len() / 2;
        // A radix-2 level goes where it is cheapest: at the top, where padding makes much of it a copy.
        if needed == len && len.ilog2().is_multiple_of(2) {
            let half_empty = filled <= half && len > CACHED_LEN;
            let padded = if half_empty { half } else { len };
            data[filled..padded].fill(self.field.simd.splat(0));
            return self.descend_whole(data, node, half_empty, goal);
        }
        let (left, right) = data.split_at_mut(half);
        // Only the first `paired` vectors of the right half are not 0.
        let paired = filled.saturating_sub(half);
        let filled = filled.min(half);
        let root = self.twiddles.root(node);
        update_pairs!(self, &mut left[..paired], right, |x, y| (*x, *y) = self.down(*x, *y, root));
        if needed <= half {
            return self.descend(left, 2 * node, filled, needed, goal);
        }
        update_pairs!(self, &mut left[paired..filled], &mut right[paired..], |x, y| *y = *x);
        let mut first = || self.descend(left, 2 * node, filled, half, goal);
        let mut second = || self.descend(right, 2 * node + 1, filled, needed - half, goal);
        if half >= TASK_LEN {
            rayon::join(first, second);
        } else {
            first();
            second();
        }
        if needed == len && matches!(goal, Goal::Product(_)) {
            let root = self.twiddles.negated_inverse(node);
            update_pairs!(self, left, right, |x, y| (*x, *y) = self.up(*x, *y, root));
        }
    }

    /// `descend` for a node that is needed whole, and whose length is a power of four.
    fn descend_whole(self, data: &mut [S::Vector], node: usize, half_empty: bool, goal: Goal<S::Vector>) {
        let len = data.len();
        let simd = self.field.simd;
        if len <= CACHED_LEN {
            return vectorized!(simd, self.finish_in_cache(data, node, goal));
        }
        let descend =
            |(index, quarter): (usize, &mut [S::Vector])| self.descend_whole(quarter, 4 * node + index, false, goal);
        if half_empty {
            for_quarters(data, |parts| vectorized!(simd, self.down_twice_from_half(parts, node)));
        } else {
            for_quarters(data, |parts| vectorized!(simd, self.down_twice(parts, node)));
        }
        if len / 4 >= TASK_LEN {
            quarters(data).into_par_iter().enumerate().for_each(descend);
        } else {
            quarters(data).into_iter().enumerate().for_each(descend);
        }
        if matches!(goal, Goal::Product(_)) {
            for_quarters(data, |parts| vectorized!(simd, self.up_twice(parts, node)));
        }
    }

    #[inline(always)]
    fn finish_in_cache(self, data: &mut [S::Vector], node: usize, goal: Goal<S::Vector>) {
        let first_leaf = node * data.len();
        self.down_to_leaves(data, node);
        match goal {
            Goal::Spectrum => {
                for leaf in data {
                    *leaf = self.field.shrink(self.relax(*leaf));
                }
            }
            Goal::Product(spectrum) => {
                self.multiply_leaves(data, &spectrum[first_leaf..], first_leaf);
                self.up_from_leaves(data, node);
            }
        }
    }

    /// Van der Hoeven's inverse: completes the first `needed` coefficients of a node from its whole subnodes.
    ///
    /// The later coefficients are known: 0 if `zero_tail`, else in `data`. A node's values are scaled by its length.
    fn recover(self, data: &mut [S::Vector], node: usize, needed: usize, zero_tail: bool) {
        let half = data.len() / 2;
        let field = self.field;
        let s = self.field.simd;
        if needed == 0 || needed == data.len() {
            return;
        }
        let (left, right) = data.split_at_mut(half);
        let root = self.twiddles.root(node);
        if needed >= half {
            let rest = needed - half;
            if zero_tail {
                update_pairs!(self, &mut left[rest..], &mut right[rest..], |x, y| {
                    *y = *x;
                    *x = self.relax(s.add(*x, *x))
                });
            } else {
                update_pairs!(self, &mut left[rest..], &mut right[rest..], |x, y| {
                    *y = self.relax(self.difference(*x, field.mul_lazy(*y, root)));
                    *x = self.relax(s.add(*x, *y))
                });
            }
            self.recover(right, 2 * node + 1, rest, false);
            let root = self.twiddles.negated_inverse(node);
            update_pairs!(self, &mut left[..rest], right, |x, y| (*x, *y) = self.up(*x, *y, root));
        } else {
            debug_assert!(!zero_tail, "a product fills more than half of its transform");
            let one_half = field.factor(u64::from(field.m).div_ceil(2));
            update_pairs!(self, &mut left[needed..], &mut right[needed..], |x, y| {
                *x = field.mul_lazy(s.add(*x, field.mul_lazy(*y, root)), one_half)
            });
            self.recover(left, 2 * node, needed, false);
            update_pairs!(self, &mut left[..needed], right, |x, y| {
                *x = self.relax(self.difference(self.relax(s.add(*x, *x)), field.mul_lazy(*y, root)))
            });
        }
    }
}

/// Calls `update` on matching parts of the four quarters.
fn for_quarters<V: Send>(data: &mut [V], update: impl Fn([&mut [V]; 4]) + Sync) {
    if data.len() <= 4 * TASK_LEN {
        return update(quarters(data));
    }
    let [q0, q1, q2, q3] = quarters(data).map(|quarter| quarter.par_chunks_mut(TASK_LEN));
    (q0, q1, q2, q3).into_par_iter().for_each(|parts| update(parts.into()));
}
