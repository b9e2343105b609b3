//! Linear systems: one elimination, then two substitutions.

use super::exact::{Unknowns, reduce};
use super::ring::Ring;
use super::{Context, Entries, det};
use crate::arith::{Modulus, PrimePower, Residues, cannot_invert, factorize, join_prime_powers, residue};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{Lu, Solve};
use dashu_int::IBig;

/// A X = B, both row-major. The order is at least 1, and B has at least one column.
pub struct System<E> {
    pub order: usize,
    pub matrix: Vec<E>,
    pub sides: Vec<E>,
}

/// A bound on the memory that [`solve`] takes beside the system, whose exact determinant has at most so many bits.
pub fn most_bytes<R: Ring>(ring: R, order: usize, cols: usize, bits: u64) -> f64 {
    let entries = order * (order + cols);
    match ring.modulus() {
        // For each prime power: the system, its factors, a triangle, and the sides with their padded copies.
        Some(modulus) => (factorize(modulus).len() * modulus.word_bytes() * 6 * (entries + 16 * order)) as f64,
        None => Unknowns { count: order * cols, bits, input_len: 3 * entries, product_len: 0 }.most_bytes(),
    }
}

/// The numerators of X and their denominator. The error is `undefined` if the determinant is no unit, or is 0.
pub async fn solve<R: Ring>(
    context: &Context,
    ring: R,
    system: System<R::Element>,
) -> Result<(Vec<R::Element>, R::Element)> {
    let order = system.order;
    if ring.modulus().is_none() || system.sides.len() > order * order / 2 {
        context.plan_unknown_time();
    }
    match (ring.entries(system.matrix), ring.entries(system.sides)) {
        (Entries::Reduced(modulus, matrix), Entries::Reduced(_, sides)) => {
            let powers = factorize(modulus);
            let part = |&power: &PrimePower| {
                modulo(context, power, order, matrix.reduced(power.modulus), sides.reduced(power.modulus))
            };
            let parts = context.all(powers.iter().map(part).collect::<Vec<_>>()).await?;
            let joined = join_prime_powers(modulus, &powers, &parts, sides.len());
            Ok((ring.elements(Entries::Reduced(modulus, joined)), ring.small(1)))
        }
        (Entries::Exact(matrix), Entries::Exact(sides)) => {
            let (numerators, determinant) = exact(context, order, matrix, sides).await?;
            Ok((ring.elements(Entries::Exact(numerators)), ring.element(&determinant)))
        }
        _ => unreachable!("both are in one ring"),
    }
}

/// By Cramer's rule, X times the determinant is a matrix of determinants, which Hadamard's bound covers.
async fn exact(context: &Context, order: usize, matrix: Vec<IBig>, sides: Vec<IBig>) -> Result<(Vec<IBig>, IBig)> {
    let determinant = det::integer::determinants(context, order, &matrix).await?.remove(0);
    if determinant.is_zero() {
        return Err(Error::new(ErrorKind::Undefined, "the equations have no single solution"));
    }
    let bits = det::integer::hadamard_bits(matrix.chunks(order).zip(sides.chunks(sides.len() / order)));
    let unknowns = Unknowns { count: sides.len(), bits, input_len: 3 * (matrix.len() + sides.len()), product_len: 0 };
    let scaled = async |prime: Modulus| {
        let field = PrimePower::of_prime(prime.get());
        let solution = modulo(context, field, order, reduce(&matrix, prime), reduce(&sides, prime)).await?;
        Ok(Residues::collect(prime, solution.iter().map(prime.multiplier(residue(&determinant, prime)))))
    };
    let numerators = unknowns.solve(context, |prime| residue(&determinant, prime) != 0, scaled).await?;
    Ok((numerators, determinant))
}

/// With P A = L U, solves L Y = P B and then U X = Y.
async fn modulo(context: &Context, ring: PrimePower, n: usize, matrix: Residues, sides: Residues) -> Result<Residues> {
    let modulus = ring.modulus;
    let cols = sides.len() / n;
    let matrix_bytes = matrix.bytes().len() as f64;
    let side_bytes = sides.bytes().len() as f64;
    // The factors take the place of A.
    let _system = context.reserve(matrix_bytes + side_bytes, "the equations")?;
    let found = context.run(Lu::factors(ring, n, matrix)).await?;
    // One triangle at a time, with its right sides, and Y.
    let _triangular_system = context.reserve(matrix_bytes + 2.0 * side_bytes, "the equations")?;
    let factors = found.factors.expect("they were asked for");
    let lu = |row: usize, col: usize| factors.lu.get(row * factors.stride + col);
    let mut inverses: Vec<u64> = (0..n).map(|i| lu(i, i)).collect();
    modulus.invert_all(&mut inverses).ok_or_else(|| cannot_invert(found.values.get(0), modulus))?;
    let mut source_row: Vec<usize> = (0..n).collect();
    for (step, &other) in factors.swaps.iter().enumerate() {
        source_row.swap(step, other as usize);
    }

    let table = |cols: usize, entry: &(dyn Fn(usize, usize) -> u64 + Sync)| {
        Residues::from_fn(modulus, n * cols, |index| entry(index / cols, index % cols))
    };
    let lower = table(n, &lu);
    let sides = table(cols, &|i, j| sides.get(source_row[i] * cols + j));
    let halfway = context.run(Solve { modulus, order: n, lower, sides }).await?;
    // With its rows divided by their pivots and both its axes reversed, U is a unit lower triangle too.
    let lower = table(n, &|i, j| if j < i { modulus.mul(lu(n - 1 - i, n - 1 - j), inverses[n - 1 - i]) } else { 0 });
    let sides = table(cols, &|i, j| modulus.mul(halfway.get((n - 1 - i) * cols + j), inverses[n - 1 - i]));
    let reversed = context.run(Solve { modulus, order: n, lower, sides }).await?;
    Ok(table(cols, &|i, j| reversed.get((n - 1 - i) * cols + j)))
}
