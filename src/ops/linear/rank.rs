//! The rank of a matrix.

use super::exact_systems::{self, copy_bytes};
use super::{Factored, IntegerMatrix, Matrix, bounds, regular};
use crate::arith::{Modulus, PrimePower, factorize};
use crate::error::{Error, Result};
use crate::ops::array::Array;
use crate::ops::cleared::Cleared;
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::entries::Numbers;
use crate::ops::sparse::{self, SparseMatrix};
use crate::ops::sparse_input::{MaybeSparse, ReducedMaybeSparse};

operation! {
    /// The rank of an r x c matrix, over the rationals or modulo a prime. An exact rank is proved.
    ///
    /// # Cost
    /// One elimination. Without a modulus, a rank below r and c also takes a proof: the exact nullspace if that is small,
    /// and else one more elimination for each 30 bits of Hadamard's bound.
    pub struct Rank -> u64;
    name "rank";
    summary "The rank of a matrix";
    /// assert_eq!(engine.compute(Rank::new([[1, 2, 3], [4, 5, 6]]))?, 2);
    /// assert_eq!(engine.compute(Rank::new([[1, 2, 3], [4, 5, 6]]).modulo(3))?, 1);
    example "--matrix '[[1,2,3],[4,5,6],[7,8,9]]'";
    run rank(RankInput);
    fields {
        required matrix: Array => ReducedMaybeSparse, "r x c; a modulus must be prime";
    }
    modular modulus;
}

/// `None` unless the modulus is prime.
pub fn as_field(modulus: Modulus) -> Option<PrimePower> {
    factorize(modulus).first().copied().filter(|power| power.prime == modulus.get())
}

async fn rank(context: &Context, input: RankInput) -> Result<u64> {
    let ReducedMaybeSparse(MaybeSparse { given, pattern }) = input.matrix;
    let shape = given.matrix_shape();
    let rank = match given.numbers {
        Numbers::Reduced(modulus, entries) => {
            let refusal = || Error::invalid(format!("mod is {}, and a rank needs a prime", modulus.get()));
            let field = as_field(modulus).ok_or_else(refusal)?;
            if shape.contains(&0) {
                return Ok(0);
            }
            match pattern {
                Some(pattern) => {
                    sparse::rank(context, SparseMatrix::reduced(context, modulus, pattern, entries)?).await?
                }
                None => Factored::echelon(field, Matrix::new(context, modulus, shape, entries)?).await?.rank(),
            }
        }
        Numbers::Exact(_) if shape.contains(&0) => 0,
        Numbers::Exact(numbers) if let Some(pattern) = pattern => {
            context.plan_unknown_time();
            let (matrix, _) = SparseMatrix::cleared(context, pattern, numbers)?;
            sparse::rank(context, matrix).await?
        }
        Numbers::Exact(numbers) => {
            let cleared = Cleared::by_lines(context, numbers, shape)?;
            let matrix = IntegerMatrix::new(shape, &cleared.numerators);
            context.plan_unknown_time();
            context.plan_memory(|| {
                let order = matrix.rows.min(matrix.cols);
                let proving = regular::most_bytes(None, order, 1, bounds::minor_bits(matrix, order));
                proving + copy_bytes(matrix.entries.len(), matrix.bits())
            });
            exact_systems::rank(context, matrix).await?
        }
    };
    Ok(rank as u64)
}
