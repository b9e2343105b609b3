//! Powers of a matrix, by squaring.

use super::{HeldIntegers, IntegerMatrix, Matrix, exact_product, square_order};
use crate::arith::{MAX_EXACT_BITS, content, fraction};
use crate::error::{Error, GIVE_MODULUS, Result};
use crate::ops::array::{Array, Storage};
use crate::ops::cleared::Cleared;
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::entries::Numbers;
use crate::ops::exact::admit_bits;
use crate::ops::field::Form;
use crate::ops::input::InRing;
use crate::ops::ring::{Integers, Ring};
use dashu_base::{BitTest, EstimatedLog2};
use dashu_int::UBig;

operation! {
    /// An n x n matrix to a power from 0 to 2^64 - 1. The modulus need not be prime.
    ///
    /// # Cost
    /// At most 2 log2(exponent) [products](super::Matmul). An exact power meets a limit only if its entries really grow.
    pub struct MatrixPower -> Array;
    name "matrix-power";
    summary "A power of a matrix";
    /// let fibonacci = engine.compute(MatrixPower::new([[1, 1], [1, 0]], 10))?;
    /// assert_eq!(fibonacci, Array::from([[89, 55], [55, 34]]));
    example "--matrix '[[1,1],[1,0]]' --exponent 10^18 --mod 1e9+7";
    run matrix_power(MatrixPowerInput);
    fields {
        required matrix: Array => InRing<2, 2>, "n x n", in_form(Form::Square);
        required exponent: u64, "From 0 to 2^64-1";
    }
    modular modulus;
}

/// What is done to the power so far.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Square,
    TimesBase,
}

/// From the first power to this one, which is at least 1.
fn steps(exponent: u64) -> Vec<Step> {
    let mut steps = Vec::new();
    for bit in (0..exponent.ilog2()).rev() {
        steps.push(Step::Square);
        if exponent >> bit & 1 == 1 {
            steps.push(Step::TimesBase);
        }
    }
    steps
}

async fn matrix_power(context: &Context, input: MatrixPowerInput) -> Result<Array> {
    let MatrixPowerInput { matrix, exponent, modulus } = input;
    let order = square_order("matrix", &matrix.shape)?;
    let shape = [order, order];
    let ring = Integers::new(modulus);
    let power = match matrix.numbers {
        _ if exponent == 0 || order == 0 => {
            ring.admit_matrix(context, shape, 1.0)?;
            let _identity = context.reserve((order * order) as f64 * 80.0, "the answer")?;
            ring.over((0..order * order).map(|index| (index % (order + 1) == 0).into()).collect(), &UBig::ONE)?
        }
        Numbers::Reduced(modulus, entries) => {
            modulus.admit_matrix(context, shape, 0.0)?;
            let power = modular_power(Matrix::new(context, modulus, shape, entries)?, exponent).await?;
            Array::list(Storage::Residues(modulus, power.entries))
        }
        Numbers::Exact(numbers) => {
            let base = Cleared::common(context, numbers)?;
            let power = exact_power(context, order, &base, exponent).await;
            let power = power.map_err(|error| if modulus.is_some() { error.after_no_inverse() } else { error })?;
            let bits = power.numerators.view().bits().max(power.denominator.bit_len() as u64) as f64;
            ring.admit_matrix(context, shape, bits)?;
            context.memory().admit((order * order) as f64 * ring.quotient_bytes(bits), "the answer")?;
            ring.over(power.numerators.entries, &power.denominator)?
        }
    };
    power.reshape(&shape)
}

async fn modular_power(base: Matrix<'_>, exponent: u64) -> Result<Matrix<'_>> {
    let steps = steps(exponent);
    let mut power = base.copy()?;
    for (done, &step) in steps.iter().enumerate() {
        base.context.next_round_does(done..done + 1, steps.len());
        let factor = if step == Step::Square { power.copy()? } else { base.copy()? };
        power = power.times(factor).await?;
    }
    Ok(power)
}

/// A power over its least common denominator.
struct Power {
    exponent: u64,
    numerators: HeldIntegers,
    denominator: UBig,
}

async fn exact_power(context: &Context, order: usize, base: &Cleared, exponent: u64) -> Result<Power> {
    let first = IntegerMatrix::square(order, &base.numerators);
    let numerators = HeldIntegers::copied(context, first.shape(), |row, col| first.get(row, col))?;
    let mut power = Power { exponent: 1, numerators, denominator: base.denominators[0].clone() };
    context.plan_unknown_time();
    context.plan_memory(|| {
        let growth = first.bits() + u64::from(order.next_power_of_two().ilog2());
        let mut last = exact_product::unknowns(first, first);
        last.bits = growth.saturating_mul(exponent).min(MAX_EXACT_BITS);
        (last.most_bytes() + 3.0 * last.answer_bytes()).min(context.memory().free_bytes() as f64)
    });
    for step in steps(exponent) {
        power.admit_growth(exponent)?;
        let (factor, denominator, added) = match step {
            Step::Square => (power.numerators.view(), &power.denominator, power.exponent),
            Step::TimesBase => (first, &base.denominators[0], 1),
        };
        admit_bits((power.denominator.bit_len() + denominator.bit_len()) as u64)?;
        let denominator = &power.denominator * denominator;
        let numerators = exact_product::product(context, power.numerators.view(), factor).await?;
        power = Power { exponent: power.exponent + added, numerators, denominator };
        power.cancel(&base.denominators[0]);
    }
    Ok(power)
}

impl Power {
    /// Divides out what all entries have in common with the denominator, whose primes all divide `base_denominator`.
    fn cancel(&mut self, base_denominator: &UBig) {
        // This spares the long divisors where nothing cancels.
        if content(base_denominator, &self.numerators.entries).is_one() {
            return;
        }
        let common = content(&self.denominator, &self.numerators.entries);
        self.numerators.entries.iter_mut().for_each(|entry| *entry /= &common);
        self.denominator /= common;
    }

    /// Refuses at once the last power that this one's trace proves to be too long.
    ///
    /// The trace is a sum of n eigenvalues, so one of those has at least 1/n of its magnitude, and for each prime one has
    /// at least its denominator. The last power has the powers of these eigenvalues, which its entries must account for.
    fn admit_growth(&self, last_exponent: u64) -> Result<()> {
        /// A longer trace would take long to reduce, and says no more.
        const MOST_BITS: u64 = 1 << 16;
        let matrix = self.numerators.view();
        if matrix.bits() > MOST_BITS {
            return Ok(());
        }
        let trace = fraction((0..matrix.rows).map(|i| matrix.get(i, i)).sum(), &self.denominator);
        let log_order = (matrix.rows as f64).log2();
        let (log_magnitude, _) = trace.log2_bounds();
        let (log_denominator, _) = trace.denominator().log2_bounds();
        let growth = (f64::from(log_magnitude) - log_order - 1e-3).max(log_denominator.into());
        let bits = growth * (last_exponent / self.exponent) as f64 - log_order;
        if bits > MAX_EXACT_BITS as f64 {
            let cause = format!("the exact power has entries of more than {MAX_EXACT_BITS} bits, which is the limit");
            return Err(Error::limit(format!("{cause}{GIVE_MODULUS}")));
        }
        Ok(())
    }
}
