//! A parsed expression, and its exact value.

use super::number::{Number, Operator};
use crate::arith::MAX_EXACT_BITS;
use crate::error::Result;

#[derive(Debug)]
pub enum Expr {
    Constant(Number),
    /// An index into the values of the names.
    Name(usize),
    Negate(Box<Expr>),
    Abs(Box<Expr>),
    Factorial(Box<Expr>),
    /// Applied from the left. A long sum is thus not a deep tree.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    /// The base and the exponent.
    Power(Box<[Expr; 2]>),
    /// n and k.
    Binomial(Box<[Expr; 2]>),
    /// The condition, the value if it is not 0, and the value if it is.
    If(Box<[Expr; 3]>),
}

impl Expr {
    /// `values` has one for each of the names that it was parsed with.
    #[inline]
    pub fn exact(&self, values: &[Number]) -> Result<Number> {
        self.within(values, MAX_EXACT_BITS)
    }

    /// The exact value, if no number on the way is much longer than `max_bits`.
    #[inline]
    pub(super) fn within(&self, values: &[Number], max_bits: u64) -> Result<Number> {
        match self {
            Self::Constant(number) => Ok(number.clone()),
            Self::Name(slot) => Ok(values[*slot].clone()),
            _ => self.compound(values, max_bits),
        }
    }

    /// Whether it can make a fraction of integers.
    pub(super) fn may_divide(&self) -> bool {
        match self {
            Self::Constant(number) => !number.is_integer(),
            Self::Name(_) | Self::Factorial(_) | Self::Binomial(_) => false,
            Self::Negate(operand) | Self::Abs(operand) => operand.may_divide(),
            Self::Chain(first, links) => {
                first.may_divide()
                    || links.iter().any(|(operator, operand)| *operator == Operator::Divide || operand.may_divide())
            }
            // A constant exponent is never negative, since a minus sign is a node of its own.
            Self::Power(parts) => parts[0].may_divide() || !matches!(parts[1], Self::Constant(_)),
            Self::If(parts) => parts[1..].iter().any(Self::may_divide),
        }
    }

    fn compound(&self, values: &[Number], max_bits: u64) -> Result<Number> {
        let value = |part: &Self| part.within(values, max_bits);
        match self {
            Self::Constant(_) | Self::Name(_) => value(self),
            Self::Negate(operand) => Ok(value(operand)?.negated()),
            Self::Abs(operand) => value(operand).map(|x| if x < Number::ZERO { x.negated() } else { x }),
            Self::Factorial(operand) => value(operand)?.factorial(max_bits),
            Self::Chain(first, links) => chain(first, links, values, max_bits),
            Self::Power(parts) => value(&parts[0])?.power(value(&parts[1])?, max_bits),
            Self::Binomial(parts) => value(&parts[0])?.binomial(value(&parts[1])?, max_bits),
            Self::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                value(if value(condition)? == Number::ZERO { otherwise } else { then })
            }
        }
    }
}

/// The exact value of an [`Expr::Chain`], or of its beginning.
#[inline]
pub fn chain(first: &Expr, links: &[(Operator, Expr)], values: &[Number], max_bits: u64) -> Result<Number> {
    let mut total = first.within(values, max_bits)?;
    for (operator, operand) in links {
        total = total.apply(*operator, operand.within(values, max_bits)?, max_bits)?;
    }
    Ok(total)
}
