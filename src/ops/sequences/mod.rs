//! Products, Taylor shifts and binomial transforms of sequences.

mod product;
mod shift;

use super::exact::{Unknowns, bit_length, reduce};
use super::{Args, Array, Context, Entries, Field, Kind, Operation, Value};
use crate::arith::{Modulus, residue};
use crate::error::{Error, Result};
use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::IBig;

/// The longest sequence that these operations take.
const MAX_LEN: usize = 1 << 28;

pub const CONVOLVE: Operation = Operation {
    name: "convolve",
    summary: "The product of two polynomials",
    example: "--a '[1,2,3]' --b '[4,5]' --mod 998244353",
    fields: &[
        Field::required("a", Kind::SEQUENCE, "The first factor's coefficients, lowest first"),
        Field::required("b", Kind::SEQUENCE, "The second factor's coefficients"),
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(convolve(context, args)),
};

pub const TAYLOR_SHIFT: Operation = Operation {
    name: "taylor-shift",
    summary: "The coefficients of f(x + c)",
    example: "--values '[1,2,3]' --by -1",
    fields: &[
        Field::required("values", Kind::SEQUENCE, "The coefficients of f, lowest first"),
        Field::required("by", Kind::Integer, "The shift c"),
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(taylor_shift(context, args)),
};

pub const BINOMIAL: Operation = Operation {
    name: "binomial",
    summary: "The binomial transform of a sequence, or its inverse",
    example: "--form at-most --values '[1,1,2,6,24]'",
    fields: &[
        Field::required("values", Kind::Entries { min_rank: 1, max_rank: 2 }, "A sequence, or rows of them"),
        Field::required(
            "form",
            Kind::Choice(&["at-most", "at-least"]),
            "at-most: g[k] sums C(k,i) f[i] over i <= k; at-least: g[k] sums C(i,k) f[i] over i >= k",
        ),
        Field::optional("direction", Kind::Choice(&["inverse", "forward"]), "inverse (default) finds f from g"),
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(binomial(context, args)),
};

async fn convolve(context: Context, mut args: Args) -> Result<Value> {
    let (a, b): (Array, Array) = (args.required("a"), args.required("b"));
    let (a_len, b_len) = (checked_len("a", &a)?, checked_len("b", &b)?);
    if a_len == 0 || b_len == 0 {
        return Ok(Value::List(Vec::new()));
    }
    Ok(Value::list(multiply_entries(&context, a.entries, b.entries).await?))
}

/// The product of two polynomials that are not empty.
pub async fn multiply_entries(context: &Context, a: Entries, b: Entries) -> Result<Entries> {
    let (a_len, b_len) = (a.len(), b.len());
    Ok(match (a, b) {
        (Entries::Reduced(modulus, a), Entries::Reduced(_, b)) => {
            Entries::Reduced(modulus, product::multiply(context, modulus, a, a_len, b).await?)
        }
        (Entries::Exact(a), Entries::Exact(b)) => {
            let bits = bit_length(&a) + bit_length(&b) + u64::from(a_len.min(b_len).next_power_of_two().ilog2());
            let count = a_len + b_len - 1;
            let unknowns = Unknowns { count, bits, input_len: 2 * count, product_len: count };
            let multiply = |prime| product::multiply(context, prime, reduce(&a, prime), a_len, reduce(&b, prime));
            Entries::Exact(unknowns.solve(context, |_| true, multiply).await?)
        }
        _ => unreachable!("a job has one ring"),
    })
}

async fn taylor_shift(context: Context, mut args: Args) -> Result<Value> {
    shifted(&context, args.required("values"), args.required("by"), false).await
}

/// The at-least transform is a shift by 1, and the at-most transform is its transpose.
async fn binomial(context: Context, mut args: Args) -> Result<Value> {
    let by = if args.optional("direction") == Some("forward") { IBig::ONE } else { IBig::NEG_ONE };
    let transposed = args.required::<&str>("form") == "at-most";
    shifted(&context, args.required("values"), by, transposed).await
}

async fn shifted(context: &Context, values: Array, by: IBig, transposed: bool) -> Result<Value> {
    let len = checked_len("values", &values)?;
    let shift = |modulus: Modulus, values| {
        shift::Shifting { context, modulus, by: residue(&by, modulus), transposed }.rows(values, len)
    };
    let entries = match values.entries {
        entries if entries.len() == 0 => entries,
        Entries::Reduced(modulus, values) => Entries::Reduced(modulus, shift(modulus, values).await?),
        Entries::Exact(values) => {
            // Each result is a sum of len terms, each at most the largest value times (1 + |by|)^len.
            let growth = (&by).unsigned_abs().bit_len() as u64 * len as u64;
            let bits = bit_length(&values) + growth + u64::from(len.next_power_of_two().ilog2());
            let unknowns = Unknowns { count: values.len(), bits, input_len: 2 * values.len(), product_len: 2 * len };
            Entries::Exact(unknowns.solve(context, |_| true, |prime| shift(prime, reduce(&values, prime))).await?)
        }
    };
    Ok(if let [rows, _] = values.shape[..] { Value::rows(entries, rows) } else { Value::list(entries) })
}

fn checked_len(field: &str, sequence: &Array) -> Result<usize> {
    match sequence.shape.last() {
        Some(&len) if len > MAX_LEN => Err(Error::limit(format!("{field} has length {len}, and the limit is 2^28"))),
        len => Ok(len.copied().unwrap_or(0)),
    }
}
