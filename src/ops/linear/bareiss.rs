//! Bareiss's elimination without fractions, for a small order with long entries.
//!
//! Each step replaces an entry by a 2 x 2 minor with the pivot, over the pivot before. By Sylvester's identity that
//! division is exact, and each entry is a minor of the given matrix.

use super::integer_matrix::IntegerMatrix;
use crate::error::Result;
use crate::ops::Context;
use crate::ops::exact::{admit_bits, product_nanoseconds};
use crate::ops::footprint::{integer_bytes, long_work_bytes};
use dashu_int::IBig;
use rayon::prelude::*;

/// Roughly the time of [`eliminate`] with so many right sides, on entries that are so long.
pub fn nanoseconds(order: usize, sides: usize, entry_bits: u64) -> f64 {
    let of_step = |step: usize| {
        let rows = if sides > 0 { order - 1 } else { order - step };
        let bits = step as u64 * entry_bits;
        // Two products, and a division that takes about as long as two more.
        (rows * (order - step + sides)) as f64 * 4.0 * product_nanoseconds(bits, bits)
    };
    (1..=order).map(of_step).sum()
}

pub struct Eliminated {
    pub determinant: IBig,
    /// Unless the determinant is 0: the solution times it, row-major.
    pub numerators: Vec<IBig>,
}

/// `sides` may have no columns. No minor is longer than `bits`.
pub async fn eliminate(
    context: &Context,
    matrix: IntegerMatrix<'_>,
    sides: IntegerMatrix<'_>,
    bits: u64,
) -> Result<Eliminated> {
    let order = matrix.rows;
    admit_bits(bits)?;
    let threads = rayon::current_num_threads().min(order) as f64;
    let entry_bytes = (matrix.entries.len() + sides.entries.len()) as f64 * integer_bytes(bits as f64);
    let _rows = context.reserve(entry_bytes + threads * long_work_bytes(2.0 * bits as f64), "the exact matrix")?;
    context.estimate(|| nanoseconds(order, sides.cols, bits / order as u64)).await;

    let mut rows: Vec<Vec<IBig>> = (0..order).map(|row| [matrix.row(row), sides.row(row)].concat()).collect();
    let mut last_pivot = IBig::ONE;
    for step in 0..order {
        let Some(chosen) = (step..order).find(|&row| !rows[row][step].is_zero()) else {
            return Ok(Eliminated { determinant: IBig::ZERO, numerators: Vec::new() });
        };
        if chosen != step {
            // Negating one of the two rows keeps the determinant, and the solution.
            rows.swap(step, chosen);
            rows[chosen].iter_mut().for_each(|entry| *entry = -std::mem::take(entry));
        }
        let mut top = std::mem::take(&mut rows[step]);
        let pivot = std::mem::take(&mut top[step]);
        let first_row = if sides.cols > 0 { 0 } else { step };
        rows[first_row..].par_iter_mut().filter(|row| !row.is_empty()).for_each(|row| {
            let factor = std::mem::take(&mut row[step]);
            for (entry, upper) in row.iter_mut().zip(&top).skip(step + 1) {
                *entry = (&*entry * &pivot - &factor * upper) / &last_pivot;
            }
        });
        rows[step] = top;
        last_pivot = pivot;
        context.pause().await;
    }
    let numerators = rows.into_iter().flat_map(|row| row.into_iter().skip(order)).collect();
    Ok(Eliminated { determinant: last_pivot, numerators })
}
