//! Determinants for any modulus, and exact ones.

pub mod exact;
pub mod integer;
mod minors;
mod modular;

pub use modular::modular;

use super::array::{Array, Extent, Storage, describe_shape};
use super::context::Context;
use super::definition::{Operation, Running, operation};
use super::entries::{Entries, Numbers};
use super::exact::admit_bits;
use super::field::Form;
use super::input::InRing;
use super::linear::square_order;
use super::ring::Integers;
use super::scalar::Scalar;
use super::sparse::{self, SparseMatrix};
use super::sparse_input::MaybeSparse;
use crate::arith::{Modulus, balanced_product};
use crate::error::{Error, Result};
use crate::sparse::Pattern;
use dashu_base::BitTest;
use dashu_int::UBig;
use std::sync::Arc;

/// The determinant of an n x n matrix: the sum over permutations s of sign(s) A\[0\]\[s(0)\] .. A\[n-1\]\[s(n-1)\].
///
/// That of 0 x 0 is 1. The modulus need not be prime. For many matrices of one order, use [`DetStack`].
///
/// # Cost
/// n^3/3 multiply-adds for each prime power of the modulus. An exact determinant needs at most one such
/// elimination for each 30 bits of Hadamard's bound, and from order 40 on usually far fewer. A matrix that is
/// mostly zeros, [sparse](Array::sparse) or not, costs only what its elimination fills in.
///
/// # Example
/// ```
/// # use modmill::{*, operations::*};
/// # let mut engine = Engine::new(Options::default())?;
/// assert_eq!(engine.compute(Det::new([[4, 2], [3, 4]]))?, 10);
/// assert_eq!(engine.compute(Det::new([[1, 2], [3, 4]]).modulo(1_000_000_007))?, 1_000_000_005);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Det(DetStack);

impl Det {
    /// Takes the n x n matrix.
    pub fn new(matrix: impl Into<Array>) -> Self {
        Self(DetStack::new(matrix))
    }

    /// Gives the answer modulo this number, from 1 to 2^64 - 1. Without it the answer is exact.
    pub fn modulo(self, modulus: u64) -> Self {
        Self(self.0.modulo(modulus))
    }
}

impl Operation for Det {
    type Output = Scalar;

    fn start(self, context: Context) -> Result<Running<Scalar>> {
        if let Some(shape @ [_, _, _]) = self.0.matrix.shape() {
            return Err(Error::invalid(format!(
                "matrix is {}, a stack; that is for `DetStack`",
                describe_shape(shape)
            )));
        }
        self.0.start_then(context, |determinant| determinant.storage.get(0))
    }

    fn input_bytes(&self) -> usize {
        self.0.input_bytes()
    }

    fn is_light(&self) -> bool {
        const MOST_ENTRIES: usize = 32 * 32;
        let may_stay_exact = matches!(self.0.matrix.storage.listed(), Storage::Fractions(_));
        self.0.modulus.is_some() && self.0.matrix.len() <= MOST_ENTRIES && !may_stay_exact
    }
}

operation! {
    /// The [determinant](Det) of each matrix in a stack of shape c x n x n, as a list of c.
    ///
    /// For one matrix, the answer is an array with no axes and one entry.
    ///
    /// # Cost
    /// That of c determinants. Modulo a prime below 2^31, small matrices share vectors and inversions.
    pub struct DetStack -> Array;
    name "det";
    summary "The determinant of a matrix, or of each in a stack";
    /// let stack = Array::from([2, 0, 0, 3, 1, 2, 3, 4]).reshape(&[2, 2, 2])?;
    /// assert_eq!(engine.compute(DetStack::new(stack).modulo(7))?, Array::from([6, 5]));
    example "--matrix '[[1,2],[3,4]]' --mod 1e9+7";
    run det(DetInput);
    is_quick true;
    fields {
        required matrix: Array => MaybeSparse<3>, "n x n, or a stack c x n x n", in_form(Form::Square);
    }
    modular modulus;
}

async fn det(context: &Context, input: DetInput) -> Result<Array> {
    let MaybeSparse { given: InRing { shape, numbers }, pattern } = input.matrix;
    let order = square_order("matrix", &shape)?;
    if let Some(pattern) = pattern {
        return Box::pin(of_sparse(context, pattern, numbers, input.modulus)).await;
    }
    let stack = &shape[..shape.len() - 2];
    let count: usize = stack.iter().product();
    let values = match numbers {
        Numbers::Reduced(modulus, entries) => {
            if !stack.is_empty() {
                context.admit_answer(count as f64 * modulus.word_bytes() as f64, 0.0)?;
            }
            let values = modular(context, modulus, count, order, entries).await?;
            return Ok(Array::new(Extent::Shape(stack.into()), Storage::Residues(modulus, values)));
        }
        Numbers::Exact(_) if count * order == 0 => {
            context.admit_answer(count as f64 * size_of::<i64>() as f64, 0.0)?;
            Array::list(Storage::Signed(vec![1; count]))
        }
        // Boxed, so that the future of a small modular job stays small.
        Numbers::Exact(numbers) => {
            Box::pin(exact::determinants(context, count, order, numbers, Integers::new(input.modulus))).await?
        }
    };
    values.reshape(stack)
}

async fn of_sparse(
    context: &Context,
    pattern: Arc<Pattern>,
    numbers: Numbers,
    modulus: Option<Modulus>,
) -> Result<Array> {
    let (numerator, denominators) = match numbers {
        Numbers::Reduced(modulus, values) => {
            (sparse::determinant(context, SparseMatrix::reduced(context, modulus, pattern, values)?).await?, Vec::new())
        }
        Numbers::Exact(numbers) => {
            let (matrix, denominators) = SparseMatrix::cleared(context, pattern, numbers)?;
            admit_bits(denominators.iter().map(|denominator| denominator.bit_len() as u64 - 1).sum())?;
            (sparse::determinant(context, matrix).await?, denominators)
        }
    };
    Integers::new(modulus).over(vec![numerator], &balanced_product(&denominators, &UBig::clone))?.reshape(&[])
}

/// The determinants of `count` matrices, stored one after another.
pub async fn determinants(context: &Context, count: usize, order: usize, entries: Entries) -> Result<Entries> {
    Ok(match entries {
        Entries::Reduced(modulus, entries) => {
            Entries::Reduced(modulus, modular(context, modulus, count, order, entries).await?)
        }
        Entries::Exact(entries) if entries.is_empty() => Entries::Exact(vec![1.into(); count]),
        // Boxed, so that the future of a small modular job stays small.
        Entries::Exact(entries) => Entries::Exact(Box::pin(integer::determinants(context, order, &entries)).await?),
    })
}
