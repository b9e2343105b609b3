//! A compiled formula, whose value modulo any number is found without big integers where possible.
//!
//! For each prime of the modulus the formula is evaluated to as many digits as the answer needs. If cancellation
//! leaves too few, it is evaluated again to more, and in the end exactly.

use super::adic::{Adic, Precision, Reduced};
use super::number::{Operator, division_by_zero};
use super::{Expr, Names, Number, tree};
use crate::arith::{MAX_EXACT_BITS, Modulus, cannot_invert, factorize, idempotent, reduce_fraction};
use crate::error::{Error, ErrorKind, Result};
use std::sync::{Arc, Mutex, PoisonError};

/// Tables are kept for so many moduli.
const KEPT_MODULI: usize = 8;
/// Entries up to this size are computed exactly to see that they are integers.
const CHECKED_BITS: u64 = 256;

pub struct Formula {
    pub expr: Expr,
    may_divide: bool,
    reducers: Mutex<Vec<Arc<Reducer>>>,
}

/// A formula's values modulo one number.
pub struct Evaluator<'a> {
    formula: &'a Formula,
    reducer: Arc<Reducer>,
}

struct Reducer {
    modulus: Modulus,
    primes: Vec<Prime>,
}

struct Prime {
    /// How often it divides the modulus.
    exponent: u32,
    /// 1 modulo its power, and 0 modulo those of the others.
    idempotent: u64,
    /// By ascending number of digits.
    precisions: Vec<Precision>,
}

impl Formula {
    pub fn parse(text: &str, names: &Names) -> Result<Self> {
        let expr = Expr::parse(text, names)?;
        Ok(Self { may_divide: expr.may_divide(), expr, reducers: Mutex::default() })
    }

    /// All evaluators for one modulus share their tables of factorials.
    pub fn modulo(&self, modulus: Modulus) -> Evaluator<'_> {
        let mut reducers = self.reducers.lock().unwrap_or_else(PoisonError::into_inner);
        let reducer = reducers.iter().find(|reducer| reducer.modulus == modulus).cloned().unwrap_or_else(|| {
            reducers.truncate(KEPT_MODULI - 1);
            reducers.insert(0, Reducer::new(modulus).into());
            reducers[0].clone()
        });
        Evaluator { formula: self, reducer }
    }
}

impl std::fmt::Debug for Formula {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.expr.fmt(f)
    }
}

impl Reducer {
    fn new(modulus: Modulus) -> Self {
        let prime = |prime: u64, exponent: u32, idempotent| {
            let most = u64::MAX.ilog(prime);
            let more = |&digits: &u32| (digits < most).then(|| most.min(2 * digits));
            let precisions =
                std::iter::successors(Some(exponent.max(1)), more).map(|digits| Precision::new(prime, digits));
            Prime { exponent, idempotent, precisions: precisions.collect() }
        };
        let mut primes: Vec<Prime> = factorize(modulus)
            .iter()
            .map(|power| prime(power.prime, power.modulus.get().ilog(power.prime), idempotent(modulus, power.modulus)))
            .collect();
        if primes.is_empty() {
            // Modulo 1 nothing of the value matters, but it must have one.
            primes.push(prime(65521, 0, 0));
        }
        Self { modulus, primes }
    }
}

impl Evaluator<'_> {
    /// The exact value, reduced.
    pub fn residue(&self, values: &[Number]) -> Result<u64> {
        let (modulus, mut total) = (self.reducer.modulus, 0);
        for prime in &self.reducer.primes {
            let Some(part) = self.modulo_prime(prime, values)? else {
                let exact = self.formula.expr.exact(values).map_err(|error| match error.kind() {
                    ErrorKind::Limit => error.at("residues do not decide it"),
                    _ => error,
                });
                return reduce_fraction(&exact?.into_fraction(), modulus);
            };
            total = modulus.add(total, modulus.mul(prime.idempotent, part));
        }
        Ok(total)
    }

    /// The same for a value that has to be an integer. Of a huge one, only its residue is asked for.
    pub fn integer_residue(&self, values: &[Number]) -> Result<u64> {
        let may_divide = self.formula.may_divide || !values.iter().all(Number::is_integer);
        match may_divide.then(|| self.formula.expr.within(values, CHECKED_BITS)) {
            Some(Ok(value)) => Ok(crate::arith::residue(&value.into_integer()?, self.reducer.modulus)),
            _ => self.residue(values),
        }
    }

    fn modulo_prime(&self, prime: &Prime, values: &[Number]) -> Result<Option<u64>> {
        let attempts = [(&prime.precisions[0], true)].into_iter().chain(prime.precisions.iter().map(|it| (it, false)));
        for (precision, lazy) in attempts {
            let attempt = Attempt { precision, lazy, values };
            let value = match attempt.evaluate(&self.formula.expr) {
                Ok(value) => attempt.adic(value),
                Err(Failure::Imprecise) => continue,
                Err(Failure::Error(error)) => return Err(error),
            };
            match precision.reduce(value, prime.exponent) {
                _ if prime.exponent == 0 => return Ok(Some(0)),
                Reduced::Residue(residue) => return Ok(Some(residue)),
                Reduced::NotInvertible => return Err(cannot_invert("of the value", self.reducer.modulus)),
                Reduced::Unknown => {}
            }
        }
        Ok(None)
    }
}

enum Failure {
    Imprecise,
    Error(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// Values stay exact while they are small, so that a true 0 is known as one.
#[derive(Clone, Copy)]
enum Partial {
    Small(i64),
    Adic(Adic),
}

struct Attempt<'a> {
    precision: &'a Precision,
    lazy: bool,
    values: &'a [Number],
}

impl Attempt<'_> {
    fn adic(&self, value: Partial) -> Adic {
        match value {
            Partial::Small(small) => self.precision.small(small),
            Partial::Adic(adic) => adic,
        }
    }

    fn lift(&self, number: Number) -> Result<Partial, Failure> {
        if let Number::Small(small) = number { Ok(Partial::Small(small)) } else { known(self.precision.number(number)) }
    }

    fn evaluate(&self, expr: &Expr) -> Result<Partial, Failure> {
        use Operator::{Add, Divide, Multiply, Subtract};
        let (precision, exact) = (self.precision, |part: &Expr| part.exact(self.values));
        match expr {
            Expr::Constant(_) | Expr::Name(_) | Expr::Abs(_) => self.lift(exact(expr)?),
            Expr::Negate(operand) => self.apply(Partial::Small(0), Subtract, self.evaluate(operand)?),
            Expr::If(parts) => self.evaluate(&parts[if exact(&parts[0])? == Number::ZERO { 2 } else { 1 }]),
            Expr::Factorial(operand) => match exact(operand)? {
                small @ Number::Small(..=20) => self.lift(small.factorial(MAX_EXACT_BITS)?),
                n => known(precision.factorial(&n.factorial_operand()?, self.lazy)),
            },
            Expr::Binomial(parts) => match exact(&parts[0])?.binomial_operands(exact(&parts[1])?)? {
                Some((n, k)) => known(precision.binomial(&n, &k)),
                None => Ok(Partial::Small(0)),
            },
            Expr::Power(parts) => {
                let (base, exponent) = (self.evaluate(&parts[0])?, exact(&parts[1])?);
                if let Partial::Small(base) = base {
                    if let Some(small) = Number::Small(base).small_power(&exponent) {
                        return Ok(Partial::Small(small));
                    } else if (-1..=1).contains(&base) {
                        return self.lift(Number::Small(base).power(exponent, MAX_EXACT_BITS)?);
                    }
                }
                let exponent = exponent.into_integer().map_err(|error| error.at("the exponent"))?;
                known(precision.power(self.adic(base), &exponent))
            }
            Expr::Chain(first, links) => {
                // Residues do not determine the other operators, so everything up to the last of those is exact.
                let needs_exact =
                    |(operator, _): &(Operator, Expr)| !matches!(operator, Add | Subtract | Multiply | Divide);
                let (early, late) = links.split_at(links.iter().rposition(needs_exact).map_or(0, |last| last + 1));
                let start = match early {
                    [] => self.evaluate(first)?,
                    _ => self.lift(tree::chain(first, early, self.values, MAX_EXACT_BITS)?)?,
                };
                late.iter()
                    .try_fold(start, |total, (operator, operand)| self.apply(total, *operator, self.evaluate(operand)?))
            }
        }
    }

    fn apply(&self, a: Partial, operator: Operator, b: Partial) -> Result<Partial, Failure> {
        if let (Partial::Small(a), Partial::Small(b)) = (a, b)
            && let Some(small) = operator.on_small(a, b)
        {
            return Ok(Partial::Small(small));
        }
        let (precision, x, y) = (self.precision, self.adic(a), self.adic(b));
        known(match operator {
            Operator::Add => Some(precision.add(x, y)),
            Operator::Subtract => Some(precision.add(x, precision.negate(y))),
            Operator::Multiply => precision.multiply(x, y),
            _ if matches!(b, Partial::Small(0)) => return Err(division_by_zero().into()),
            _ => precision.divide(x, y),
        })
    }
}

fn known(value: Option<Adic>) -> Result<Partial, Failure> {
    value.map(Partial::Adic).ok_or(Failure::Imprecise)
}
