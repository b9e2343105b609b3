//! Evaluation and interpolation at the points 1, q, q^2, .., each by products of polynomials.
//!
//! With T(k) = q^(k(k-1)/2), q^(jk) is T(j + k) / (T(j) T(k)), which makes an evaluation one product: Bluestein's.

use crate::arith::{Modulus, PrimePower, Residues};
use crate::error::Result;
use crate::kernel::Convolve;
use crate::memory::Reservation;
use crate::ops::Context;
use crate::ops::linear::Matrix;
use crate::ops::sequences::coefficients;
use std::ops::Range;

pub struct Geometric<'a> {
    context: &'a Context,
    modulus: Modulus,
    /// Their differences are units.
    pub points: Vec<u64>,
    /// T(k), for twice as many k as there are points.
    triangular: Vec<u64>,
    inverse_triangular: Vec<u64>,
    /// F(k) is the product of q^t - 1 for t from 1 to k. These are 1/F(k), up to the number of points.
    inverse_factorials: Vec<u64>,
    _reservation: Reservation,
}

impl<'a> Geometric<'a> {
    /// Whether some unit's first powers, up to this one, differ modulo the prime.
    pub fn exists(ring: PrimePower, count: usize) -> bool {
        ring.prime > count as u64 + 1
    }

    /// So many points, at least one, which [exist](Self::exists).
    pub fn new(context: &'a Context, ring: PrimePower, count: usize) -> Result<Self> {
        let modulus = ring.modulus;
        let reservation = context.reserve(12.0 * size_of::<u64>() as f64 * count as f64, "the polynomial")?;
        let try_ratio = |ratio: u64| {
            let mut factorials =
                running_products(modulus, modulus.powers(ratio).skip(1).take(count).map(|x| modulus.sub(x, 1)));
            modulus.invert_all(&mut factorials).map(|()| (ratio, factorials))
        };
        let (ratio, inverse_factorials) = (2..ring.prime).find_map(try_ratio).expect("a primitive root will do");
        let inverse = modulus.inverse(ratio).expect("it is below the prime");
        Ok(Self {
            context,
            modulus,
            points: modulus.powers(ratio).take(count).collect(),
            triangular: running_products(modulus, modulus.powers(ratio).take(2 * count)),
            inverse_triangular: running_products(modulus, modulus.powers(inverse).take(count)),
            inverse_factorials,
            _reservation: reservation,
        })
    }

    /// The values of polynomials at these points: a row for each point, and a column for each polynomial.
    ///
    /// `given` has a column of coefficients for each, no longer than the list of all points.
    pub async fn evaluate(&self, given: &Matrix<'a>, points: Range<usize>) -> Result<Matrix<'a>> {
        let modulus = self.modulus;
        let degree = given.rows - 1;
        let reversed = given.like([given.cols, given.rows], |polynomial, index| {
            modulus.mul(given.get(degree - index, polynomial), self.inverse_triangular[degree - index])
        })?;
        let b = Residues::collect(modulus, self.triangular[points.start..points.end + degree].iter().copied());
        let request =
            Convolve { modulus, a: reversed.entries, a_len: given.rows, b, wanted: degree..degree + points.len() };
        let sums =
            Matrix::new(self.context, modulus, [given.cols, points.len()], coefficients(self.context, request).await?)?;
        given.like([points.len(), given.cols], |point, polynomial| {
            modulus.mul(sums.get(polynomial, point), self.inverse_triangular[points.start + point])
        })
    }

    /// The coefficients of the polynomial that has these values at all the points.
    ///
    /// By Lagrange's formula, its reverse is the product of all (1 - q^i x), times the sum of c(i) / (1 - q^i x). There
    /// c(i) is a value over the product of its point's differences from the others. The first factor is given by the
    /// q-binomial theorem, and coefficient k of the second is the polynomial c at the point q^k.
    pub async fn interpolate(&self, values: &[u64]) -> Result<Residues> {
        let Self { context, modulus, .. } = *self;
        let count = values.len();
        let last = count - 1;
        let with_sign = |negations: usize, x: u64| if negations % 2 == 1 { modulus.neg(x) } else { x };
        let inverse_factorials = &self.inverse_factorials;
        let weighted = Matrix::from_fn(context, modulus, [count, 1], |i, _| {
            let factorials = modulus.mul(inverse_factorials[i], inverse_factorials[last - i]);
            let power = modulus.mul(self.triangular[last - i], self.inverse_triangular[last]);
            with_sign(last - i, modulus.product([values[i], factorials, power]))
        })?;
        let series = self.evaluate(&weighted, 0..count).await?;
        let factorial = modulus.inverse(inverse_factorials[count]).expect("it is an inverse");
        let vanishing = Residues::from_fn(modulus, count, |k| {
            let binomial = modulus.product([factorial, inverse_factorials[k], inverse_factorials[count - k]]);
            with_sign(k, modulus.mul(binomial, self.triangular[k]))
        });
        let request = Convolve { modulus, a: series.entries, a_len: count, b: vanishing, wanted: 0..count };
        Ok(Residues::collect(modulus, coefficients(context, request).await?.iter().rev()))
    }
}

/// 1, and then the product of each start of the factors.
fn running_products(modulus: Modulus, factors: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut products = vec![1];
    for factor in factors {
        products.push(modulus.mul(products[products.len() - 1], factor));
    }
    products
}
