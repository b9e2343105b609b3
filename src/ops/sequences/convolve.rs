//! The product of two polynomials.

use super::kronecker::Kronecker;
use super::product::multiply;
use crate::error::{Error, Result};
use crate::ops::array::{Array, Storage};
use crate::ops::cleared::Cleared;
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::entries::{Entries, ExactNumbers, NumberPair};
use crate::ops::exact::{Unknowns, bit_length};
use crate::ops::input::Sequence;
use crate::ops::ring::Integers;
use dashu_base::BitTest;
use dashu_int::IBig;

/// From this length of an exact product's coefficients on, one long product beats a short one for each prime.
const KRONECKER_BITS: u64 = 1500;
/// The longest sequence that an operation takes.
const MAX_LEN: usize = 1 << 28;

operation! {
    /// The product of two polynomials: c\[k\] is the sum of a\[i\] b\[k - i\]. It is empty if either is.
    ///
    /// Each has at most 2^28 coefficients. The modulus need not be prime.
    ///
    /// # Cost
    /// O(n log n): one transform modulo a prime such as 998244353, and else one for each of up to six primes. An exact
    /// product takes up to six whose length is that of its coefficients in words.
    pub struct Convolve -> Array;
    name "convolve";
    summary "The product of two polynomials";
    /// let product = engine.compute(Convolve::new([1, 2, 3], [4, 5]).modulo(998_244_353))?;
    /// assert_eq!(product.to_words(), Some(vec![4, 13, 22, 15]));
    example "--a '[1,2,3]' --b '[4,5]' --mod 998244353";
    run convolve(ConvolveInput);
    is_quick true;
    fields {
        required a: Array => Sequence, "The first factor's coefficients, lowest first";
        required b: Array => Sequence, "The second factor's coefficients";
    }
    modular modulus;
}

async fn convolve(context: &Context, input: ConvolveInput) -> Result<Array> {
    let [a_len, b_len] = [&input.a, &input.b].map(|factor| factor.shape[0]);
    check_len("a", a_len)?;
    check_len("b", b_len)?;
    if a_len == 0 || b_len == 0 {
        return Ok(Array::default());
    }
    let len = a_len + b_len - 1;
    match input.a.numbers.pair_with(input.b.numbers) {
        NumberPair::Reduced(modulus, a, b) => {
            context.admit_answer(len as f64 * modulus.word_bytes() as f64, 0.0)?;
            Ok(Array::list(Storage::Residues(modulus, multiply(context, modulus, a, a_len, b).await?)))
        }
        // Boxed, so that the future of a small modular job stays small.
        NumberPair::Exact(a, b) => Box::pin(exact_product(context, a, b, Integers::new(input.modulus))).await,
    }
}

async fn exact_product(context: &Context, a: ExactNumbers, b: ExactNumbers, ring: Integers) -> Result<Array> {
    let a = Cleared::common(context, a)?;
    let b = Cleared::common(context, b)?;
    let denominator = &a.denominators[0] * &b.denominators[0];
    let unknowns = unknowns(&a.numerators, &b.numerators);
    let _quotients = unknowns.reserve_quotients(context, denominator.bit_len() as u64 - 1, 0.0)?;
    ring.over(multiply_integers(context, &a.numerators, &b.numerators).await?, &denominator)
}

async fn multiply_integers(context: &Context, a: &[IBig], b: &[IBig]) -> Result<Vec<IBig>> {
    let unknowns = unknowns(a, b);
    if unknowns.bits >= KRONECKER_BITS
        && let Some(plan) = Kronecker::new(context, vec![[a, b]])
    {
        return plan.multiply().await;
    }
    unknowns
        .solve(context, [a, b], |_| true, |prime, [left, right]| multiply(context, prime, left, a.len(), right))
        .await
}

/// The product of two polynomials that are not empty.
pub async fn multiply_entries(context: &Context, a: Entries, b: Entries) -> Result<Entries> {
    let a_len = a.len();
    match (a, b) {
        (Entries::Reduced(modulus, a), Entries::Reduced(_, b)) => {
            Ok(Entries::Reduced(modulus, multiply(context, modulus, a, a_len, b).await?))
        }
        (Entries::Exact(a), Entries::Exact(b)) => Ok(Entries::Exact(multiply_integers(context, &a, &b).await?)),
        _ => unreachable!("a job has one ring"),
    }
}

/// The coefficients of an exact product. Each is a sum of at most as many products as the shorter factor has terms.
fn unknowns(a: &[IBig], b: &[IBig]) -> Unknowns {
    let terms = a.len().min(b.len());
    let bits = bit_length(a) + bit_length(b) + u64::from(terms.next_power_of_two().ilog2());
    let count = a.len() + b.len() - 1;
    Unknowns { count, bits, input_len: 2 * count, product_len: count }
}

pub fn check_len(field: &str, len: usize) -> Result<()> {
    if len > MAX_LEN {
        return Err(Error::limit(format!("{field} has length {len}, and the limit is 2^28")));
    }
    Ok(())
}
