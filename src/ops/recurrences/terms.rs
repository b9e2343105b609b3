//! The terms of a linear recurrence with constant coefficients, from any index on.
//!
//! They are the coefficients of P / Q, where Q = 1 - c(0) x - c(1) x^2 - .. and P comes from the first values.

use crate::arith::Modulus;
use crate::error::{Error, Result};
use crate::expr::Table;
use crate::ops::array::Array;
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::given::{List, Values};
use crate::ops::series::{Computation, Domain, Polynomial, admit_terms, plan, solve};
use std::ops::Range;

operation! {
    /// Terms of the sequence that starts with some values, and goes on by a\[n\] = c\[0\] a\[n-1\] + c\[1\] a\[n-2\] + ...
    ///
    /// There must be at least as many values as coefficients. The modulus need not be prime.
    ///
    /// # Cost
    /// For order d, two products of length d for each bit of `from`, and then O(`len` log `len`).
    pub struct Recurrence -> Array;
    name "recurrence";
    summary "Terms of a linear recurrence, however far out";
    /// let fibonacci = Recurrence::new([1, 1], [0, 1]).from(10).len(3);
    /// assert_eq!(engine.compute(fibonacci)?.to_string(), "55 89 144");
    example "--coefficients '[1,1]' --values '[0,1]' --from 1e18 --mod 1e9+7";
    run recurrence(RecurrenceInput);
    fields {
        required coefficients: Values => List, "The c in a[n] = c[0] a[n-1] + c[1] a[n-2] + ..";
        required values: Values => List, "The first terms, from a[0]; at least as many as coefficients";
        optional from: u64, "The index of the first term that is wanted; by default 0";
        optional len: u64, "How many terms; by default 1", size();
    }
    modular modulus;
}

async fn recurrence(context: &Context, input: RecurrenceInput) -> Result<Array> {
    let (List(coefficients), List(values)) = (&input.coefficients, &input.values);
    if values.len() < coefficients.len() {
        let (values, order) = (values.len(), coefficients.len());
        return Err(Error::invalid(format!(
            "values has {values} terms, and a recurrence of order {order} needs as many"
        )));
    }
    Sequence { coefficients, values, from: input.from.unwrap_or(0) }
        .answer(context, input.modulus, input.len.unwrap_or(1))
        .await
}

/// It has at least as many values as coefficients.
pub struct Sequence<'t> {
    pub coefficients: &'t Table,
    pub values: &'t Table,
    pub from: u64,
}

impl Sequence<'_> {
    pub async fn answer(&self, context: &Context, modulus: Option<Modulus>, len: u64) -> Result<Array> {
        let len = admit_terms(context, modulus, len)?;
        let levels = f64::from(self.from.max(1).ilog2());
        let work = self.values.len() as f64 * (1.0 + levels / 8.0) + len as f64;
        plan(context, modulus, work as usize, 10.0).await;
        solve(context, modulus, len, self).await
    }
}

impl Computation for Sequence<'_> {
    async fn terms<'a>(&'a self, domain: Domain<'a>, len: usize) -> Result<Polynomial<'a>> {
        let order = self.coefficients.len();
        let known = self.values.len();
        let values = Polynomial::of_table(domain, self.values, known)?;
        let from = self.from.min(known as u64) as usize;
        let copied = len.min(known - from);
        let given = values.part(from..from + copied)?;
        if copied == len || order == 0 {
            return Ok(given);
        }
        let coefficients = Polynomial::of_table(domain, self.coefficients, order)?;
        let divisor = Polynomial::one(domain, 1).minus(&coefficients.moved_up(1)?)?;
        let mut dividend = values.part(known - order..known)?.times(&divisor, order).await?;
        if dividend.residues().is_none() && dividend.valuation().is_none() {
            return Ok(given);
        }
        // Counted from the last `order` values.
        let mut first = u128::from(self.from.max(known as u64)) - (known - order) as u128;
        let count = len - copied;
        if first > 2 * (count + order) as u128 {
            let reach = order as u128 - 1;
            let inverse = inverse_terms(&divisor, first - reach..first + reach + 1).await?;
            let later_values = inverse.times(&dividend, 2 * order - 1).await?.part(order - 1..usize::MAX)?;
            if count <= order {
                return later_values.part(0..count);
            }
            dividend = later_values.times(&divisor, order).await?;
            first = 0;
        }
        let end = first as usize + count;
        given.plus(&dividend.over(&divisor, end).await?.part(first as usize..end)?.moved_up(copied)?)
    }
}

/// Some coefficients of 1 / Q, by the method of Bostan and Mori.
///
/// Q(x) Q(-x) is a polynomial V in x^2, so 1 / Q is Q(-x) / V(x^2). That needs the coefficients of 1 / V at half the degrees.
async fn inverse_terms<'a>(divisor: &Polynomial<'a>, mut degrees: Range<u128>) -> Result<Polynomial<'a>> {
    let len = divisor.len();
    let mut divisor = divisor.clone();
    let mut levels = Vec::new();
    while degrees.end > 4 * len as u128 {
        let mirrored = divisor.mirrored()?;
        divisor = divisor.times(&mirrored, usize::MAX).await?.rearranged(len, (0..len).map(|at| (at, 2 * at)))?;
        let halves = degrees.start.saturating_sub(len as u128 - 1).div_ceil(2)..degrees.end.div_ceil(2);
        // Counted from the first degree that 1 / V(x^2) is needed at.
        let place = |degree: u128| (degree - 2 * halves.start) as usize;
        levels.push((mirrored, place(degrees.start)..place(degrees.end)));
        degrees = halves;
    }
    let mut terms = divisor.inverse(degrees.end as usize).await?.part(degrees.start as usize..usize::MAX)?;
    for (mirrored, wanted) in levels.into_iter().rev() {
        terms = terms.spread(2)?.times(&mirrored, wanted.end).await?.part(wanted)?;
    }
    Ok(terms)
}
