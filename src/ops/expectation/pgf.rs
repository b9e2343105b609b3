//! Sums of independent variables, by their generating functions.

use super::answer;
use super::distribution::Distribution;
use super::sum_moments::SumMoments;
use crate::arith::{Modulus, cannot_invert, residue};
use crate::error::{Error, Result};
use crate::ops::exact::{admit_bits, bit_length};
use crate::ops::ring::{Integers, Ring};
use crate::ops::sequences::multiply_entries;
use crate::ops::{Args, Context, Entries, Field, Form, FractionRows, Kind, Operation, Value};

const MAX_MOMENTS: u64 = 1000;

pub const PGF: Operation = Operation {
    name: "pgf",
    summary: "The distribution and moments of a sum of independent variables",
    example: "--factors '[[0.5,0.5],[0,\"1/3\",\"2/3\"]]' --times 2",
    fields: &[
        Field::required("factors", Kind::FractionRows, "Distributions on 0, 1, 2, ..").in_form(Form::Ragged),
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
        Distribution::new(row, modulus, context.memory()).map_err(|error| error.at(format_args!("factors: at [{at}]")))
    };
    let mut factors =
        args.required::<FractionRows>("factors").iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
    factors.retain(|_| times > 0);
    let sum = Sum { factors: &factors, times };
    let mut members = match context.wants("distribution") || context.wants("tail") {
        true => sum.lists(&context, modulus).await?,
        false => vec![("distribution", Value::Null), ("tail", Value::Null)],
    };
    let moments = SumMoments { factors: &factors, times, listed: moments as usize };
    let Value::Object(moments) = answer(&context, moments, modulus).await? else { unreachable!("they have keys") };
    members.extend(moments);
    Ok(Value::Object(members))
}

struct Sum<'a> {
    factors: &'a [Distribution],
    times: u64,
}

impl Sum<'_> {
    /// The distribution and its tail.
    async fn lists(&self, context: &Context, modulus: Option<Modulus>) -> Result<Vec<(&'static str, Value)>> {
        let degree: usize = self.factors.iter().map(|factor| factor.weights.len().saturating_sub(1)).sum();
        let len = 1.0 + self.times as f64 * degree as f64;
        let Some(modulus) = modulus else {
            let bits = self.factors.iter().map(|factor| bit_length(&[&factor.total - 1])).sum::<u64>();
            let bits = bits.saturating_mul(self.times);
            admit_bits(bits)?;
            context.memory().admit(len * (256.0 + bits as f64), "the exact distribution")?;
            context.estimate(|| len * (1000.0 + (bits as f64).powi(2) / 1000.0)).await;
            return self.lists_in(context, Integers::default()).await;
        };
        // By Gauss's lemma the product's weights share no prime with its total, so a non-unit there cannot cancel.
        let is_unit = |factor: &&Distribution| modulus.inverse(residue(&factor.total, modulus)).is_some();
        if let Some(factor) = self.factors.iter().find(|factor| !is_unit(factor)) {
            return Err(cannot_invert(&factor.total, modulus));
        }
        context.memory().admit(48.0 * len, "the distribution")?;
        context.estimate(|| 50.0 * len).await;
        self.lists_in(context, modulus).await
    }

    async fn lists_in<R: Ring>(&self, context: &Context, ring: R) -> Result<Vec<(&'static str, Value)>> {
        let once =
            self.factors.iter().fold(ring.small(1), |product, factor| ring.mul(&product, &ring.element(&factor.total)));
        let total = ring.pow(&once, self.times);
        let weights = ring.elements(self.weights(context, ring).await?);
        let take_away = |rest: &mut R::Element, weight: &R::Element| {
            *rest = ring.sub(rest, weight);
            Some(rest.clone())
        };
        let tail = context
            .member("tail", || ring.quotients(weights.iter().scan(total.clone(), take_away).collect(), &total))?;
        Ok(vec![context.member("distribution", || ring.quotients(weights, &total))?, tail])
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
}
