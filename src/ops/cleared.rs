//! Fractions with their denominators cleared: integers, in groups that each have a least common denominator.

use super::array::Storage;
use super::context::Context;
use super::entries::ExactNumbers;
use super::footprint::{digits_of, integer_bytes};
use crate::arith::{balanced_product, lcm};
use crate::error::{Error, Result};
use crate::memory::Reservation;
use crate::sparse::Pattern;
use dashu_base::BitTest;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

const MAX_DENOMINATOR_BITS: usize = 1 << 20;
/// What a short list takes beside its numbers.
const LIST_BYTES: f64 = 256.0;

pub struct Cleared {
    pub numerators: Vec<IBig>,
    /// One for each group.
    pub denominators: Vec<UBig>,
    pub reservation: Reservation,
}

impl Cleared {
    /// `group_of` gives the group of the number at an index.
    pub fn new(
        context: &Context,
        numbers: ExactNumbers,
        groups: usize,
        group_of: impl Fn(usize) -> usize,
    ) -> Result<Self> {
        let ExactNumbers { storage, reservation } = numbers;
        match &*storage {
            Storage::Fractions(fractions) => return Self::of_fractions(context, fractions, groups, group_of),
            // These are taken over, and not copied.
            Storage::Integers(_) => drop(reservation),
            _ => {}
        }
        let bytes = (storage.len() + groups) * size_of::<IBig>() + storage.digit_bytes();
        let reservation = context.reserve(bytes as f64, "the array")?;
        Ok(Self { numerators: storage.into_numerators(), denominators: vec![UBig::ONE; groups], reservation })
    }

    /// All in one group.
    pub fn common(context: &Context, numbers: ExactNumbers) -> Result<Self> {
        Self::new(context, numbers, 1, |_| 0)
    }

    /// The groups are a matrix's rows or its columns, whichever have the shorter denominators.
    pub fn by_lines(context: &Context, numbers: ExactNumbers, [rows, cols]: [usize; 2]) -> Result<Self> {
        let row_of = |index: usize| index / cols;
        let col_of = |index: usize| index % cols;
        if let Storage::Fractions(fractions) = &*numbers.storage {
            let bits = |found: Result<Vec<UBig>>| found.map_or(usize::MAX, |all| all.iter().map(UBig::bit_len).sum());
            let by_rows = bits(common_denominators(context, fractions, rows, row_of));
            if bits(common_denominators(context, fractions, cols, col_of)) < by_rows {
                return Self::new(context, numbers, cols, col_of);
            }
        }
        Self::new(context, numbers, rows, row_of)
    }

    /// The groups are the rows of a sparse matrix.
    pub fn by_rows(context: &Context, numbers: ExactNumbers, pattern: &Pattern) -> Result<Self> {
        let rows: Vec<u32> = pattern.places().map(|[row, _]| row).collect();
        Self::new(context, numbers, pattern.rows, |entry| rows[entry] as usize)
    }

    pub fn of_fractions(
        context: &Context,
        fractions: &[RBig],
        groups: usize,
        group_of: impl Fn(usize) -> usize,
    ) -> Result<Self> {
        let denominators = common_denominators(context, fractions, groups, &group_of)?;
        let with_denominators =
            || fractions.iter().enumerate().map(|(at, fraction)| (fraction, &denominators[group_of(at)]));
        let numerator_bytes = |(fraction, common): (&RBig, &UBig)| {
            let bits = fraction.numerator().bit_len() + common.bit_len() + 1 - fraction.denominator().bit_len();
            integer_bytes(if fraction.is_zero() { 0.0 } else { bits as f64 })
        };
        let denominator_bytes = size_of_val(&*denominators) as f64 + digits_of(denominators.iter().map(UBig::as_ibig));
        let bytes = LIST_BYTES + denominator_bytes + with_denominators().map(numerator_bytes).sum::<f64>();
        let reservation = context.reserve(bytes, "the common denominator")?;
        let numerator = |(fraction, common): (&RBig, &UBig)| {
            if fraction.is_zero() || fraction.denominator() == common {
                fraction.numerator().clone()
            } else {
                fraction.numerator() * (common / fraction.denominator())
            }
        };
        Ok(Self { numerators: with_denominators().map(numerator).collect(), denominators, reservation })
    }

    /// The product of all groups' denominators.
    pub fn whole_denominator(&self) -> UBig {
        balanced_product(&self.denominators, &UBig::clone)
    }
}

fn common_denominators(
    context: &Context,
    fractions: &[RBig],
    groups: usize,
    group_of: impl Fn(usize) -> usize,
) -> Result<Vec<UBig>> {
    context.memory().admit(groups as f64 * integer_bytes(0.0), "the common denominator")?;
    let mut commons = vec![UBig::ONE; groups];
    // The numerators will together be about so many bits longer.
    let mut added_bits = 0.0;
    let mut last = (0, &UBig::ONE);
    for (index, fraction) in fractions.iter().enumerate() {
        let group = group_of(index);
        let denominator = fraction.denominator();
        let common = &mut commons[group];
        if (group, denominator) != last && !(&*common % denominator).is_zero() {
            let old_bits = common.bit_len();
            *common = lcm(common, denominator);
            added_bits += (fractions.len() / groups) as f64 * (common.bit_len() - old_bits) as f64;
            context.memory().admit(added_bits / 8.0, "the common denominator")?;
            if common.bit_len() > MAX_DENOMINATOR_BITS {
                return Err(Error::limit("the common denominator has more than 2^20 bits"));
            }
        }
        last = (group, denominator);
    }
    Ok(commons)
}
