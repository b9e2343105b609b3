//! Taylor shifts, and the binomial transforms, which are shifts by 1 or -1.

use super::convolve::check_len;
use super::shift::Shifting;
use crate::arith::{Modulus, residue};
use crate::error::Result;
use crate::ops::array::{Array, Extent};
use crate::ops::context::Context;
use crate::ops::definition::{choice, operation};
use crate::ops::entries::Entries;
use crate::ops::exact::{Unknowns, bit_length, reduce};
use crate::ops::footprint::{ITEM_BYTES, LIST_BYTES};
use crate::ops::input::{InRing, Sequence};
use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::IBig;

operation! {
    /// The coefficients of f(x + c), lowest first: g\[k\] is the sum of C(i, k) c^(i - k) f\[i\] over i >= k.
    ///
    /// There are at most 2^28 coefficients, which are integers. The modulus need not be prime.
    ///
    /// # Cost
    /// One [product](super::Convolve), or O(n log^2 n) if n is above the modulus's least prime factor.
    pub struct TaylorShift -> Array;
    name "taylor-shift";
    summary "The coefficients of f(x + c)";
    /// assert_eq!(engine.compute(TaylorShift::new([1, 2, 3], -1))?, Array::from([2, -4, 3]));
    example "--values '[1,2,3]' --by -1";
    run taylor_shift(TaylorShiftInput);
    fields {
        required values: Array => Sequence, "The coefficients of f, lowest first";
        required by: IBig, "The shift c";
    }
    modular modulus;
}

operation! {
    /// Binomial inversion: the sequence f whose binomial transform is the given g; or that transform itself.
    ///
    /// Rows of sequences are transformed one by one. A sequence has at most 2^28 terms, which are integers.
    ///
    /// # Cost
    /// That of a [`TaylorShift`] for each row.
    pub struct Binomial -> Array;
    name "binomial";
    summary "The binomial transform of a sequence, or its inverse";
    /// // A permutation moves some of its points, so n! is the transform of the derangements.
    /// let derangements = engine.compute(Binomial::new([1, 1, 2, 6, 24], BinomialForm::AtMost))?;
    /// assert_eq!(derangements, Array::from([1, 0, 1, 2, 9]));
    example "--form at-most --values '[1,1,2,6,24]'";
    run binomial(BinomialInput);
    fields {
        required values: Array => InRing<1, 2>, "A sequence, or rows of them";
        required form: BinomialForm,
            "at-most: g[k] sums C(k,i) f[i] over i <= k; at-least: g[k] sums C(i,k) f[i] over i >= k";
        optional direction: Direction, "inverse (default) finds f from g";
    }
    modular modulus;
}

choice! {
    /// Which of the two [`Binomial`] transforms is meant.
    pub enum BinomialForm {
        /// g\[k\] is the sum of C(k, i) f\[i\] over i <= k.
        AtMost = "at-most",
        /// g\[k\] is the sum of C(i, k) f\[i\] over i >= k.
        AtLeast = "at-least",
    }
}

choice! {
    /// Which way a [`Binomial`] transform goes.
    pub enum Direction {
        /// From g to f.
        Inverse = "inverse",
        /// From f to g.
        Forward = "forward",
    }
}

async fn taylor_shift(context: &Context, input: TaylorShiftInput) -> Result<Array> {
    shift_rows(context, input.values, input.by, false).await
}

/// The at-least transform is a shift by 1, and the at-most transform is its transpose.
async fn binomial(context: &Context, input: BinomialInput) -> Result<Array> {
    let by = if input.direction == Some(Direction::Forward) { IBig::ONE } else { IBig::NEG_ONE };
    shift_rows(context, input.values, by, input.form == BinomialForm::AtMost).await
}

async fn shift_rows<const MAX_RANK: usize>(
    context: &Context,
    rows: InRing<1, MAX_RANK>,
    by: IBig,
    transposed: bool,
) -> Result<Array> {
    let len = rows.shape[rows.shape.len() - 1];
    check_len("values", len)?;
    let shift = |modulus: Modulus, values| {
        Shifting { context, modulus, by: residue(&by, modulus), transposed }.rows(values, len)
    };
    let lists = if let [count, _] = rows.shape[..] { count as f64 } else { 0.0 };
    let entries = match rows.entries {
        entries if entries.len() == 0 => {
            context.admit_answer(0.0, lists * LIST_BYTES)?;
            entries
        }
        Entries::Reduced(modulus, values) => {
            // A tree has a copy of each row.
            let bytes = values.bytes().len() as f64;
            context.admit_answer(bytes, if lists > 0.0 { bytes + lists * LIST_BYTES } else { 0.0 })?;
            Entries::Reduced(modulus, shift(modulus, values).await?)
        }
        Entries::Exact(values) => {
            // Each result is a sum of len terms, each at most the largest value times (1 + |by|)^len.
            let growth = (&by).unsigned_abs().bit_len() as u64 * len as u64;
            let bits = bit_length(&values) + growth + u64::from(len.next_power_of_two().ilog2());
            let unknowns = Unknowns { count: values.len(), bits, input_len: 2 * values.len(), product_len: 2 * len };
            context.admit_answer(unknowns.answer_bytes(), values.len() as f64 * ITEM_BYTES + lists * LIST_BYTES)?;
            Entries::Exact(unknowns.solve(context, |_| true, |prime| shift(prime, reduce(&values, prime))).await?)
        }
    };
    Ok(Array::new(Extent::Shape(rows.shape), entries))
}
