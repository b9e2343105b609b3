//! Inclusion and exclusion over all subsets.

use super::distribution::Distribution;
use super::{Problem, answer, never};
use crate::arith::{Modulus, binomials};
use crate::error::{Error, Result};
use crate::kernel::SubsetTransform;
use crate::ops::exact::{Unknowns, bit_length, reduce};
use crate::ops::ring::Ring;
use crate::ops::{Args, Context, Entries, Field, Fractions, Kind, Operation, Value};
use dashu_int::IBig;
use dashu_ratio::RBig;
use rayon::prelude::*;

pub const MIN_MAX: Operation = Operation {
    name: "min-max",
    summary: "The k-th largest from every subset's minimum, or the k-th smallest from maxima",
    example: "--subsets '[0,5,7,5]'",
    fields: &[
        Field::required("subsets", Kind::Fractions { rank: 1 }, "2^n values by bit mask; entry 0 is ignored"),
        Field::optional("k", Kind::Natural, "From 1 (default) to n"),
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(min_max(context, args)),
};

pub const COVER: Operation = Operation {
    name: "cover",
    summary: "The expected draws until the OR of the drawn masks is full",
    example: "--probabilities '[0.25,0.25,0.25,0.25]'",
    fields: &[Field::required("probabilities", Kind::Fractions { rank: 1 }, "2^n chances by bit mask"), Field::MODULUS],
    start: |context, args| Box::pin(cover(context, args)),
};

fn mask_bits(field: &str, len: usize) -> Result<u32> {
    let not_power = || Error::invalid(format!("{field} has {len} entries, which is not a power of two"));
    len.is_power_of_two().then(|| len.ilog2()).ok_or_else(not_power)
}

struct MinMax {
    values: Vec<RBig>,
    k: u64,
}

async fn min_max(context: Context, mut args: Args) -> Result<Value> {
    let (values, k) = (args.required::<Fractions>("subsets").entries, args.optional("k").unwrap_or(1));
    let bits = mask_bits("subsets", values.len())?;
    if !(1..=bits.into()).contains(&k) {
        return Err(Error::invalid(format!("k is {k}, and subsets is over {bits} items")));
    }
    answer(&context, MinMax { values, k }, args.optional("mod")).await
}

impl Problem for MinMax {
    fn has_residues(&self) -> bool {
        false
    }

    /// A subset of size s counts (-1)^(s - k) C(s - 1, k - 1) times.
    async fn compute<R: Ring>(&self, _: &Context, ring: R) -> Result<Value> {
        let excesses: Vec<u64> = (0..u64::from(usize::BITS)).collect();
        let signed = |(excess, ways): (usize, dashu_int::UBig)| ring.small(IBig::from(ways) * [1, -1][excess % 2]);
        let factors: Vec<R::Element> =
            binomials::diagonal(self.k - 1, &excesses).into_iter().enumerate().map(signed).collect();
        let term = |(mask, value): (usize, &RBig)| {
            let factor = &factors[mask.count_ones().checked_sub(self.k as u32)? as usize];
            Some((ring.mul(factor, &ring.element(value.numerator())), ring.element(value.denominator().as_ibig())))
        };
        ring.quotient(ring.sum_fractions(self.values.par_iter().enumerate().filter_map(term))?)
    }
}

struct Cover(Distribution);

async fn cover(context: Context, mut args: Args) -> Result<Value> {
    let (probabilities, modulus) = (args.required::<Fractions>("probabilities").entries, args.optional("mod"));
    let bits = mask_bits("probabilities", probabilities.len())?;
    let draws =
        Distribution::new(&probabilities, modulus, context.memory()).map_err(|error| error.at("probabilities"))?;
    drop(probabilities);
    let possible =
        draws.weights.iter().enumerate().filter(|(_, weight)| !weight.is_zero()).fold(0, |or, (mask, _)| or | mask);
    if possible.trailing_ones() < bits && modulus.is_none_or(|modulus: Modulus| modulus.get() > 1 || !draws.is_residues)
    {
        return Err(never(format_args!(
            "probabilities: no mask that can be drawn has bit {}",
            possible.trailing_ones()
        )));
    }
    answer(&context, Cover(draws), modulus).await
}

impl Problem for Cover {
    fn has_residues(&self) -> bool {
        self.0.is_residues
    }

    /// The last bit to come is an alternating sum of first arrivals, and each of those is geometric.
    async fn compute<R: Ring>(&self, context: &Context, ring: R) -> Result<Value> {
        let Distribution { weights, total, .. } = &self.0;
        let sums_modulo = |modulus| context.run(SubsetTransform { modulus, values: reduce(weights, modulus) });
        let within = ring.elements(match ring.modulus() {
            Some(modulus) if modulus.get() == 1 => return ring.quotient(Default::default()),
            Some(modulus) => Entries::Reduced(modulus, sums_modulo(modulus).await?),
            None => {
                let (count, bits) = (weights.len(), bit_length(std::slice::from_ref(total)));
                Entries::Exact(
                    Unknowns { count, bits, input_len: count, product_len: 0 }
                        .solve(context, |_| true, sums_modulo)
                        .await?,
                )
            }
        });
        let (total, full) = (ring.element(total), weights.len() - 1);
        let signed = [ring.neg(&total), total.clone()];
        let term = |(mask, within): (usize, &R::Element)| {
            (signed[(full ^ mask).count_ones() as usize % 2].clone(), ring.sub(&total, within))
        };
        ring.quotient(ring.sum_fractions(within[..full].par_iter().enumerate().map(term))?)
    }
}
