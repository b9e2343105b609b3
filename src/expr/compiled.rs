//! An expression compiled to machine integers, for all values of one name.
//!
//! Each instruction works on a block of values, so choosing it costs almost nothing beside its loop. A value that
//! overflows, is a fraction or is an error becomes [`UNDECIDED`], which spreads like a float's NaN, and its case is left to
//! exact evaluation. A condition takes only the branch that it chooses, so a fault in the other does no harm.

use super::blocks::{BLOCK_LEN, UNDECIDED, divide, has_undecided, map, run_where, zip};
use super::formula::SHORT_BITS;
use super::function::Function;
use super::names::Bindings;
use super::number::{Number, Operator};
use super::ranges::Axis;
use super::table::Table;
use super::tree::Expr;
use crate::arith::Modulus;
use crate::error::Result;

/// Fewer cases do not repay compiling.
const FEWEST_CASES: u64 = 16;

/// The values of an expression in some consecutive cases.
pub enum Found<'a> {
    Words(&'a [i64]),
    /// Integers that may be too long for words, reduced.
    Residues(&'a [i64]),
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
    ///
    /// With a `modulus`, it may visit residues.
    pub fn along(
        &self,
        values: &mut Bindings,
        axis: &Axis,
        modulus: Option<Modulus>,
        visit: &mut dyn FnMut(Found) -> Result<()>,
    ) -> Result<()> {
        let outer = (axis.len() >= FEWEST_CASES && !self.has_fold()).then(|| values.clone());
        let code = outer.as_ref().map(|outer| Code::compile(self, outer));
        let mut undecided = |value: Number, visit: &mut dyn FnMut(Found) -> Result<()>| {
            values.push(value);
            let outcome = visit(Found::Undecided(values));
            values.pop();
            outcome
        };
        let Some((code, runs)) = code.and_then(|code| Some((code, axis.small_runs()?))) else {
            return axis.values().try_for_each(|value| undecided(value, visit));
        };
        let modulus = modulus.filter(|modulus| modulus.get() <= 1 << 63);
        let mut names = [0; BLOCK_LEN];
        let mut results = [0; BLOCK_LEN];
        for run in runs {
            // Each value lies between the run's ends, so wrapping beyond them does no harm.
            let mut next = run.first;
            for done in (0..run.count).step_by(BLOCK_LEN) {
                let len = BLOCK_LEN.min((run.count - done) as usize);
                let (names, results) = (&mut names[..len], &mut results[..len]);
                for name in names.iter_mut() {
                    *name = next;
                    next = next.wrapping_add(run.step);
                }
                code.run(names, results);
                if !has_undecided(results) {
                    visit(Found::Words(results))?;
                    continue;
                }
                modulus.inspect(|&modulus| code.run_modulo(modulus, names, results));
                let mut done = 0;
                for stretch in results.split(|&result| result == UNDECIDED) {
                    if !stretch.is_empty() {
                        visit(if modulus.is_some() { Found::Residues(stretch) } else { Found::Words(stretch) })?;
                    }
                    if let Some(&name) = names.get(done + stretch.len()) {
                        undecided(Number::Small(name), visit)?;
                    }
                    done += stretch.len() + 1;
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
            Self::If(parts) => choose(parts, names, out, Self::run),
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

    /// The same modulo a number up to 2^63. Sums, products and powers then need not fit in a word.
    fn run_modulo(&self, modulus: Modulus, names: &[i64], out: &mut [i64]) {
        use Operator::{Add, Multiply, Subtract};
        let reduce = |out: &mut [i64]| map(out, |a| Some(modulus.reduce_signed(a) as i64));
        match self {
            Self::If(parts) => choose(parts, names, out, |branch, names, out| branch.run_modulo(modulus, names, out)),
            Self::Steps(first, steps) => {
                // Residues decide only these, so everything up to the last other step is exact.
                let is_modular = |step: &Step| matches!(step, Step::Apply(Add | Subtract | Multiply) | Step::Power);
                let (exact, modular) =
                    steps.split_at(steps.iter().rposition(|(step, _)| !is_modular(step)).map_or(0, |last| last + 1));
                if exact.is_empty() {
                    first.run_modulo(modulus, names, out);
                } else {
                    first.run(names, out);
                    exact.iter().for_each(|(step, operand)| step.run(operand, names, out));
                    reduce(out);
                }
                let right = &mut [0; BLOCK_LEN][..names.len()];
                for (step, operand) in modular {
                    let Step::Apply(operator) = step else {
                        operand.run(names, right);
                        zip(out, right, |base, exponent| {
                            Some(modulus.pow(base as u64, exponent.try_into().ok()?) as i64)
                        });
                        continue;
                    };
                    operand.run_modulo(modulus, names, right);
                    match operator {
                        Add => zip(out, right, |a, b| Some(modulus.add(a as u64, b as u64) as i64)),
                        Subtract => zip(out, right, |a, b| Some(modulus.sub(a as u64, b as u64) as i64)),
                        _ => zip(out, right, |a, b| Some(modulus.mul(a as u64, b as u64) as i64)),
                    }
                }
            }
            _ => {
                self.run(names, out);
                reduce(out);
            }
        }
    }
}

/// Has `run` evaluate each branch of an `if` in the cases that take it.
fn choose<'a>(
    [condition, then, otherwise]: &[Code<'a>; 3],
    names: &[i64],
    out: &mut [i64],
    run: impl Fn(&Code<'a>, &[i64], &mut [i64]),
) {
    let tests = &mut [0; BLOCK_LEN][..names.len()];
    condition.run(names, tests);
    out.fill(UNDECIDED);
    run_where(|test| test != 0 && test != UNDECIDED, tests, names, out, |names, out| run(then, names, out));
    run_where(|test| test == 0, tests, names, out, |names, out| run(otherwise, names, out));
}

impl Step {
    /// Applies it to each value of `out` and the operand's.
    fn run(self, operand: &Code, names: &[i64], out: &mut [i64]) {
        use Operator::*;
        let right = &mut [0; BLOCK_LEN][..names.len()];
        match (self, operand) {
            (Self::Apply(FloorDivide), &Code::Constant(divisor @ 1..)) => {
                return divide(out, divisor, |_, quotient| quotient);
            }
            (Self::Apply(Remainder), &Code::Constant(divisor @ 1..)) => {
                return divide(out, divisor, |a, quotient| a.wrapping_sub(quotient.wrapping_mul(divisor)));
            }
            (Self::Power, Code::Constant(2)) => return map(out, |a| a.checked_mul(a)),
            (Self::And | Self::Or, _) => {
                let open = i64::from(matches!(self, Self::And));
                right.copy_from_slice(out);
                run_where(|so_far| so_far == open, right, names, out, |names, out| operand.run(names, out));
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

fn binomial(n: i64, k: i64) -> Option<i64> {
    /// C(68, 34) is above 2^63.
    const MOST_FACTORS: i64 = 33;
    if !(0..=n).contains(&k) {
        return Some(0);
    }
    let factors = Some(k.min(n - k)).filter(|&factors| factors <= MOST_FACTORS)?;
    (0..factors).try_fold(1i64, |ways, step| Some(ways.checked_mul(n - step)? / (step + 1)))
}
