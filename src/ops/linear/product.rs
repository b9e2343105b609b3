//! The product of two matrices.

use super::{IntegerMatrix, Matrix, exact_product};
use crate::error::{Error, Result};
use crate::ops::array::{Array, Storage};
use crate::ops::cleared::Cleared;
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::entries::NumberPair;
use crate::ops::footprint::LIST_BYTES;
use crate::ops::input::InRing;
use crate::ops::ring::{Integers, Ring};
use dashu_base::BitTest;
use dashu_int::UBig;

operation! {
    /// The product of an r x k matrix and a k x c matrix. The modulus need not be prime.
    ///
    /// # Cost
    /// Fewer than r k c multiply-adds. An exact product takes that for each 30 bits of its entries.
    pub struct Matmul -> Array;
    name "matmul";
    summary "The product of two matrices";
    /// assert_eq!(engine.compute(Matmul::new([[1, 2], [3, 4]], [[5], [6]]))?, Array::from([[17], [39]]));
    example "--a '[[1,2],[3,4]]' --b '[[5],[6]]'";
    run matmul(MatmulInput);
    fields {
        required a: Array => InRing<2, 2>, "r x k";
        required b: Array => InRing<2, 2>, "k x c";
    }
    modular modulus;
}

async fn matmul(context: &Context, input: MatmulInput) -> Result<Array> {
    let a_shape @ [rows, depth] = input.a.matrix_shape();
    let b_shape @ [b_rows, cols] = input.b.matrix_shape();
    if depth != b_rows {
        let shapes = format!("a is {rows} x {depth}, and b is {b_rows} x {cols}");
        return Err(Error::invalid(format!("{shapes}; b needs a row for each column of a")));
    }
    let product = match input.a.numbers.pair_with(input.b.numbers) {
        NumberPair::Reduced(modulus, a, b) => {
            modulus.admit_matrix(context, [rows, cols], 0.0)?;
            let a = Matrix::new(context, modulus, a_shape, a)?;
            let b = Matrix::new(context, modulus, b_shape, b)?;
            Array::list(Storage::Residues(modulus, a.times(b).await?.entries))
        }
        NumberPair::Exact(a, b) => {
            let a = Cleared::new(context, a, rows, |index| index / depth)?;
            let b = Cleared::new(context, b, cols, |index| index % cols)?;
            let left = IntegerMatrix::new(a_shape, &a.numerators);
            let right = IntegerMatrix::new(b_shape, &b.numerators);
            let ring = Integers::new(input.modulus);
            let longest = |cleared: &Cleared| cleared.denominators.iter().map(UBig::bit_len).max().unwrap_or(1) - 1;
            let denominator_bits = (longest(&a) + longest(&b)) as u64;
            let unknowns = exact_product::unknowns(left, right);
            let _quotients = unknowns.reserve_quotients(context, denominator_bits, rows as f64 * LIST_BYTES)?;
            let product = exact_product::product(context, left, right).await?;
            if denominator_bits == 0 {
                ring.over(product.entries, &UBig::ONE)?
            } else {
                ring.over_each(product.entries, |index| &a.denominators[index / cols] * &b.denominators[index % cols])?
            }
        }
    };
    product.reshape(&[rows, cols])
}
