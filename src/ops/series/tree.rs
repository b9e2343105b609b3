//! The products of 1 - a x over ever larger groups of points a, and the two walks through them.
//!
//! Going up adds the fractions w / (1 - a x). Going down is the transpose of that, and evaluates a polynomial f: its value
//! at a is the last of n coefficients of f reversed, over 1 - a x. Neither walk divides by anything but a series that starts
//! with 1, so they serve any modulus.

use super::domain::Domain;
use super::polynomial::Polynomial;
use super::product::pair_products;
use crate::arith::{Modulus, Residues, Word, auto_vectorized, with_width};
use crate::error::Result;
use rayon::prelude::*;

/// So many points are taken one by one.
pub const LEAF_LEN: usize = 128;

pub struct Tree<'a> {
    /// From the leaves to the root. A last node that has no neighbour goes up as it is.
    levels: Vec<Vec<Polynomial<'a>>>,
}

impl<'a> Tree<'a> {
    /// Each leaf has one more coefficient than points.
    pub async fn new(leaves: Vec<Polynomial<'a>>) -> Result<Self> {
        let mut levels = vec![leaves];
        while let Some(level) = levels.last().filter(|level| level.len() > 1) {
            levels.push(pair_products(level, usize::MAX).await?);
        }
        Ok(Self { levels })
    }

    /// There is at least one point.
    pub async fn of_residues(domain: Domain<'a>, points: &[u64]) -> Result<Self> {
        let modulus = domain.modulus().expect("they are residues");
        let leaves: Vec<Residues> = points.par_chunks(LEAF_LEN).map(|points| leaf(modulus, points, &[]).0).collect();
        Self::new(leaves.into_iter().map(|leaf| Polynomial::of_residues(domain, leaf)).collect::<Result<_>>()?).await
    }

    pub fn root(&self) -> &Polynomial<'a> {
        &self.levels[self.levels.len() - 1][0]
    }

    /// The numerator over the root of a sum that has these numerators over the leaves.
    pub async fn add_up(&self, mut numerators: Vec<Polynomial<'a>>) -> Result<Polynomial<'a>> {
        let context = self.root().domain.context;
        for level in &self.levels[..self.levels.len() - 1] {
            let paired = level.len() & !1;
            let terms: Vec<_> = (0..paired).map(|node| numerators[node].times(&level[node ^ 1], usize::MAX)).collect();
            let terms = context.all(terms).await?;
            let sums = terms.chunks(2).map(|pair| pair[0].plus(&pair[1]));
            numerators = sums.chain(numerators[paired..].iter().cloned().map(Ok)).collect::<Result<_>>()?;
        }
        Ok(numerators.remove(0))
    }

    /// The values of a polynomial at the points of a tree of residues.
    pub async fn evaluate(&self, polynomial: &Polynomial<'a>, points: &[u64]) -> Result<Vec<u64>> {
        let domain = self.root().domain;
        let modulus = domain.modulus().expect("they are residues");
        let len = polynomial.len().max(points.len());
        // For each node: as many last coefficients as it has points, of the reversed polynomial over its product.
        let mut windows = vec![polynomial.reversed(len)?.over(self.root(), len).await?.part(len - points.len()..len)?];
        for level in self.levels.iter().rev().skip(1) {
            let parents = &windows;
            let window = |node: usize| async move {
                let parent = &parents[node / 2];
                let Some(sibling) = level.get(node ^ 1) else { return Ok(parent.clone()) };
                let others = sibling.len() - 1;
                let len = others + level[node].len() - 1;
                parent.times(sibling, len).await?.part(others..len)
            };
            windows = domain.context.all(Vec::from_iter((0..level.len()).map(window))).await?;
        }
        // A leaf's window times its product is a short polynomial, reversed, with the same values.
        let leaves = windows.iter().zip(&self.levels[0]).map(|(window, leaf)| window.times(leaf, leaf.len() - 1));
        let remainders = domain.context.all(Vec::from_iter(leaves)).await?;
        let of_leaf = |(points, reversed): (&[u64], &Polynomial)| {
            let (_, residues) = reversed.residues().expect("they are residues");
            horner(modulus, residues.iter().chain(std::iter::repeat(0)).take(points.len()), points)
        };
        Ok(points.par_chunks(LEAF_LEN).zip(&remainders).flat_map_iter(of_leaf).collect())
    }
}

/// The product over some points, and the numerator of the sum of their `weights` over 1 - a x, if they have any.
pub fn leaf(modulus: Modulus, points: &[u64], weights: &[u64]) -> (Residues, Residues) {
    fn build<W: Word>(modulus: Modulus, points: &[u64], weights: &[u64]) -> (Residues, Residues) {
        let mut product = vec![W::zeroed(); points.len() + 1];
        let mut numerator = vec![W::zeroed(); weights.len()];
        let mut before = product.clone();
        product[0] = W::truncate(1);
        auto_vectorized(
            #[inline(always)]
            || {
                for (done, &point) in points.iter().enumerate() {
                    if let Some(&weight) = weights.get(done) {
                        before[..done].copy_from_slice(&numerator[..done]);
                        modulus.add_multiple(&mut numerator[1..], &before[..done], modulus.neg(point));
                        modulus.add_multiple(&mut numerator, &product[..=done], weight);
                    }
                    before[..=done].copy_from_slice(&product[..=done]);
                    modulus.add_multiple(&mut product[1..], &before[..=done], modulus.neg(point));
                }
            },
        );
        (Residues::of_words(product), Residues::of_words(numerator))
    }
    with_width!(modulus, W => build::<W>(modulus, points, weights))
}

/// The values at some points of the polynomial with these coefficients, highest first.
pub fn horner(modulus: Modulus, coefficients: impl Iterator<Item = u64>, points: &[u64]) -> Vec<u64> {
    let mut values = vec![0; points.len()];
    if !modulus.is_narrow() {
        for coefficient in coefficients {
            values
                .iter_mut()
                .zip(points)
                .for_each(|(value, &point)| *value = modulus.mul_add(*value, point, coefficient));
        }
        return values;
    }
    // Shoup's method, with a quotient for each point. A value stays below twice the modulus, which fits in 32 bits.
    let m = modulus.get() as u32;
    let factors: Vec<u32> = points.iter().map(|&point| point as u32).collect();
    let quotients: Vec<u32> = points.iter().map(|&point| ((point << 32) / modulus.get()) as u32).collect();
    let mut lazy = vec![0u32; points.len()];
    auto_vectorized(
        #[inline(always)]
        || {
            for coefficient in coefficients {
                for ((value, &factor), &quotient) in lazy.iter_mut().zip(&factors).zip(&quotients) {
                    let estimate = ((u64::from(*value) * u64::from(quotient)) >> 32) as u32;
                    let product = value.wrapping_mul(factor).wrapping_sub(estimate.wrapping_mul(m));
                    *value = product.min(product.wrapping_sub(m)).wrapping_add(coefficient as u32);
                }
            }
        },
    );
    values.iter_mut().zip(lazy).for_each(|(value, lazy)| *value = modulus.reduce(lazy.into()));
    values
}
