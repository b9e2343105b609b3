//! The characteristic polynomial, and the determinant of a matrix of polynomials.

use super::characteristic;
use super::{Layers, PolynomialDeterminant};
use crate::arith::{Modulus, PrimePower, Residues, factorize, join_prime_powers};
use crate::error::{Error, Result};
use crate::ops::array::{Array, Storage, describe_shape};
use crate::ops::cleared::Cleared;
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::entries::Numbers;
use crate::ops::exact::Unknowns;
use crate::ops::field::Form;
use crate::ops::footprint::ITEM_BYTES;
use crate::ops::input::InRing;
use crate::ops::linear::{HeldIntegers, IntegerMatrix, Matrix, bounds, square_order};
use crate::ops::ring::Integers;
use dashu_base::BitTest;
use dashu_int::{IBig, UBig};

/// The work on a matrix holds at most so many times its entries.
const COPIES: usize = 7;

operation! {
    /// The n + 1 coefficients of det(x I - A), lowest first. The modulus need not be prime.
    ///
    /// # Cost
    /// About 3n^3/2 multiply-adds for each prime power of the modulus, or for each 30 bits of Hadamard's bound. They are
    /// several times slower if the prime is below 2n, or an eigenvalue has more than 2 sqrt(n) vectors.
    pub struct Charpoly -> Array;
    name "charpoly";
    summary "The characteristic polynomial of a matrix";
    /// assert_eq!(engine.compute(Charpoly::new([[1, 2], [3, 4]]))?, Array::from([-2, -5, 1]));
    example "--matrix '[[1,2],[3,4]]'";
    run charpoly(CharpolyInput);
    fields {
        required matrix: Array => InRing<2, 2>, "n x n", in_form(Form::Square);
    }
    modular modulus;
}

operation! {
    /// The n d + 1 coefficients of det(A0 + A1 x + .. + Ad x^d), lowest first. The modulus need not be prime.
    ///
    /// # Cost
    /// A [characteristic polynomial](Charpoly) of order n d, or n d + 1 determinants of order n, whichever is less. Modulo
    /// a prime below n d it can cost as much as the exact answer.
    pub struct PolyDet -> Array;
    name "poly-det";
    summary "The determinant of a matrix of polynomials";
    /// let layers = Array::from([1, 2, 3, 4, 1, 0, 0, 0]).reshape(&[2, 2, 2])?;
    /// assert_eq!(engine.compute(PolyDet::new(layers))?, Array::from([-2, 4, 0]));
    example "--matrices '[[[1,2],[3,4]],[[1,0],[0,0]]]'";
    run poly_det(PolyDetInput);
    fields {
        required matrices: Array => InRing<2, 3>, "(d+1) x n x n: the matrices of 1, x, .., x^d", in_form(Form::Square);
    }
    modular modulus;
}

async fn charpoly(context: &Context, input: CharpolyInput) -> Result<Array> {
    let order = square_order("matrix", &input.matrix.shape)?;
    let ring = Integers::new(input.modulus);
    if order == 0 {
        return ring.over(vec![IBig::ONE], &UBig::ONE);
    }
    let numbers = match input.matrix.numbers {
        Numbers::Reduced(modulus, entries) => {
            context.plan_memory(|| {
                (COPIES * (order + 16).pow(2) * modulus.word_bytes()) as f64
                    + (100 << 20).min(300 * order * order) as f64
            });
            let polynomial = modular_charpoly(Matrix::new(context, modulus, [order, order], entries)?).await?;
            return Ok(Array::list(Storage::Residues(modulus, polynomial)));
        }
        Numbers::Exact(numbers) => numbers,
    };
    let cleared = Cleared::by_lines(context, numbers, [order, order])?;
    let matrix = IntegerMatrix::square(order, &cleared.numerators);
    if !cleared.denominators.iter().all(UBig::is_one) {
        // With the denominators on the diagonal of D, x I - A is x D less the numerators, over D.
        let entry = |row: usize, col: usize| match row.checked_sub(order) {
            None => matrix.get(row, col),
            Some(row) if row == col => cleared.denominators[row].as_ibig(),
            Some(_) => const { &IBig::ZERO },
        };
        let mut layers = HeldIntegers::copied(context, [2 * order, order], entry)?;
        layers.entries[..order * order].iter_mut().for_each(|entry| *entry = -std::mem::take(entry));
        let determinant = PolynomialDeterminant::new(context, Layers { order, degree: 1, places: None })?;
        return exact_quotients(context, &determinant, &layers.entries, &cleared.whole_denominator(), ring).await;
    }
    let bits = bounds::principal_sum_bits(matrix);
    let unknowns = Unknowns { count: order + 1, bits, input_len: COPIES * order * order, product_len: 4 * order };
    context.admit_answer(unknowns.answer_bytes(), order as f64 * ITEM_BYTES)?;
    context.plan_memory(|| unknowns.most_bytes());
    let modulo = async |prime: Modulus, [entries]: [Residues; 1]| {
        let matrix = Matrix::new(context, prime, [order, order], entries)?;
        characteristic::polynomial(PrimePower::of_prime(prime.get()), matrix).await
    };
    ring.over(unknowns.solve(context, [matrix.entries], |_| true, modulo).await?, &UBig::ONE)
}

async fn modular_charpoly(matrix: Matrix<'_>) -> Result<Residues> {
    let Matrix { modulus, rows: order, .. } = matrix;
    let powers = factorize(modulus);
    if let [ring] = powers[..] {
        return characteristic::polynomial(ring, matrix).await;
    }
    matrix.context.plan_unknown_time();
    let mut parts = Vec::new();
    for &ring in &powers {
        parts.push(characteristic::polynomial(ring, matrix.reduced(ring.modulus)?).await?);
    }
    Ok(join_prime_powers(modulus, &powers, &parts, order + 1))
}

async fn poly_det(context: &Context, input: PolyDetInput) -> Result<Array> {
    let InRing { shape, numbers } = input.matrices;
    let ring = Integers::new(input.modulus);
    // JSON writes a stack of empty matrices with only two axes.
    let (count, order) = match shape[..] {
        [count, 0] => (count, 0),
        [count, _, _] => (count, square_order("matrices", &shape)?),
        _ => (0, 0),
    };
    if count == 0 {
        let found = describe_shape(&shape);
        return Err(Error::invalid(format!("matrices is {found}; give a stack of at least one, (d+1) x n x n")));
    }
    if order == 0 {
        return ring.over(vec![IBig::ONE], &UBig::ONE);
    }
    let determinant = PolynomialDeterminant::new(context, Layers { order, degree: count - 1, places: None })?;
    match numbers {
        Numbers::Reduced(modulus, coefficients) => {
            Ok(Array::list(Storage::Residues(modulus, determinant.modulo(modulus, &coefficients).await?)))
        }
        Numbers::Exact(numbers) => {
            let cleared = Cleared::new(context, numbers, order, |index| index / order % order)?;
            exact_quotients(context, &determinant, &cleared.numerators, &cleared.whole_denominator(), ring).await
        }
    }
}

/// The exact determinant of the matrix with these coefficients, over a denominator.
async fn exact_quotients(
    context: &Context,
    determinant: &PolynomialDeterminant<'_>,
    coefficients: &[IBig],
    denominator: &UBig,
    ring: Integers,
) -> Result<Array> {
    let unknowns = determinant.unknowns(coefficients)?;
    let _quotients = unknowns.reserve_quotients(context, denominator.bit_len() as u64 - 1, 0.0)?;
    let numerators = determinant.exact(coefficients).await?;
    ring.over(numerators, denominator)
}
