//! Exact determinants, by primes up to Hadamard's bound.

use super::divisor;
use crate::arith::{Modulus, PrimePower, Residues, residue};
use crate::error::Result;
use crate::kernel::Lu;
use crate::ops::Context;
use crate::ops::exact::{Unknowns, reduce};
use crate::ops::footprint::ITEM_BYTES;
use dashu_base::BitTest;
use dashu_int::{IBig, UBig};
use rayon::prelude::*;

/// From this order on, finding a divisor costs less than the primes that it saves.
const DIVISOR_ORDER: usize = 40;

/// The determinants of a stack that is not empty.
pub async fn determinants(context: &Context, order: usize, entries: &[IBig]) -> Result<Vec<IBig>> {
    if order < DIVISOR_ORDER {
        return quotients(context, order, entries, IBig::ONE).await;
    }
    let count = entries.len() / (order * order);
    let mut values = Vec::new();
    for (index, matrix) in entries.chunks(order * order).enumerate() {
        let context = &context.for_steps(index..index + 1, count);
        // Lifting and the primes that are left cost about as much as this many eliminations.
        let eliminations = || 8.0 + determinant_bits(order, matrix) as f64 / 100.0;
        context.plan_memory(|| most_bytes(order, determinant_bits(order, matrix)));
        if context.is_dry_run && !divisor::is_sought(order, matrix) {
            context.plan_unknown_time();
        }
        context.estimate(|| count as f64 * eliminations() * Lu::nanoseconds_of_order(order, true)).await;
        let divisor = divisor::find(context, order, matrix).await?;
        values.push(&quotients(context, order, matrix, divisor.clone()).await?[0] * divisor);
    }
    Ok(values)
}

/// A bound on the memory for one determinant of at most so many bits, beside its matrix.
pub fn most_bytes(order: usize, bits: u64) -> f64 {
    let input_len = order * order;
    Unknowns { count: 1, bits, input_len, product_len: 0 }.most_bytes()
}

/// The determinants over a positive `divisor` of them all.
async fn quotients(context: &Context, order: usize, entries: &[IBig], divisor: IBig) -> Result<Vec<IBig>> {
    let bits = entries.par_chunks(order * order).map(|matrix| determinant_bits(order, matrix)).max().unwrap_or(0);
    let unknowns = Unknowns {
        count: entries.len() / (order * order),
        bits: (bits + 1).saturating_sub(divisor.bit_len() as u64),
        input_len: entries.len(),
        product_len: 0,
    };
    context.admit_answer(unknowns.answer_bytes(), unknowns.count as f64 * ITEM_BYTES)?;
    let inverse = |prime: Modulus| prime.inverse(residue(&divisor, prime));
    let quotient = async |prime: Modulus| {
        let ring = PrimePower::of_prime(prime.get());
        let found = context.run(Lu::determinants(ring, order, reduce(entries, prime))).await?;
        let inverse = inverse(prime).expect("the prime was usable");
        Ok(Residues::collect(prime, found.values.iter().map(|value| prime.mul(value, inverse))))
    };
    unknowns.solve(context, |prime| inverse(prime).is_some(), quotient).await
}

/// The determinant's magnitude is below 2 to this power.
fn determinant_bits(order: usize, matrix: &[IBig]) -> u64 {
    hadamard_bits(matrix.chunks(order).map(|row| (row, &[][..])))
}

/// The product of the rows' lengths is below 2 to this power. Each row comes in two parts.
pub fn hadamard_bits<'a>(rows: impl Iterator<Item = (&'a [IBig], &'a [IBig])>) -> u64 {
    let squared_length = |(left, right): (&[IBig], &[IBig])| left.iter().chain(right).map(IBig::sqr).sum::<UBig>();
    (rows.map(squared_length).product::<UBig>().bit_len() as u64).div_ceil(2)
}
