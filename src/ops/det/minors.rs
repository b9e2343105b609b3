//! The determinant of a tiny matrix with very long entries, by Laplace's expansion.
//!
//! It finds the minors of the first row, then of the first two, and so on, for each set of columns. That takes n 2^(n-1)
//! products and no division, so all the work can be transforms.

use crate::error::Result;
use crate::ops::Context;
use crate::ops::exact::admit_bits;
use crate::ops::footprint::{integer_bytes, long_work_bytes};
use crate::ops::linear::IntegerMatrix;
use crate::ops::sequences::{sum_of_products, term_nanoseconds};
use dashu_int::IBig;

const MAX_ORDER: usize = 10;

/// Roughly the time of [`determinant`] on entries that are so long.
pub fn nanoseconds(order: usize, entry_bits: u64) -> f64 {
    if order > MAX_ORDER {
        return f64::INFINITY;
    }
    let of_set = |rows: u64| rows as f64 * term_nanoseconds(entry_bits, (rows - 1) * entry_bits);
    (1..1u32 << order).map(|cols| of_set(cols.count_ones().into())).sum()
}

/// No minor is longer than `bits`.
pub async fn determinant(context: &Context, matrix: IntegerMatrix<'_>, bits: u64) -> Result<IBig> {
    let order = matrix.rows;
    admit_bits(bits)?;
    let bytes = ((1 << order) + 2 * order) as f64 * integer_bytes(bits as f64) + long_work_bytes(bits as f64);
    let _minors = context.reserve(bytes, "the exact answer")?;
    context.estimate(|| nanoseconds(order, matrix.bits())).await;
    // A set of columns is a mask, which comes after those of its subsets.
    let mut minors = vec![IBig::ONE];
    for cols in 1..1usize << order {
        let row = matrix.row(cols.count_ones() as usize - 1);
        // The signs alternate, and the last column's is plus.
        let chosen = || (0..order).rev().filter(|col| cols >> col & 1 == 1);
        let entries: Vec<IBig> =
            chosen().zip([1, -1].into_iter().cycle()).map(|(col, sign)| &row[col] * sign).collect();
        let cofactors: Vec<IBig> = chosen().map(|col| minors[cols ^ 1 << col].clone()).collect();
        minors.push(sum_of_products(context, &entries, &cofactors).await?);
    }
    Ok(minors.swap_remove((1 << order) - 1))
}
