//! Ranks and systems of equations with a sparse matrix, for any modulus and exactly.
//!
//! An elimination modulo a prime proposes the pivots. Their rows and columns are a regular square, and all else comes from
//! solving that: the [dense proofs](crate::ops::linear::exact_systems), with sparse products.

use super::elimination::{Goal, factor};
use super::factors::Factors;
use super::matrix::{SparseIntegers, SparseMatrix, is_sparse, others, positions_of};
use super::structure::Structure;
use crate::arith::{Modulus, PrimePower, Residues, factorize, join_prime_powers};
use crate::error::{Error, Result};
use crate::memory::Reservation;
use crate::ops::exact::{check_consistent, choose_primes, too_few_primes};
use crate::ops::linear::bounds::{minor_bits, solution_bits};
use crate::ops::linear::lifting::{self, Lifter};
use crate::ops::linear::regular::{self, System};
use crate::ops::linear::{Echelon, Factored, IntegerMatrix, Matrix, as_field};
use crate::ops::ring::Ring;
use crate::ops::{Context, Entries};
use crate::sparse::{NONE, maximum_matching};
use rayon::prelude::*;

/// Up to so many right sides or null vectors are found one by one, whatever the matrix.
const FEW_COLUMNS: usize = 16;
/// Up to this order, more of them are found faster by the products of the dense method.
const DENSE_ORDER: usize = 1024;
/// Up to so many null vectors, the leftmost pivots are read off those.
const MOST_NULL_VECTORS: usize = 128;

/// Whether a system with so many entries and right sides is best solved as a sparse one.
pub fn suits_system(shape @ [rows, cols]: [usize; 2], entries: usize, sides: usize) -> bool {
    is_sparse(shape, entries) && (sides + cols.saturating_sub(rows) <= FEW_COLUMNS || rows.max(cols) > DENSE_ORDER)
}

/// The numerators of X, row by row, and their denominator.
type Solved<R> = (Vec<<R as Ring>::Element>, <R as Ring>::Element);

async fn eliminate<R: Ring>(
    context: &Context,
    matrix: &SparseMatrix<R>,
    ring: PrimePower,
    goal: Goal,
) -> Result<Factors> {
    let structure = match goal {
        Goal::LeftmostPivots => Structure::with_analysis(context, &matrix.pattern, None, goal.needs(ring))?,
        _ => Structure::new(context, &matrix.pattern, matrix.is_symmetric(), goal.needs(ring))?,
    };
    factor(context, ring, &structure, matrix.residues(ring.modulus), goal).await
}

/// The primes that may propose pivots: the ring's own, or one after another.
fn fields<R: Ring>(ring: R) -> Box<dyn Iterator<Item = PrimePower> + Send> {
    match ring.modulus() {
        Some(modulus) => Box::new(as_field(modulus).into_iter()),
        None => Box::new(lifting::primes()),
    }
}

/// X with A X = B, for a square A that is not empty. The error is `undefined` if its determinant is no unit, or is 0.
pub async fn solve_regular<R: Ring>(
    context: &Context,
    matrix: &SparseMatrix<R>,
    sides: Vec<R::Element>,
) -> Result<Solved<R>> {
    let ring = matrix.ring;
    let order = matrix.pattern.rows;
    if !suits_system(matrix.shape(), matrix.pattern.len(), sides.len() / order) {
        let (matrix, _reservation) = matrix.to_dense(context)?;
        return regular::in_ring(context, ring, System { order, matrix, sides }).await;
    }
    if let Some(modulus) = ring.modulus() {
        return solve_modulo(context, matrix, modulus, &sides).await;
    }
    context.plan_unknown_time();
    for field in lifting::primes() {
        if let Some(solved) = lift(context, matrix, field, &sides).await? {
            return Ok(solved);
        }
        if has_kernel_vector(context, matrix, field).await? {
            return Err(Error::undefined("the matrix is singular"));
        }
    }
    Err(too_few_primes())
}

async fn solve_modulo<R: Ring>(
    context: &Context,
    matrix: &SparseMatrix<R>,
    modulus: Modulus,
    sides: &[R::Element],
) -> Result<Solved<R>> {
    let ring = matrix.ring;
    let order = matrix.pattern.rows;
    let count = sides.len() / order;
    let powers = factorize(modulus);
    let _parts = context.reserve(8.0 * sides.len() as f64 * (powers.len() + 2) as f64, "the solution")?;
    let Some(&hardest) = powers.first() else { return Ok((sides.to_vec(), ring.small(1))) };
    let structure = Structure::new(context, &matrix.pattern, matrix.is_symmetric(), Goal::Solving.needs(hardest))?;
    let mut parts = Vec::new();
    for &power in &powers {
        let factors = factor(context, power, &structure, matrix.residues(power.modulus), Goal::Solving).await?;
        if !factors.is_regular() {
            return Err(regular::singular_modulo(power));
        }
        let side = |col| {
            Residues::collect(
                power.modulus,
                (0..order).map(|row| ring.residue(&sides[row * count + col], power.modulus)),
            )
        };
        let mut columns: Vec<Residues> = Vec::with_capacity(count);
        let at_once = rayon::current_num_threads().max((2e8 / factors.solving_nanoseconds()) as usize);
        for first in (0..count).step_by(at_once) {
            columns.par_extend((first..count.min(first + at_once)).into_par_iter().map(|col| factors.solve(side(col))));
            context.pause().await;
        }
        parts.push(Residues::from_fn(power.modulus, sides.len(), |index| columns[index % count].get(index / count)));
    }
    let solution = ring.elements(Entries::Reduced(modulus, join_prime_powers(modulus, &powers, &parts, sides.len())));
    // No certificate covers the substitutions.
    let holds =
        |index: usize| matrix.row_times(index / count, |col| &solution[col * count + index % count]) == sides[index];
    if !(0..sides.len()).into_par_iter().all(holds) {
        return Err(Error::verification("the factors of a matrix do not solve its equations"));
    }
    Ok((solution, ring.small(1)))
}

/// For a ring without a modulus. `None` if the matrix is singular modulo this prime.
async fn lift<R: Ring>(
    context: &Context,
    matrix: &SparseMatrix<R>,
    field: PrimePower,
    sides: &[R::Element],
) -> Result<Option<Solved<R>>> {
    let ring = matrix.ring;
    let order = matrix.pattern.rows;
    let factors = eliminate(context, matrix, field, Goal::Solving).await?;
    if !factors.is_regular() {
        return Ok(None);
    }
    let integers = SparseIntegers { pattern: &matrix.pattern, values: ring.as_integers(&matrix.values) };
    let sides = IntegerMatrix::new([order, sides.len() / order], ring.as_integers(sides));
    let solution = Lifter::sparse(context, integers, &factors)?.solve(sides, solution_bits(integers, sides)).await?;
    let solution = solution.expect("it had no limit on its steps");
    Ok(Some((ring.elements(Entries::Exact(solution.numerators.entries)), ring.small(solution.denominator))))
}

/// Rows and columns whose square is regular modulo a prime. Both ascend, which keeps a symmetric matrix so.
struct Pivots {
    field: PrimePower,
    rows: Vec<u32>,
    cols: Vec<u32>,
}

/// Some columns, as the combinations of the pivots' columns that are right in the pivots' rows.
struct Combinations<R: Ring> {
    solved: Solved<R>,
    /// For each, whether it is right in the other rows too.
    hold: Vec<bool>,
    _reservation: Reservation,
}

impl Pivots {
    fn of(factors: &Factors) -> Self {
        let [rows, cols] = [&factors.pivot_rows, &factors.pivot_cols].map(|lines| {
            let mut lines = lines.clone();
            lines.sort_unstable();
            lines
        });
        Self { field: factors.ring, rows, cols }
    }

    /// The columns that have entries but no pivot.
    fn dependent_cols<R: Ring>(&self, matrix: &SparseMatrix<R>) -> Vec<u32> {
        let mut cols = matrix.pattern.used_cols();
        cols.retain(|col| self.cols.binary_search(col).is_err());
        cols
    }

    /// For some columns of the matrix, and then those of `sides`, which has `side_count` of them.
    async fn combine<R: Ring>(
        &self,
        context: &Context,
        matrix: &SparseMatrix<R>,
        cols: &[u32],
        sides: &[R::Element],
        side_count: usize,
    ) -> Result<Combinations<R>> {
        let ring = matrix.ring;
        let width = cols.len() + side_count;
        let entry = |row: u32, index: usize| match cols.get(index) {
            Some(&col) => matrix.get([row, col]).cloned().unwrap_or_default(),
            None => sides[row as usize * side_count + index - cols.len()].clone(),
        };
        let reservation =
            context.reserve(2.0 * self.rows.len() as f64 * width as f64 * ring.element_bytes(0.0), "the solution")?;
        let wanted: Vec<R::Element> =
            self.rows.iter().flat_map(|&row| (0..width).map(move |index| entry(row, index))).collect();
        let square = matrix.select(context, &self.rows, &self.cols)?;
        let solved = match ring.modulus() {
            _ if wanted.is_empty() => (wanted, ring.small(1)),
            None if suits_system(square.shape(), square.pattern.len(), width) => {
                let solved = lift(context, &square, self.field, &wanted).await?;
                solved.ok_or_else(|| Error::verification("the pivots of a matrix are not independent"))?
            }
            // Boxed, since solving may ask for a kernel vector.
            _ => solve_boxed(context, &square, wanted).await?,
        };
        let (numerators, denominator) = &solved;
        let other_rows = others(&self.rows, matrix.pattern.rows);
        let rest = matrix.select(context, &other_rows, &self.cols)?;
        let holds = |index: usize| {
            let is_right = |(at, &row): (usize, &u32)| {
                rest.row_times(at, |step| &numerators[step * width + index])
                    == ring.mul(&entry(row, index), denominator)
            };
            other_rows.iter().enumerate().all(is_right)
        };
        Ok(Combinations { hold: (0..width).into_par_iter().map(holds).collect(), solved, _reservation: reservation })
    }
}

fn solve_boxed<'a, R: Ring + 'a>(
    context: &'a Context,
    matrix: &'a SparseMatrix<R>,
    sides: Vec<R::Element>,
) -> std::pin::Pin<Box<dyn Future<Output = Result<Solved<R>>> + Send + 'a>> {
    Box::pin(solve_regular(context, matrix, sides))
}

/// For an exact square that is singular modulo the prime: whether a column depends on the pivots', which proves it singular.
pub(super) async fn has_kernel_vector<R: Ring>(
    context: &Context,
    matrix: &SparseMatrix<R>,
    field: PrimePower,
) -> Result<bool> {
    if maximum_matching(&matrix.pattern).len() < matrix.pattern.rows {
        return Ok(true);
    }
    let pivots = Pivots::of(&eliminate(context, matrix, field, Goal::Rank).await?);
    let free_col = others(&pivots.cols, matrix.pattern.cols)[0];
    Ok(pivots.combine(context, matrix, &[free_col], &[], 0).await?.hold[0])
}

/// Over the rationals, or modulo a prime.
pub async fn rank<R: Ring>(context: &Context, mut matrix: SparseMatrix<R>) -> Result<usize> {
    let ring = matrix.ring;
    // A tall matrix has the fewer columns to account for.
    if ring.modulus().is_none() && matrix.pattern.used_rows().len() < matrix.pattern.used_cols().len() {
        matrix = matrix.transposed(context)?;
    }
    for field in fields(ring) {
        let pivots = Pivots::of(&eliminate(context, &matrix, field, Goal::Rank).await?);
        let rank = pivots.rows.len();
        if ring.modulus().is_some() || rank == maximum_matching(&matrix.pattern).len() {
            return Ok(rank);
        }
        let dependent = pivots.dependent_cols(&matrix);
        let is_proved = if dependent.len() <= FEW_COLUMNS {
            !pivots.combine(context, &matrix, &dependent, &[], 0).await?.hold.contains(&false)
        } else {
            larger_minors_vanish(context, &matrix, field, rank).await?
        };
        if is_proved {
            return Ok(rank);
        }
    }
    Err(too_few_primes())
}

/// If the rank is at most `rank` modulo primes whose product is above all larger minors, then those are 0.
async fn larger_minors_vanish<R: Ring>(
    context: &Context,
    matrix: &SparseMatrix<R>,
    field: PrimePower,
    rank: usize,
) -> Result<bool> {
    let integers = SparseIntegers { pattern: &matrix.pattern, values: matrix.ring.as_integers(&matrix.values) };
    let primes = choose_primes(minor_bits(integers, rank + 1), 0, |_| true)?;
    let structure = Structure::new(context, &matrix.pattern, matrix.is_symmetric(), Goal::Rank.needs(field))?;
    for (index, &prime) in primes.iter().enumerate() {
        context.next_round_does(index..index + 1, primes.len());
        let field = PrimePower::of_prime(prime.get());
        if factor(context, field, &structure, matrix.residues(prime), Goal::Rank).await?.rank() > rank {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Those of the reduced echelon form, modulo a prime.
async fn leftmost_pivots<R: Ring>(context: &Context, matrix: &SparseMatrix<R>, field: PrimePower) -> Result<Pivots> {
    let factors = eliminate(context, matrix, field, Goal::Nullspace).await?;
    let mut pivots = Pivots::of(&factors);
    let dependent = pivots.dependent_cols(matrix);
    if dependent.len() > MOST_NULL_VECTORS {
        drop(factors);
        return Ok(Pivots::of(&eliminate(context, matrix, field, Goal::LeftmostPivots).await?));
    }
    if !dependent.is_empty() {
        // A column is free if a null vector ends in it. Any basis of the columns is regular in any basis of the rows.
        let mut cols = matrix.pattern.used_cols();
        context.memory().admit(24.0 * dependent.len() as f64 * matrix.pattern.cols as f64, "the nullspace")?;
        let vectors: Vec<Residues> = dependent.par_iter().map(|&col| factors.null_vector(col)).collect();
        let from_end = |vector: usize, back: usize| vectors[vector].get(cols[cols.len() - 1 - back] as usize);
        let reversed = Matrix::from_fn(context, field.modulus, [vectors.len(), cols.len()], from_end)?;
        let ends = Factored::echelon(field, reversed).await?.pivot_cols;
        let free_cols: Vec<u32> = ends.iter().map(|&back| cols[cols.len() - 1 - back]).collect();
        let positions = positions_of(&free_cols, matrix.pattern.cols);
        cols.retain(|&col| positions[col as usize] == NONE);
        pivots.cols = cols;
    }
    Ok(pivots)
}

/// The reduced echelon form of a system with so many right sides. `None` if there is no solution.
///
/// Unless the ring is a field, the matrix is square, and the error is `undefined` if it is not regular.
pub async fn echelon<R: Ring>(
    context: &Context,
    matrix: &SparseMatrix<R>,
    sides: Vec<R::Element>,
    side_count: usize,
) -> Result<Option<Echelon<R::Element>>> {
    let ring = matrix.ring;
    let [rows, cols] = matrix.shape();
    let echelon = |pivot_cols: &[u32], free_cols: &[u32], (numerators, denominator): Solved<R>| {
        let [pivot_cols, free_cols] =
            [pivot_cols, free_cols].map(|cols| cols.iter().map(|&col| col as usize).collect());
        Some(Echelon { pivot_cols, free_cols, numerators, denominator, side_denominator: ring.small(1) })
    };
    // A square matrix is usually regular, and then needs no search for its pivot columns.
    if rows == cols {
        let solved = match ring.modulus() {
            Some(modulus) => match solve_modulo(context, matrix, modulus, &sides).await {
                Err(error) if error.kind() == crate::ErrorKind::Undefined && as_field(modulus).is_some() => None,
                outcome => Some(outcome?),
            },
            None => lift(context, matrix, fields(ring).next().expect("there are primes"), &sides).await?,
        };
        if let Some(solved) = solved {
            return Ok(echelon(&others(&[], cols), &[], solved));
        }
    }
    for field in fields(ring) {
        let pivots = leftmost_pivots(context, matrix, field).await?;
        // Modulo a prime the pivots are certain. Otherwise the columns that have none must prove them.
        let free_cols = match ring.modulus() {
            _ if context.wants("nullspace") => others(&pivots.cols, cols),
            Some(_) => Vec::new(),
            None if pivots.rows.len() < rows => pivots.dependent_cols(matrix),
            None => pivots.dependent_cols(matrix).into_iter().filter(|col| Some(col) < pivots.cols.last()).collect(),
        };
        let Combinations { solved, hold, .. } = pivots.combine(context, matrix, &free_cols, &sides, side_count).await?;
        let (free_hold, sides_hold) = hold.split_at(free_cols.len());
        let (numerators, _) = &solved;
        let needs_only_earlier = |(index, free_col): (usize, &u32)| {
            let later = pivots.cols.partition_point(|col| col < free_col)..pivots.cols.len();
            later.into_iter().all(|step| numerators[step * hold.len() + index] == R::Element::default())
        };
        if !free_hold.contains(&false) && free_cols.iter().enumerate().all(needs_only_earlier) {
            return Ok(if sides_hold.contains(&false) { None } else { echelon(&pivots.cols, &free_cols, solved) });
        }
        check_consistent(ring.modulus().is_none())?;
    }
    Err(too_few_primes())
}
