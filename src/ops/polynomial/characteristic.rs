//! The characteristic polynomial modulo a prime power.
//!
//! **By products.** Take s random vectors, then their images under A, the images of those, and so on. If the first n of
//! that sequence are a basis, each of the next s is a combination of them. Those s relations are a matrix of
//! polynomials that presents the space as a module over x = A, so its determinant is the characteristic polynomial. That
//! matrix has order s and degree about n/s, and is cheap to interpolate. All this takes about 3n^3/2 multiply-adds.
//!
//! **Otherwise,** as when an eigenvalue has more than s vectors or the prime is small, the kernel for Hessenberg's form
//! gives it. That always works, but at the speed of the memory.

use super::geometric::Geometric;
use super::layers::Layers;
use crate::arith::{PrimePower, Residues, SplitMix64};
use crate::error::Result;
use crate::kernel::Hessenberg;
use crate::ops::linear::{Factored, Matrix};

/// From this order on, products are faster.
const KRYLOV_ORDER: usize = 256;

/// The coefficients of det(x I - A), lowest first. The matrix is not empty.
pub async fn polynomial(ring: PrimePower, matrix: Matrix<'_>) -> Result<Residues> {
    let Matrix { context, rows: order, .. } = matrix;
    // The relations have order s and a degree rounded up, so they are interpolated from fewer than 2n points.
    if order >= KRYLOV_ORDER
        && Geometric::exists(ring, 2 * order)
        && let Some(found) = by_products(ring, &matrix, (2 * order.isqrt()).next_multiple_of(16)).await?
    {
        return Ok(found);
    }
    Ok(context.run(Hessenberg { ring, order, entries: matrix.entries }).await?.values)
}

/// `None` if the sequence from so many vectors does not begin with a basis.
async fn by_products(ring: PrimePower, matrix: &Matrix<'_>, width: usize) -> Result<Option<Residues>> {
    let Matrix { context, modulus, rows: order, .. } = *matrix;
    let degree = order.div_ceil(width);
    context.plan_unknown_time();
    let mut blocks = vec![matrix.like([order, width], |row, col| modulus.reduce(SplitMix64(1).at(row * width + col)))?];
    for power in 0..degree {
        blocks.push(matrix.copy()?.times(blocks[power].copy()?).await?);
    }
    // Vector t of the sequence is vector t % width times x^(t / width).
    let places: Vec<(&Matrix, usize)> = (0..order + width).map(|t| (&blocks[t / width], t % width)).collect();
    let sequence = |row: usize, t: usize| places[t].0.get(row, places[t].1);
    let factored = Factored::square(ring, matrix.like([order, order], sequence)?).await?;
    if factored.rank() < order {
        return Ok(None);
    }
    let combinations = factored.solve(width, |row, next| sequence(row, order + next)).await?;

    // The relation whose highest term has vector i is row i, so the determinant is monic.
    let relations = matrix.like([degree + 1, width * width], |layer, entry| {
        let next = (entry / width + width - order % width) % width;
        let t = layer * width + entry % width;
        if t < order { modulus.neg(combinations.get(t, next)) } else { u64::from(t == order + next) }
    })?;
    let layers = Layers { order: width, degree, places: None };
    Ok(Some(layers.interpolated_determinant(context, ring, &relations.entries).await?.slice(0..order + 1)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arith::{Modulus, factorize};
    use crate::testing::{naive, random_residues, run_on_cpu};

    #[test]
    fn products_give_the_polynomial_or_give_up() {
        let mut random = fastrand::Rng::with_seed(1);
        for m in [998_244_353, 65521 * 65521, (1 << 61) - 1] {
            let ring = factorize(Modulus::new(m))[0];
            for (order, width) in [(1, 1), (12, 4), (13, 4), (15, 4), (20, 1), (9, 9)] {
                let entries = random_residues(ring.modulus, order * order, &mut random);
                let expected = naive::characteristic_polynomial(ring.modulus, order, &entries);
                let (found, of_identity) = run_on_cpu(async |context| {
                    let matrix = Matrix::new(&context, ring.modulus, [order, order], entries)?;
                    let identity = matrix.like([order, order], |row, col| u64::from(row == col))?;
                    Ok((by_products(ring, &matrix, width).await?, by_products(ring, &identity, width).await?))
                });
                assert_eq!(found, Some(expected), "order {order}, modulo {m}");
                assert_eq!(of_identity.is_some(), width == order);
            }
        }
    }
}
