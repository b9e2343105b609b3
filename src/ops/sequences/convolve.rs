//! The product of two polynomials.

use super::product::multiply;
use crate::error::{Error, Result};
use crate::ops::array::Array;
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::entries::Entries;
use crate::ops::exact::{Unknowns, bit_length, reduce};
use crate::ops::footprint::ITEM_BYTES;
use crate::ops::input::Sequence;
use dashu_int::IBig;

/// The longest sequence that an operation takes.
const MAX_LEN: usize = 1 << 28;

operation! {
    /// The product of two polynomials: c\[k\] is the sum of a\[i\] b\[k - i\]. It is empty if either is.
    ///
    /// Each has at most 2^28 coefficients, which are integers. The modulus need not be prime.
    ///
    /// # Cost
    /// O(n log n): one transform modulo a prime such as 998244353, and else one for each of up to six primes. An exact
    /// product needs one for each 30 bits of its coefficients.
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
    let a = input.a.entries;
    let b = input.b.entries;
    check_len("a", a.len())?;
    check_len("b", b.len())?;
    if a.len() == 0 || b.len() == 0 {
        return Ok(Array::default());
    }
    let len = (a.len() + b.len() - 1) as f64;
    match (&a, &b) {
        (Entries::Exact(a), Entries::Exact(b)) => {
            context.admit_answer(unknowns(a, b).answer_bytes(), len * ITEM_BYTES)?
        }
        (Entries::Reduced(modulus, _), _) | (_, Entries::Reduced(modulus, _)) => {
            context.admit_answer(len * modulus.word_bytes() as f64, 0.0)?;
        }
    }
    Ok(Array::list(multiply_entries(context, a, b).await?))
}

/// The product of two polynomials that are not empty.
pub async fn multiply_entries(context: &Context, a: Entries, b: Entries) -> Result<Entries> {
    let a_len = a.len();
    match (a, b) {
        (Entries::Reduced(modulus, a), Entries::Reduced(_, b)) => {
            Ok(Entries::Reduced(modulus, multiply(context, modulus, a, a_len, b).await?))
        }
        (Entries::Exact(a), Entries::Exact(b)) => {
            let modulo = |prime| multiply(context, prime, reduce(&a, prime), a_len, reduce(&b, prime));
            Ok(Entries::Exact(unknowns(&a, &b).solve(context, |_| true, modulo).await?))
        }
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
