//! The coupon collector, with unequal chances.
//!
//! The answer is a sum over subsets of a coefficient that depends on the size, over the subset's weight. Subsets
//! of equal weight are merged, so the work is bounded both by their number and by the total weight.

use super::distribution::common_denominator;
use super::{Problem, answer, never};
use crate::arith::binomials;
use crate::error::{Error, Result};
use crate::ops::ring::Ring;
use crate::ops::{Args, Context, Field, Fractions, Kind, Operation, Value};
use dashu_base::{BitTest, Gcd, UnsignedAbs};
use dashu_int::{IBig, UBig};
use rayon::prelude::*;

/// The most coefficients that are held at once.
const MAX_COEFFICIENTS: usize = 1 << 27;

pub const COLLECT: Operation = Operation {
    name: "collect",
    summary: "The expected draws until k distinct items are held",
    example: "--weights '[1,3,3]'",
    fields: &[
        Field::required("weights", Kind::Fractions { rank: 1 }, "Item i is drawn with chance weights[i] / sum"),
        Field::optional("k", Kind::Natural, "By default, all items"),
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(collect(context, args)),
};

struct Collect {
    /// Positive and ascending.
    weights: Vec<IBig>,
    /// From 1 to their number.
    k: usize,
}

async fn collect(context: Context, mut args: Args) -> Result<Value> {
    let (mut weights, _) = common_denominator(&args.required::<Fractions>("weights").entries, context.memory())?;
    if let Some(at) = weights.iter().position(|weight| *weight < IBig::ZERO) {
        return Err(Error::invalid(format!("weights: at [{at}]: a weight cannot be negative")));
    }
    let k = args.optional("k").unwrap_or(weights.len() as u64);
    if k > weights.len() as u64 {
        return Err(Error::invalid(format!("k is {k}, and weights has {} items", weights.len())));
    }
    weights.retain(|weight| !weight.is_zero());
    if k > weights.len() as u64 {
        return Err(never(format_args!("weights: {k} items are wanted, and only {} can be drawn", weights.len())));
    }
    if k == 0 {
        return Ok(Value::integer(IBig::ZERO, args.optional("mod")));
    }
    let unit = IBig::from(weights.iter().fold(UBig::ZERO, |unit, weight| unit.gcd(weight.unsigned_abs())));
    weights.iter_mut().for_each(|weight| *weight /= &unit);
    weights.sort_unstable();
    let subsets = || 2f64.powi(weights.len().min(64) as i32).min(weights.iter().sum::<IBig>().to_f64().value());
    context.estimate(|| 15.0 * subsets() * weights.len() as f64 * k.min(weights.len() as u64 + 1 - k) as f64).await;
    answer(&context, Collect { weights, k: k as usize }, args.optional("mod")).await
}

/// Subsets by weight, ascending: the least size among those of that weight, and a row of coefficients.
struct Merged<E> {
    sums: Vec<(IBig, usize)>,
    rows: Vec<E>,
}

impl Problem for Collect {
    fn has_residues(&self) -> bool {
        false
    }

    async fn compute<R: Ring>(&self, context: &Context, ring: R) -> Result<Value> {
        let (n, k, total) = (self.weights.len(), self.k, self.weights.iter().sum::<IBig>());
        let rank = n - k + 1;
        let over =
            |numerator: R::Element, weight: &IBig| (ring.mul(&numerator, &ring.element(&total)), ring.element(weight));
        let sum = if rank <= k {
            // The k-th item is the one that comes `rank`-th from last. Entry j is the sum over subsets S of
            // (-1)^(|S| - j - 1) C(|S| - 1, j), which Pascal's rule carries from S to S with one more item.
            let grow =
                |row: &[R::Element], j: usize| if j == 0 { ring.neg(&row[0]) } else { ring.sub(&row[j - 1], &row[j]) };
            let merged = self.merge(context, ring, vec![ring.small(-1); rank], n, grow)?;
            let terms = merged.sums.par_iter().zip(merged.rows.par_chunks(rank)).skip(1);
            ring.sum_fractions(terms.map(|((weight, _), row)| over(row[rank - 1].clone(), weight)))?
        } else {
            // The same sum by complements, which have fewer than k items. Entry j counts those of size j.
            let grow = |row: &[R::Element], j: usize| if j == 0 { R::Element::default() } else { row[j - 1].clone() };
            let merged =
                self.merge(context, ring, (0..k).map(|j| ring.small(u8::from(j == 0))).collect(), k - 1, grow)?;
            let ways = binomials::diagonal((n - k) as u64, &Vec::from_iter(0..k as u64));
            let factors: Vec<R::Element> = ways
                .into_iter()
                .zip([1, -1].into_iter().cycle())
                .map(|(ways, sign)| ring.small(IBig::from(ways) * sign))
                .collect();
            let dot = |row: &[R::Element]| {
                row.iter()
                    .zip(factors.iter().rev())
                    .fold(Default::default(), |sum, (a, b)| ring.add(&sum, &ring.mul(a, b)))
            };
            let terms = merged.sums.par_iter().zip(merged.rows.par_chunks(k));
            ring.sum_fractions(terms.map(|((weight, _), row)| over(dot(row), &(&total - weight))))?
        };
        ring.quotient(sum)
    }
}

impl Collect {
    /// Starts from the empty set's row. `grow` gives an entry of the row of subsets with one more item.
    fn merge<R: Ring>(
        &self,
        context: &Context,
        ring: R,
        empty: Vec<R::Element>,
        largest_size: usize,
        grow: impl Fn(&[R::Element], usize) -> R::Element,
    ) -> Result<Merged<R::Element>> {
        let (width, weight_bytes) = (empty.len(), self.weights.last().map_or(0, |weight| weight.bit_len() / 8));
        let entry_bytes = if ring.modulus().is_some() { 8 } else { 24 + self.weights.len() / 4 };
        let (mut old, mut new) =
            (Merged { sums: vec![(IBig::ZERO, 0)], rows: empty }, Merged { sums: Vec::new(), rows: Vec::new() });
        for weight in &self.weights {
            context
                .memory()
                .admit((4 * old.sums.len() * (32 + weight_bytes + width * entry_bytes)) as f64, "weights")?;
            if old.rows.len() + 4 * old.sums.len() > MAX_COEFFICIENTS / 2 {
                return Err(Error::limit("weights: their subsets have too many different sums"));
            }
            let rows = || old.sums.iter().zip(old.rows.chunks(width));
            let mut kept = rows().peekable();
            for ((sum, size), row) in rows().filter(|((_, size), _)| *size < largest_size) {
                let sum = sum + weight;
                while let Some((smaller, row)) = kept.next_if(|((other, _), _)| *other < sum) {
                    new.sums.push(smaller.clone());
                    new.rows.extend_from_slice(row);
                }
                if let Some(((_, other_size), same)) = kept.next_if(|((other, _), _)| *other == sum) {
                    new.rows.extend((0..width).map(|j| ring.add(&same[j], &grow(row, j))));
                    new.sums.push((sum, (size + 1).min(*other_size)));
                } else {
                    new.rows.extend((0..width).map(|j| grow(row, j)));
                    new.sums.push((sum, size + 1));
                }
            }
            for (larger, row) in kept {
                new.sums.push(larger.clone());
                new.rows.extend_from_slice(row);
            }
            std::mem::swap(&mut old, &mut new);
            new.sums.clear();
            new.rows.clear();
        }
        Ok(old)
    }
}
