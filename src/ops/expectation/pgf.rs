//! Sums of independent variables, by their generating functions.

use super::distribution::Distribution;
use crate::arith::{Modulus, residue};
use crate::error::{Error, Result};
use crate::ops::exact::{admit_bits, bit_length};
use crate::ops::ring::{Integers, Ring, cannot_invert};
use crate::ops::sequences::multiply_entries;
use crate::ops::{Args, Context, Entries, Field, FractionRows, Kind, Operation, Value};

const MAX_MOMENTS: u64 = 1000;

pub const PGF: Operation = Operation {
    name: "pgf",
    summary: "The distribution and moments of a sum of independent variables",
    example: "--factors '[[0.5,0.5],[0,\"1/3\",\"2/3\"]]' --times 2",
    fields: &[
        Field::required("factors", Kind::FractionRows, "Distributions on 0, 1, 2, .."),
        Field::optional("times", Kind::Natural, "How often each factor is taken; 1 by default"),
        Field::optional("moments", Kind::Natural, "The highest factorial moment; 2 by default"),
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(pgf(context, args)),
};

async fn pgf(context: Context, mut args: Args) -> Result<Value> {
    let (modulus, times): (Option<Modulus>, u64) = (args.optional("mod"), args.optional("times").unwrap_or(1));
    let moments = args.optional("moments").unwrap_or(2);
    if moments > MAX_MOMENTS {
        return Err(Error::limit(format!("moments is {moments}, and the limit is {MAX_MOMENTS}")));
    }
    let read = |(at, row)| {
        Distribution::new(row, modulus, context.memory).map_err(|error| error.at(format_args!("factors: at [{at}]")))
    };
    let mut factors =
        args.required::<FractionRows>("factors").iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
    factors.retain(|_| times > 0);
    let len =
        1.0 + times as f64 * factors.iter().map(|factor| factor.weights.len().saturating_sub(1)).sum::<usize>() as f64;
    let sum = Sum { factors, times, moments: moments as usize };
    let Some(modulus) = modulus else {
        let bits = sum.factors.iter().map(|factor| bit_length(&[&factor.total - 1])).sum::<u64>().saturating_mul(times);
        admit_bits(bits)?;
        context.memory.admit(len * (256.0 + bits as f64), "the exact distribution")?;
        return sum.describe(&context, Integers::default()).await;
    };
    // By Gauss's lemma the product's weights share no prime with its total, so a non-unit there cannot cancel.
    if let Some(factor) = sum.factors.iter().find(|factor| modulus.inverse(residue(&factor.total, modulus)).is_none()) {
        return Err(cannot_invert(&factor.total, modulus));
    }
    context.memory.admit(48.0 * len, "the distribution")?;
    sum.describe(&context, modulus).await
}

struct Sum {
    factors: Vec<Distribution>,
    times: u64,
    moments: usize,
}

impl Sum {
    async fn describe<R: Ring>(&self, context: &Context, ring: R) -> Result<Value> {
        let once =
            self.factors.iter().fold(ring.small(1), |product, factor| ring.mul(&product, &ring.element(&factor.total)));
        let total = ring.pow(&once, self.times);
        let weights = ring.elements(self.weights(context, ring).await?);
        let take_away = |rest: &mut R::Element, weight: &R::Element| {
            *rest = ring.sub(rest, weight);
            Some(rest.clone())
        };
        let tail = ring.quotients(weights.iter().scan(total.clone(), take_away).collect(), &total)?;

        let mut moments = self.factorial_moments(ring, &weights);
        let mean = moments[0].clone();
        let variance = ring.sub(&ring.mul(&ring.add(&moments[1], &mean), &total), &ring.mul(&mean, &mean));
        moments.truncate(self.moments);
        Ok(Value::Object(vec![
            ("distribution", ring.quotients(weights, &total)?),
            ("tail", tail),
            ("mean", ring.quotient((mean, total.clone()))?),
            ("variance", ring.quotient((variance, ring.mul(&total, &total)))?),
            ("factorial_moments", ring.quotients(moments, &total)?),
        ]))
    }

    /// Multiplies the factors along a balanced tree, and raises the product by squaring.
    async fn weights<R: Ring>(&self, context: &Context, ring: R) -> Result<Entries> {
        let mut level: Vec<Entries> = self.factors.iter().map(|factor| ring.entries(factor.weights_in(ring))).collect();
        while level.len() > 1 {
            let odd_one = if level.len() % 2 == 1 { level.pop() } else { None };
            let mut rest = level.into_iter();
            let products: Vec<_> =
                std::iter::from_fn(|| Some(multiply_entries(context, rest.next()?, rest.next()?))).collect();
            level = context.all(products).await?;
            level.extend(odd_one);
        }
        let Some(base) = level.pop() else { return Ok(ring.entries(vec![ring.small(1)])) };
        let mut power = base.clone();
        for bit in (0..self.times.ilog2()).rev() {
            power = multiply_entries(context, power.clone(), power).await?;
            if self.times >> bit & 1 == 1 {
                power = multiply_entries(context, power, base.clone()).await?;
            }
        }
        Ok(power)
    }

    /// The numerators for orders from 1, at least two: r! times the coefficients of f(1 + t), by Horner's rule.
    fn factorial_moments<R: Ring>(&self, ring: R, weights: &[R::Element]) -> Vec<R::Element> {
        let mut shifted = vec![R::Element::default(); self.moments.max(2) + 1];
        for weight in weights.iter().rev() {
            (1..shifted.len()).rev().for_each(|order| shifted[order] = ring.add(&shifted[order], &shifted[order - 1]));
            shifted[0] = ring.add(&shifted[0], weight);
        }
        let scale = |factorial: &mut R::Element, order: usize| {
            *factorial = ring.mul(factorial, &ring.small(order));
            Some(ring.mul(factorial, &shifted[order]))
        };
        (1..shifted.len()).scan(ring.small(1), scale).collect()
    }
}
