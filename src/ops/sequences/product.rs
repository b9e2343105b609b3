//! Polynomial products of any length, for any modulus.

use crate::arith::{Modulus, Residues};
use crate::error::Result;
use crate::kernel::{Convolve, TransformPrimes};
use crate::ops::Context;

/// Each row of `a` times `b`. Neither is empty.
pub async fn multiply(context: &Context, modulus: Modulus, a: Residues, a_len: usize, b: Residues) -> Result<Residues> {
    coefficients(context, Convolve::whole(modulus, a, a_len, b)).await
}

/// About the working memory of [`multiply`], with the product.
pub fn working_bytes(modulus: Modulus, rows: usize, a_len: usize, b_len: usize) -> f64 {
    let len = a_len + b_len - 1;
    let longest = Convolve::MAX_PRODUCT_LEN;
    let product_bytes = rows as f64 * len as f64 * modulus.word_bytes() as f64;
    if len <= longest {
        return product_bytes + TransformPrimes::new(modulus, a_len, b_len).transform_bytes(len, rows);
    }
    // The blocks, and their products, come on top.
    let primes = TransformPrimes::new(modulus, longest / 2, longest / 2);
    4.0 * product_bytes + primes.transform_bytes(longest, rows * a_len.div_ceil(longest / 2))
}

/// Answers a request whose product may be longer than the kernel takes, and whose modulus may be 1.
pub async fn coefficients(context: &Context, request: Convolve) -> Result<Residues> {
    multiply_within(context, request, Convolve::MAX_PRODUCT_LEN).await
}

/// Cuts both factors into blocks, if need be, so that no request's product is longer than `longest`.
async fn multiply_within(context: &Context, whole: Convolve, longest: usize) -> Result<Residues> {
    let modulus = whole.modulus;
    let rows = whole.rows();
    let wanted = whole.wanted.clone();
    if modulus.get() == 1 {
        return Ok(Residues::zeroed(modulus, rows * wanted.len()));
    }
    if whole.product_len() <= longest {
        return context.run(whole).await;
    }
    let b_block = whole.b.len().min(longest / 2);
    let a_blocks = whole.a_len.div_ceil(longest + 1 - b_block);
    let a_block = whole.a_len.div_ceil(a_blocks);
    let words = rows * (wanted.len() + a_blocks * a_block) + b_block;
    let _product_and_blocks = context.reserve((words * modulus.word_bytes()) as f64, "the product")?;
    context.plan_unknown_time();
    let mut product = Residues::zeroed(modulus, rows * wanted.len());
    for b_first in (0..whole.b.len()).step_by(b_block) {
        let a = resize_rows(modulus, &whole.a, whole.a_len, a_blocks * a_block);
        let b = whole.b.slice(b_first..whole.b.len().min(b_first + b_block));
        let part_len = a_block + b.len() - 1;
        let parts = context.run(Convolve::whole(modulus, a, a_block, b)).await?;
        for part in 0..rows * a_blocks {
            let row = part / a_blocks;
            let first = part % a_blocks * a_block + b_first;
            for degree in first.max(wanted.start)..(first + part_len).min(wanted.end) {
                let index = row * wanted.len() + degree - wanted.start;
                product.set(index, modulus.add(product.get(index), parts.get(part * part_len + degree - first)));
            }
        }
    }
    Ok(product)
}

/// Each row cut to `new_len`, or padded to it with zeros.
pub fn resize_rows(modulus: Modulus, rows: &Residues, len: usize, new_len: usize) -> Residues {
    Residues::from_fn(modulus, rows.len() / len * new_len, |index| {
        let row = index / new_len;
        let k = index % new_len;
        if k < len { rows.get(row * len + k) } else { 0 }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{naive, random_residues, run_on_cpu};

    #[test]
    fn blocks_add_up_to_the_product() {
        let mut random = fastrand::Rng::with_seed(1);
        for (m, a_len, b_len) in [(12, 33, 1), (998_244_353, 100, 77), (u64::MAX, 5, 90), (7, 17, 17), (7, 16, 17)] {
            let modulus = Modulus::new(m);
            let len = a_len + b_len - 1;
            for wanted in [0..len, 0..a_len, len / 3..len - 1, len - 1..len] {
                let a = random_residues(modulus, 2 * a_len, &mut random);
                let b = random_residues(modulus, b_len, &mut random);
                let request = Convolve { modulus, a, a_len, b, wanted };
                let expected = naive::convolve(&request);
                assert_eq!(run_on_cpu(async |context| multiply_within(&context, request, 32).await), expected);
            }
        }
    }
}
