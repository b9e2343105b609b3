//! An expression compiled to machine integers, for all values of one name.
//!
//! Each instruction works on a block of values, so choosing it costs almost nothing beside its loop. A value that
//! overflows, is a fraction or is an error becomes [`UNDECIDED`], which spreads like a float's NaN, and its case is left to
//! exact evaluation. A condition takes only the branch that it chooses, so a fault in the other does no harm.

use super::formula::SHORT_BITS;
use super::function::Function;
use super::names::Bindings;
use super::number::{Number, Operator};
use super::ranges::Axis;
use super::table::Table;
use super::tree::Expr;
use crate::arith::auto_vectorized;
use crate::error::Result;

const UNDECIDED: i64 = i64::MIN;
const BLOCK_LEN: usize = 256;
/// Fewer cases do not repay compiling.
const FEWEST_CASES: u64 = 16;

/// The values of an expression in some consecutive cases.
pub enum Found<'a> {
    Words(&'a [i64]),
    /// One case that must be evaluated in another way.
    Undecided(&'a Bindings),
}

/// What does not depend on the name has been computed already.
enum Code<'a> {
    Constant(i64),
    Name,
    Function(Function, Box<Code<'a>>),
    Factorial(Box<Code<'a>>),
    /// The steps are applied to the first, in order.
    Steps(Box<Code<'a>>, Vec<(Step, Code<'a>)>),
    If(Box<[Code<'a>; 3]>),
    Entry(&'a Table, Vec<Code<'a>>),
}

#[derive(Clone, Copy)]
enum Step {
    Apply(Operator),
    Power,
    Binomial,
    And,
    Or,
}

impl Expr {
    /// Visits its values in order, as its last name goes along an axis. `values` has those of the other names.
    pub fn along(&self, values: &mut Bindings, axis: &Axis, visit: &mut dyn FnMut(Found) -> Result<()>) -> Result<()> {
        let outer = (axis.len() >= FEWEST_CASES && !self.has_fold()).then(|| values.clone());
        let code = outer.as_ref().map(|outer| Code::compile(self, outer));
        let mut undecided = |value: Number, visit: &mut dyn FnMut(Found) -> Result<()>| {
            values.push(value);
            let outcome = visit(Found::Undecided(values));
            values.pop();
            outcome
        };
        let Some((code, runs)) = code.zip(axis.small_runs()) else {
            return axis.values().try_for_each(|value| undecided(value, visit));
        };
        let mut names = [0; BLOCK_LEN];
        let mut results = [0; BLOCK_LEN];
        for run in runs {
            for done in (0..run.count).step_by(BLOCK_LEN) {
                let len = BLOCK_LEN.min((run.count - done) as usize);
                // Each value lies between the run's ends, so wrapping on the way does no harm.
                for (name, index) in names[..len].iter_mut().zip(done..) {
                    *name = run.first.wrapping_add(run.step.wrapping_mul(index as i64));
                }
                code.run(&names[..len], &mut results[..len]);
                if !results[..len].contains(&UNDECIDED) {
                    visit(Found::Words(&results[..len]))?;
                    continue;
                }
                for (&result, &name) in results[..len].iter().zip(&names) {
                    match result {
                        UNDECIDED => undecided(Number::Small(name), visit)?,
                        _ => visit(Found::Words(&[result]))?,
                    }
                }
            }
        }
        Ok(())
    }
}

impl<'a> Code<'a> {
    /// The expression has no fold, which might be long work in a branch that is never taken.
    fn compile(expr: &Expr, outer: &'a Bindings) -> Self {
        let compile = |part: &Expr| Self::compile(part, outer);
        let steps = |first: Self, steps: Vec<(Step, Self)>| Self::Steps(first.into(), steps);
        let with_each = |step: Step, parts: &[Expr]| parts.iter().map(|part| (step, compile(part))).collect();
        if !expr.mentions(outer.len()) {
            let value = expr.within(outer, SHORT_BITS).ok().and_then(|number| number.small());
            return Self::Constant(value.unwrap_or(UNDECIDED));
        }
        match expr {
            Expr::Name(_) => Self::Name,
            Expr::Negate(operand) => {
                steps(Self::Constant(0), vec![(Step::Apply(Operator::Subtract), compile(operand))])
            }
            Expr::Function(function, operand) => Self::Function(*function, compile(operand).into()),
            Expr::Factorial(operand) => Self::Factorial(compile(operand).into()),
            Expr::Chain(first, links) => {
                let link = |(operator, operand): &(Operator, Expr)| (Step::Apply(*operator), compile(operand));
                steps(compile(first), links.iter().map(link).collect())
            }
            Expr::Power(parts) => steps(compile(&parts[0]), with_each(Step::Power, &parts[1..])),
            Expr::Binomial(parts) => steps(compile(&parts[0]), with_each(Step::Binomial, &parts[1..])),
            Expr::All(parts) => steps(Self::Constant(1), with_each(Step::And, parts)),
            Expr::Any(parts) => steps(Self::Constant(0), with_each(Step::Or, parts)),
            Expr::If(parts) => Self::If(parts.each_ref().map(compile).into()),
            Expr::Entry(entry) => match outer.array(entry.slot) {
                Some(table) if table.rank() == entry.indices.len() => {
                    Self::Entry(table, entry.indices.iter().map(compile).collect())
                }
                _ => Self::Constant(UNDECIDED),
            },
            Expr::Constant(_) | Expr::Fold(_) | Expr::Series(_) => unreachable!("only numbers without folds get here"),
        }
    }

    /// Writes its value for each value of the name.
    fn run(&self, names: &[i64], out: &mut [i64]) {
        match self {
            Self::Constant(value) => out.fill(*value),
            Self::Name => out.copy_from_slice(names),
            Self::Function(function, operand) => {
                operand.run(names, out);
                map(out, |a| function.on_small(a));
            }
            Self::Factorial(operand) => {
                operand.run(names, out);
                map(out, |n| (0..=20).contains(&n).then(|| (1..=n).product()));
            }
            Self::Steps(first, steps) => {
                first.run(names, out);
                steps.iter().for_each(|(step, operand)| step.run(operand, names, out));
            }
            Self::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                let tests = &mut [0; BLOCK_LEN][..names.len()];
                condition.run(names, tests);
                out.fill(UNDECIDED);
                then.run_where(|test| test != 0 && test != UNDECIDED, tests, names, out);
                otherwise.run_where(|test| test == 0, tests, names, out);
            }
            Self::Entry(table, indices) => {
                let block = &mut [0; BLOCK_LEN][..names.len()];
                out.fill(0);
                for (depth, index) in indices.iter().enumerate() {
                    index.run(names, block);
                    zip(out, block, |position, index| {
                        Some(table.descend(depth, position as usize, index as u64)? as i64)
                    });
                }
                map(out, |position| table.small(position as usize));
            }
        }
    }

    /// The same only where the test `holds`. The other cases are not evaluated.
    fn run_where(&self, holds: impl Fn(i64) -> bool, tests: &[i64], names: &[i64], out: &mut [i64]) {
        let mut places = [0u16; BLOCK_LEN];
        let mut chosen = [0; BLOCK_LEN];
        let mut count = 0;
        for (place, (&test, &name)) in tests.iter().zip(names).enumerate() {
            places[count] = place as u16;
            chosen[count] = name;
            count += usize::from(holds(test));
        }
        if count == 0 {
            return;
        }
        let results = &mut [0; BLOCK_LEN][..count];
        self.run(&chosen[..count], results);
        for (&place, &result) in places.iter().zip(&*results) {
            out[usize::from(place)] = result;
        }
    }
}

impl Step {
    /// Applies it to each value of `out` and the operand's.
    fn run(self, operand: &Code, names: &[i64], out: &mut [i64]) {
        use Operator::*;
        let right = &mut [0; BLOCK_LEN][..names.len()];
        match (self, operand) {
            (Self::Apply(FloorDivide), &Code::Constant(divisor @ 1..)) => {
                let divide = floor_division(divisor);
                return map(out, |a| Some(divide(a)));
            }
            (Self::Apply(Remainder), &Code::Constant(divisor @ 1..)) => {
                let divide = floor_division(divisor);
                return map(out, |a| Some(a.wrapping_sub(divide(a).wrapping_mul(divisor))));
            }
            (Self::Power, Code::Constant(2)) => return map(out, |a| a.checked_mul(a)),
            (Self::And | Self::Or, _) => {
                let open = i64::from(matches!(self, Self::And));
                right.copy_from_slice(out);
                operand.run_where(|so_far| so_far == open, right, names, out);
                return map(out, |a| Some((a != 0).into()));
            }
            _ => operand.run(names, right),
        }
        // The common operators get loops of their own.
        match self {
            Self::Apply(Add) => zip(out, right, |a, b| Add.on_small(a, b)),
            Self::Apply(Subtract) => zip(out, right, |a, b| Subtract.on_small(a, b)),
            Self::Apply(Multiply) => zip(out, right, |a, b| Multiply.on_small(a, b)),
            Self::Apply(Compare(comparison)) => zip(out, right, |a, b| Compare(comparison).on_small(a, b)),
            Self::Apply(Xor) => zip(out, right, |a, b| Xor.on_small(a, b)),
            Self::Apply(operator) => zip(out, right, |a, b| operator.on_small(a, b)),
            Self::Power => zip(out, right, |base, exponent| base.checked_pow(exponent.try_into().ok()?)),
            Self::Binomial => zip(out, right, binomial),
            Self::And | Self::Or => unreachable!("these have returned"),
        }
    }
}

#[inline(always)]
fn map(values: &mut [i64], function: impl Fn(i64) -> Option<i64>) {
    auto_vectorized(
        #[inline(always)]
        || {
            for a in values {
                *a = if *a == UNDECIDED { UNDECIDED } else { function(*a).unwrap_or(UNDECIDED) };
            }
        },
    )
}

#[inline(always)]
fn zip(left: &mut [i64], right: &[i64], function: impl Fn(i64, i64) -> Option<i64>) {
    auto_vectorized(
        #[inline(always)]
        || {
            for (a, &b) in left.iter_mut().zip(right) {
                *a = if *a == UNDECIDED || b == UNDECIDED { UNDECIDED } else { function(*a, b).unwrap_or(UNDECIDED) };
            }
        },
    )
}

/// Divides by a positive number, rounding down, with a multiplication in place of the division.
fn floor_division(divisor: i64) -> impl Fn(i64) -> i64 {
    let divisor = divisor as u64;
    let reciprocal = u64::MAX / divisor;
    move |a| {
        // Flipping all bits takes a to -a - 1, and does the same to its quotient.
        let flip = a >> 63;
        let magnitude = (a ^ flip) as u64;
        // Barrett's estimate is short by at most 1.
        let estimate = ((u128::from(magnitude) * u128::from(reciprocal)) >> 64) as u64;
        let quotient = estimate + u64::from(magnitude - estimate * divisor >= divisor);
        quotient as i64 ^ flip
    }
}

fn binomial(n: i64, k: i64) -> Option<i64> {
    /// C(68, 34) is above 2^63.
    const MOST_FACTORS: i64 = 33;
    if !(0..=n).contains(&k) {
        return Some(0);
    }
    let factors = Some(k.min(n - k)).filter(|&factors| factors <= MOST_FACTORS)?;
    (0..factors).try_fold(1i64, |ways, step| Some(ways.checked_mul(n - step)? / (step + 1)))
}
