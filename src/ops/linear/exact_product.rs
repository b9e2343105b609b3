//! The product of exact matrices.

use super::integer_matrix::{HeldIntegers, IntegerMatrix};
use super::matrix::Matrix;
use crate::arith::{Modulus, Residues};
use crate::error::Result;
use crate::ops::Context;
use crate::ops::exact::{LONG_ENTRY_BITS, Unknowns, admit_bits, confirm, product_nanoseconds};
use crate::ops::footprint::long_work_bytes;
use dashu_int::IBig;
use rayon::prelude::*;

/// What is known of the entries of A B.
pub fn unknowns(a: IntegerMatrix, b: IntegerMatrix) -> Unknowns {
    let bits = a.bits() + b.bits() + u64::from(a.cols.next_power_of_two().ilog2());
    Unknowns { count: a.rows * b.cols, bits, input_len: a.entries.len() + b.entries.len(), product_len: 0 }
}

/// A has as many columns as B has rows.
pub async fn product(context: &Context, a: IntegerMatrix<'_>, b: IntegerMatrix<'_>) -> Result<HeldIntegers> {
    let shape = [a.rows, b.cols];
    if a.entries.is_empty() || b.entries.is_empty() {
        return HeldIntegers::copied(context, shape, |_, _| const { &IBig::ZERO });
    }
    let modulo = async |prime: Modulus, [left, right]: [Residues; 2]| {
        let left = Matrix::new(context, prime, a.shape(), left)?;
        let right = Matrix::new(context, prime, b.shape(), right)?;
        Ok(left.times(right).await?.entries)
    };
    let unknowns = unknowns(a, b);
    let inputs = [a.entries, b.entries];
    let terms = a.entries.len() as f64 * b.cols as f64;
    let is_long = unknowns.bits >= LONG_ENTRY_BITS;
    if !is_long
        || unknowns.nanoseconds(0.05 * terms, unknowns.bits / 2) < terms * product_nanoseconds(a.bits(), b.bits())
    {
        return HeldIntegers::new(context, shape, unknowns.solve(context, inputs, |_| true, modulo).await?);
    }
    admit_bits(unknowns.bits)?;
    let working_bytes = rayon::current_num_threads() as f64 * long_work_bytes(unknowns.bits as f64);
    context.memory().admit(unknowns.answer_bytes() + working_bytes, "the exact answer")?;
    context.estimate(|| terms * product_nanoseconds(a.bits(), b.bits())).await;
    let entry = |index: usize| -> IBig {
        a.row(index / b.cols).iter().enumerate().map(|(k, factor)| factor * b.get(k, index % b.cols)).sum()
    };
    let product = HeldIntegers::new(context, shape, (0..unknowns.count).into_par_iter().map(entry).collect())?;
    confirm(&product.entries, inputs, |_| true, modulo).await?;
    Ok(product)
}
