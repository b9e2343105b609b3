//! The determinant of a tiny matrix modulo a prime, on the stack and with one inversion.
//!
//! This is Chiò's condensation. With a non-zero pivot p in the corner of a matrix of order k, replace each entry x
//! outside its row and column by the 2 x 2 minor p x - l u. What remains has p^(k - 2) times the determinant. So the
//! last entry left is the determinant times a product of powers of the pivots, which is divided out at the end.

use crate::arith::{Modulus, Word};

pub const MAX_ORDER: usize = 16;

pub fn determinant<W: Word>(prime: Modulus, order: usize, entries: &[W]) -> u64 {
    let mut matrix = [[W::zeroed(); MAX_ORDER]; MAX_ORDER];
    for (row, entries) in matrix.iter_mut().zip(entries.chunks_exact(order)) {
        row[..order].copy_from_slice(entries);
    }
    let mut is_negated = false;
    let mut earlier_pivots = 1;
    let mut surplus = 1;
    for step in 0..order - 1 {
        let Some(chosen) = (step..order).find(|&row| matrix[row][step].into() != 0) else { return 0 };
        if chosen != step {
            matrix.swap(step, chosen);
            is_negated = !is_negated;
        }
        let (above, below) = matrix[..order].split_at_mut(step + 1);
        let pivot = above[step][step].into();
        let upper = &above[step][step + 1..order];
        for row in below {
            let negated_lower = prime.neg(row[step].into());
            for (entry, &upper) in row[step + 1..order].iter_mut().zip(upper) {
                *entry = W::truncate(two_products::<W>(prime, [pivot, (*entry).into()], [negated_lower, upper.into()]));
            }
        }
        // A pivot enters the surplus once in each later step: k - 2 times.
        surplus = prime.mul(surplus, earlier_pivots);
        earlier_pivots = prime.mul(earlier_pivots, pivot);
    }
    let inverse = prime.inverse(surplus).expect("non-zero residues of a prime are units");
    let magnitude = prime.mul(matrix[order - 1][order - 1].into(), inverse);
    if is_negated { prime.neg(magnitude) } else { magnitude }
}

/// a b + c d. For narrow residues, that is below 2^63 and needs one reduction.
#[inline(always)]
fn two_products<W: Word>(modulus: Modulus, [a, b]: [u64; 2], [c, d]: [u64; 2]) -> u64 {
    if size_of::<W>() == size_of::<u32>() {
        modulus.reduce(a * b + c * d)
    } else {
        modulus.add(modulus.mul(a, b), modulus.mul(c, d))
    }
}
