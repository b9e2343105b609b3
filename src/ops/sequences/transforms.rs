//! Taylor shifts, and the binomial transforms, which are shifts by 1 or -1.

use super::convolve::check_len;
use super::shift::Shifting;
use crate::arith::{Modulus, Residues, have_residues, reduce_fraction, residue};
use crate::error::Result;
use crate::ops::argument::{Argument, FromArgument};
use crate::ops::array::{Array, Storage};
use crate::ops::cleared::Cleared;
use crate::ops::context::Context;
use crate::ops::definition::{choice, operation};
use crate::ops::entries::Numbers;
use crate::ops::exact::{Unknowns, bit_length};
use crate::ops::field::Kind;
use crate::ops::footprint::LIST_BYTES;
use crate::ops::input::{InRing, Input, Preparation, Sequence};
use crate::ops::ring::Integers;
use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

operation! {
    /// The coefficients of f(x + c), lowest first: g\[k\] is the sum of C(i, k) c^(i - k) f\[i\] over i >= k.
    ///
    /// There are at most 2^28 coefficients. The modulus need not be prime.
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
        required by: Offset, "The shift c";
    }
    modular modulus;
}

operation! {
    /// Binomial inversion: the sequence f whose binomial transform is the given g; or that transform itself.
    ///
    /// Rows of sequences are transformed one by one. A sequence has at most 2^28 terms.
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

/// The shift of a [`TaylorShift`]. Any integer converts into one.
#[derive(Clone, Debug)]
pub struct Offset(RBig);

impl Offset {
    /// A shift that need not be an integer.
    pub fn fraction(fraction: impl Into<RBig>) -> Self {
        Self(fraction.into())
    }
}

impl<T: Into<IBig>> From<T> for Offset {
    fn from(integer: T) -> Self {
        Self::fraction(integer.into())
    }
}

impl FromArgument for Offset {
    fn from_argument(argument: Argument) -> Option<Self> {
        RBig::from_argument(argument).map(Self)
    }
}

impl Input for Offset {
    type Given = Self;
    const KIND: Kind = Kind::Fraction;

    fn prepare(given: Self, _: &mut Preparation) -> Result<Self> {
        Ok(given)
    }

    fn has_residues(given: &Self, modulus: Modulus) -> bool {
        have_residues([&given.0], modulus)
    }
}

async fn taylor_shift(context: &Context, input: TaylorShiftInput) -> Result<Array> {
    shift_rows(context, input.values, input.by.0, false, input.modulus).await
}

/// The at-least transform is a shift by 1, and the at-most transform is its transpose.
async fn binomial(context: &Context, input: BinomialInput) -> Result<Array> {
    let by = if input.direction == Some(Direction::Forward) { RBig::ONE } else { RBig::NEG_ONE };
    shift_rows(context, input.values, by, input.form == BinomialForm::AtMost, input.modulus).await
}

/// A shift that is no integer is of one row, and not transposed.
async fn shift_rows<const MAX_RANK: usize>(
    context: &Context,
    rows: InRing<1, MAX_RANK>,
    by: RBig,
    transposed: bool,
    modulus: Option<Modulus>,
) -> Result<Array> {
    let len = rows.shape[rows.shape.len() - 1];
    check_len("values", len)?;
    let list_bytes = if let [count, _] = rows.shape[..] { count as f64 * LIST_BYTES } else { 0.0 };
    let shifted = match rows.numbers {
        _ if rows.shape.contains(&0) => {
            context.admit_answer(0.0, list_bytes)?;
            Integers::new(modulus).over(Vec::new(), &UBig::ONE)?
        }
        Numbers::Reduced(modulus, values) => {
            // A tree has a copy of each row.
            let bytes = values.bytes().len() as f64;
            context.admit_answer(bytes, if list_bytes > 0.0 { bytes + list_bytes } else { 0.0 })?;
            let shifting = Shifting { context, modulus, by: reduce_fraction(&by, modulus)?, transposed };
            Array::list(Storage::Residues(modulus, shifting.rows(values, len).await?))
        }
        Numbers::Exact(numbers) => {
            let values = Cleared::common(context, numbers)?;
            ExactShift { context, by, transposed, len, list_bytes }.of(values, Integers::new(modulus)).await?
        }
    };
    shifted.reshape(&rows.shape)
}

struct ExactShift<'a> {
    context: &'a Context,
    by: RBig,
    transposed: bool,
    /// Of a row.
    len: usize,
    list_bytes: f64,
}

impl ExactShift<'_> {
    /// With a shift of u/v, v^(len - 1) f(x/v) has integer coefficients. Shifted by u, it is v^(len - 1) f(x/v + u/v).
    async fn of(self, mut values: Cleared, ring: Integers) -> Result<Array> {
        let Self { context, transposed, len, .. } = self;
        let (by, scale) = self.by.into_parts();
        let scale_bits = if scale.is_one() { 0 } else { (scale.bit_len() * len) as u64 };
        // Each result is a sum of len terms, each at most the largest value times (v + |u|)^len.
        let growth = ((&by).unsigned_abs() + &scale - UBig::ONE).bit_len() as u64 * len as u64;
        let bits = bit_length(&values.numerators) + growth + u64::from(len.next_power_of_two().ilog2());
        let count = values.numerators.len();
        let unknowns = Unknowns { count, bits, input_len: 2 * count, product_len: 2 * len };
        let denominator = values.denominators.remove(0);
        let _quotients =
            unknowns.reserve_quotients(context, scale_bits + denominator.bit_len() as u64 - 1, self.list_bytes)?;

        let shift = |modulus: Modulus, [mut row]: [Residues; 1]| {
            if !scale.is_one() {
                for (index, power) in (0..len).rev().zip(modulus.powers(residue(scale.as_ibig(), modulus))) {
                    row.set(index, modulus.mul(row.get(index), power));
                }
            }
            Shifting { context, modulus, by: residue(&by, modulus), transposed }.rows(row, len)
        };
        let shifted = unknowns.solve(context, [&values.numerators], |_| true, shift).await?;
        if scale.is_one() {
            return ring.over(shifted, &denominator);
        }
        ring.over_each(shifted, |index| scale.pow(len - 1 - index) * &denominator)
    }
}
