//! The sum over trees of (total weight)^k: k! times the coefficient of x^k when each weight w becomes e^(w x).
//!
//! That coefficient is read off ordinary determinants, so no pivot is ever a series.

use super::trees::Trees;
use crate::arith::{Modulus, Residues, factorize, residue};
use crate::error::{Error, Result};
use crate::ops::exact::{Unknowns, bit_length};
use crate::ops::{Context, det};
use dashu_int::IBig;
use rayon::prelude::*;

const MAX_POWER: u64 = 10_000;
const MAX_STEPS: f64 = 1e11;
/// Matrix entries per round.
const ROUND_ENTRIES: usize = 1 << 24;

/// An integer that is the sum, or is congruent to it.
pub async fn compute(context: &Context, mut trees: Trees, power: u64, modulus: Option<Modulus>) -> Result<IBig> {
    if trees.vertices == 1 || modulus.is_some_and(|modulus| modulus.get() == 1) {
        return Ok(IBig::ZERO);
    }
    if power > MAX_POWER {
        return Err(Error::limit(format!("power is {power}, and the limit is {MAX_POWER}")));
    }
    let power = power as usize;
    if let Some(modulus) = modulus {
        if PowerSum::works(&trees, power, modulus) {
            return Ok(PowerSum { context, trees: &trees, power, modulus }.compute().await?.get(0).into());
        }
        trees.edges.iter_mut().for_each(|edge| edge.weight %= IBig::from(modulus.get()));
    }
    let weight_bits = trees.edges.iter().map(|edge| bit_length(std::slice::from_ref(&edge.weight))).max().unwrap_or(0);
    let bits =
        count_bits(&trees) + power as u64 * (weight_bits + u64::from(trees.vertices.next_power_of_two().ilog2()));
    let steps = (bits / 29 + 2) as f64 * (point_count(&trees, power) * power) as f64 * (trees.edges.len() + 2) as f64;
    if power > 1 && steps > MAX_STEPS {
        let remedy = format!("give a `mod` whose prime factors are all above {}", point_count(&trees, power));
        return Err(Error::limit(format!("power: the exact sum would take more than 10^11 steps; {remedy}")));
    }
    let input_len = if power == 1 { 4 } else { point_count(&trees, power) }.saturating_mul(trees.order().pow(2));
    let unknowns = Unknowns { count: 1, bits, input_len: input_len.min(ROUND_ENTRIES), product_len: 0 };
    let modulo = |modulus| PowerSum { context, trees: &trees, power, modulus }.compute();
    Ok(unknowns.solve(context, |prime| PowerSum::works(&trees, power, prime), modulo).await?.remove(0))
}

/// There are fewer trees than 2 to this power: each vertex chooses an edge, or to be the root.
fn count_bits(trees: &Trees) -> u64 {
    let mut choices = vec![1u64; trees.vertices];
    for edge in &trees.edges {
        choices[edge.from] += 1;
        choices[edge.to] += u64::from(!trees.directed);
    }
    bit_length(&[choices.into_iter().map(IBig::from).product()])
}

/// One more than the degree of the determinant, when each series is cut after x^k.
fn point_count(trees: &Trees, power: usize) -> usize {
    (trees.vertices - 1) * power + 1
}

#[derive(Clone, Copy)]
struct PowerSum<'a> {
    context: &'a Context,
    trees: &'a Trees,
    power: usize,
    modulus: Modulus,
}

impl PowerSum<'_> {
    fn works(trees: &Trees, power: usize, modulus: Modulus) -> bool {
        if power == 1 {
            modulus.get() < 1 << 32
        } else {
            factorize(modulus)[0].prime > point_count(trees, power) as u64
        }
    }

    async fn compute(self) -> Result<Residues> {
        let sum = if self.power == 1 { self.by_square().await? } else { self.by_interpolation().await? };
        Ok(Residues::collect(self.modulus, [sum]))
    }

    /// Modulo m^2, x = m has x^2 = 0, so the determinants at 0 and at m differ by m times the coefficient of x.
    async fn by_square(self) -> Result<u64> {
        let (m, square) = (self.modulus.get(), Modulus::new(self.modulus.get().pow(2)));
        let at = |x: u64| {
            let edges =
                self.trees.edges.iter().map(|edge| (edge.from, edge.to, 1 + x * residue(&edge.weight, self.modulus)));
            self.trees.matrix(square, edges)
        };
        let matrices = Residues::collect(square, at(0).into_iter().chain(at(m)));
        let values = det::modular(self.context, square, 2, self.trees.order(), matrices).await?;
        Ok(square.sub(values.get(1), values.get(0)) / m)
    }

    async fn by_interpolation(self) -> Result<u64> {
        let (modulus, order, points) = (self.modulus, self.trees.order(), point_count(self.trees, self.power));
        self.context.memory().admit(8.0 * (self.trees.edges.len() * self.power + 4 * points) as f64, "power")?;
        let mut factorials = vec![1; points + 1];
        (1..=points).for_each(|i| factorials[i] = modulus.mul(factorials[i - 1], i as u64));
        let power_factorial = factorials[self.power];
        modulus.invert_all(&mut factorials).expect("the modulus has no small prime");
        let (series, weights) = (self.edge_series(&factorials), self.lagrange_weights(&factorials));

        let (mut sum, per_round) = (0, (ROUND_ENTRIES / (order * order)).max(1));
        for (round, weights) in weights.chunks(per_round).enumerate() {
            self.context.next_round_does(round * per_round..round * per_round + weights.len(), points);
            let at_point = |offset: usize| self.matrix_at(&series, (round * per_round + offset + 1) as u64);
            let matrices: Vec<Vec<u64>> = (0..weights.len()).into_par_iter().map(at_point).collect();
            let matrices = Residues::collect(modulus, matrices.into_iter().flatten());
            let values = det::modular(self.context, modulus, weights.len(), order, matrices).await?;
            sum = values
                .iter()
                .zip(weights)
                .fold(sum, |sum, (value, &weight)| modulus.add(sum, modulus.mul(value, weight)));
        }
        Ok(modulus.mul(sum, power_factorial))
    }

    /// For each pair of ends, the sum of e^(w x) over its edges, up to x^k.
    fn edge_series(self, inverse_factorials: &[u64]) -> Vec<((usize, usize), Vec<u64>)> {
        let (modulus, mut series) = (self.modulus, std::collections::BTreeMap::new());
        for edge in &self.trees.edges {
            let (weight, mut term) = (residue(&edge.weight, modulus), 1);
            let sums = series.entry((edge.from, edge.to)).or_insert_with(|| vec![0; self.power + 1]);
            for (sum, &inverse) in sums.iter_mut().zip(inverse_factorials) {
                (*sum, term) = (modulus.add(*sum, modulus.mul(term, inverse)), modulus.mul(term, weight));
            }
        }
        series.into_iter().collect()
    }

    fn matrix_at(self, series: &[((usize, usize), Vec<u64>)], x: u64) -> Vec<u64> {
        let modulus = self.modulus;
        let powers: Vec<u64> =
            std::iter::successors(Some(1), |&power| Some(modulus.mul(power, x))).take(self.power + 1).collect();
        self.trees
            .matrix(modulus, series.iter().map(|&((from, to), ref terms)| (from, to, modulus.dot(terms, &powers))))
    }

    /// The coefficient of x^k in each of Lagrange's polynomials for the points 1, 2, ..
    fn lagrange_weights(self, inverse_factorials: &[u64]) -> Vec<u64> {
        let (modulus, points) = (self.modulus, inverse_factorials.len() - 1);
        // The product of all (point - x), up to x^k.
        let mut all = vec![0; self.power + 1];
        all[0] = 1;
        for point in 1..=points as u64 {
            (1..all.len())
                .rev()
                .for_each(|degree| all[degree] = modulus.sub(modulus.mul(all[degree], point), all[degree - 1]));
            all[0] = modulus.mul(all[0], point);
        }
        let inverse_of = |point: usize| modulus.inverse(point as u64).expect("the modulus has no small prime");
        let weight = |point: usize| {
            let inverse = inverse_of(point);
            let without_own = all.iter().fold(0, |lower, &term| modulus.mul(modulus.add(term, lower), inverse));
            let weight =
                modulus.product([without_own, inverse_factorials[point - 1], inverse_factorials[points - point]]);
            if point.is_multiple_of(2) { modulus.neg(weight) } else { weight }
        };
        (1..=points).into_par_iter().map(weight).collect()
    }
}
