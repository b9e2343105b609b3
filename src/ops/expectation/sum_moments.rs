//! The moments of a sum of independent variables, found without its distribution.
//!
//! The factorial moments are the derivatives of the generating function at 1. All are kept as ring elements by
//! scaling the r-th by the r-th power of a common denominator.

use super::distribution::Distribution;
use super::problem::Problem;
use crate::arith::{cannot_invert, residue};
use crate::error::Result;
use crate::ops::context::Context;
use crate::ops::exact::{admit_bits, bit_length};
use crate::ops::ring::Ring;
use crate::ops::scalar::Scalar;
use dashu_base::{BitTest, Gcd};
use dashu_int::IBig;

pub struct SumMoments<'a> {
    pub factors: &'a [Distribution],
    /// How often each factor is taken.
    pub times: u64,
    /// The highest factorial moment of the value.
    pub listed: usize,
}

pub struct FoundMoments {
    pub mean: Scalar,
    pub variance: Scalar,
    pub factorial_moments: Vec<Scalar>,
}

impl Problem for SumMoments<'_> {
    type Answer = FoundMoments;

    fn has_residues(&self) -> bool {
        self.factors.iter().any(|factor| factor.is_residues)
    }

    fn most_bytes<R: Ring>(&self, ring: R) -> f64 {
        self.moment_bytes(ring, self.listed.max(2), self.factors.iter().map(Distribution::bits).sum())
    }

    async fn compute<R: Ring>(&self, context: &Context, ring: R) -> Result<FoundMoments> {
        let order = if context.wants("factorial_moments") { self.listed.max(2) } else { 2 };
        let mut scale = IBig::ONE;
        // Modulo a number, the denominators are inverted instead.
        if ring.modulus().is_none() {
            for factor in self.factors {
                scale *= &factor.total / IBig::from((&scale).gcd(&factor.total));
                admit_bits(order as u64 * bit_length(std::slice::from_ref(&scale)))?;
            }
        }
        context.memory().admit(self.moment_bytes(ring, order, scale.bit_len() as f64), "the moments")?;
        let moments = self.raised(ring, self.of_one_each(ring, &scale, order)?, order);
        let scale = ring.element(&scale);
        let moment = |r: usize| ring.quotient((moments[r].clone(), ring.pow(&scale, r as u64)));
        let variance = ring.add(&moments[2], &ring.mul(&moments[1], &ring.sub(&scale, &moments[1])));
        Ok(FoundMoments {
            mean: context.member("mean", || moment(1))?,
            variance: context.member("variance", || ring.quotient((variance, ring.mul(&scale, &scale))))?,
            factorial_moments: context.member("factorial_moments", || (1..=self.listed).map(moment).collect())?,
        })
    }
}

impl SumMoments<'_> {
    /// The memory for the moments up to `order`, with a common denominator of so many bits.
    fn moment_bytes<R: Ring>(&self, ring: R, order: usize, scale_bits: f64) -> f64 {
        let len: usize = self.factors.iter().map(|factor| factor.weights.len()).sum();
        // Each moment is longer than the one before by a denominator and the largest value of the sum.
        let mean_bits = order as f64 / 2.0 * (scale_bits + (self.times as f64 * len as f64 + 1.0).log2());
        // The moments of the sum and their quotients; and those of one factor and of all, which end at their degrees.
        (2 * order + 2 * order.min(len)) as f64 * ring.element_bytes(mean_bits)
    }

    /// The moments up to `order` when each factor is taken once; those that are left out are 0.
    fn of_one_each<R: Ring>(&self, ring: R, scale: &IBig, order: usize) -> Result<Vec<R::Element>> {
        let mut product = vec![ring.small(1)];
        for factor in self.factors {
            // The coefficients of f(1 + t), by Horner's rule.
            let mut shifted = vec![R::Element::default(); factor.weights.len().min(order + 1)];
            for weight in factor.weights.iter().rev() {
                for r in (1..shifted.len()).rev() {
                    shifted[r] = ring.add(&shifted[r], &shifted[r - 1]);
                }
                shifted[0] = ring.add(&shifted[0], &ring.element(weight));
            }
            let mut multiplier = ring.small(match ring.modulus() {
                None => scale / &factor.total,
                Some(modulus) => {
                    let inverse = modulus.inverse(residue(&factor.total, modulus));
                    inverse.ok_or_else(|| cannot_invert(&factor.total, modulus))?.into()
                }
            });
            for coefficient in &mut shifted[1..] {
                *coefficient = ring.mul(coefficient, &multiplier);
                multiplier = ring.mul(&multiplier, &ring.element(scale));
            }
            // The constant term is 1, so the product can be updated in place from the top.
            product.resize((product.len() + shifted.len() - 1).min(order + 1), R::Element::default());
            for r in (1..product.len()).rev() {
                for (k, coefficient) in shifted.iter().enumerate().take(r + 1).skip(1) {
                    product[r] = ring.add(&product[r], &ring.mul(coefficient, &product[r - k]));
                }
            }
        }
        let mut factorial = ring.small(1);
        for (r, coefficient) in product.iter_mut().enumerate().skip(1) {
            factorial = ring.mul(&factorial, &ring.small(r));
            *coefficient = ring.mul(coefficient, &factorial);
        }
        Ok(product)
    }

    /// The derivatives of P = A^times from those of A, by Leibniz's rule on A P' = times A' P.
    fn raised<R: Ring>(&self, ring: R, once: Vec<R::Element>, order: usize) -> Vec<R::Element> {
        let mut moments = vec![ring.small(1)];
        let times = ring.small(self.times);
        // Row n of Pascal's triangle, as far as it is needed.
        let mut row = vec![R::Element::default(); once.len()];
        row[0] = ring.small(1);
        for n in 0..order {
            let term = |k: usize| {
                let weight = ring.sub(&ring.mul(&times, &row[k - 1]), &row[k]);
                ring.mul(&ring.mul(&weight, &once[k]), &moments[n + 1 - k])
            };
            moments.push((1..once.len().min(n + 2)).fold(R::Element::default(), |sum, k| ring.add(&sum, &term(k))));
            for k in (1..row.len()).rev() {
                row[k] = ring.add(&row[k], &row[k - 1]);
            }
        }
        moments
    }
}
