//! Formulas.

use crate::error::Result;
use crate::expr::{Formula, Names, Number};
use crate::ops::field::Kind;
use crate::ops::input::{Input, Preparation};
use std::sync::Arc;

/// A formula, made from its text, such as `"C(10,3)/4!"`.
///
/// It has `+ - * / // % ^ !`, comparisons, `C`, `gcd`, `abs`, `min`, `max` and `if`.
#[derive(Clone, Debug)]
pub struct Expression(Stage);

#[derive(Clone, Debug)]
enum Stage {
    Text(String),
    Compiled(Bound<Formula>),
}

/// Something compiled once for a job, with the values that the job's names have in one cell.
#[derive(Debug)]
pub struct Bound<T> {
    pub compiled: Arc<T>,
    pub values: Vec<Number>,
}

impl<T> Clone for Bound<T> {
    fn clone(&self) -> Self {
        Self { compiled: self.compiled.clone(), values: self.values.clone() }
    }
}

impl Expression {
    pub(crate) fn compiled(formula: Bound<Formula>) -> Self {
        Self(Stage::Compiled(formula))
    }
}

impl<S: Into<String>> From<S> for Expression {
    fn from(text: S) -> Self {
        Self(Stage::Text(text.into()))
    }
}

impl Input for Bound<Formula> {
    type Given = Expression;
    const KIND: Kind = Kind::Formula;

    fn prepare(expression: Expression, _: &mut Preparation) -> Result<Self> {
        match expression.0 {
            Stage::Text(text) => {
                Ok(Self { compiled: Formula::parse(&text, &Names::default())?.into(), values: Vec::new() })
            }
            Stage::Compiled(formula) => Ok(formula),
        }
    }
}
