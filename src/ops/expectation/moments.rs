//! Means and variances that have short formulas.

use super::distribution::{Distribution, common_denominator};
use super::{Problem, answer, never};
use crate::arith::Modulus;
use crate::error::{Error, Result};
use crate::ops::ring::{Integers, Ring};
use crate::ops::{Args, Context, Field, Fractions, Kind, Operation, Value};
use dashu_int::IBig;
use dashu_ratio::RBig;

pub const GEOMETRIC: Operation = Operation {
    name: "geometric",
    summary: "The mean and variance of the number of trials up to the first success",
    example: "--p 1/6",
    fields: &[Field::required("p", Kind::Fraction, "The chance of success"), Field::MODULUS],
    start: |context, args| Box::pin(geometric(context, args)),
};

pub const ORDER_STATISTIC: Operation = Operation {
    name: "order-statistic",
    summary: "The mean and variance of the k-th smallest of n uniforms on [0, 1]",
    example: "--n 5 --k 2",
    fields: &[
        Field::required("n", Kind::Integer, "The number of variables"),
        Field::required("k", Kind::Integer, "From 1 to n"),
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(order_statistic(context, args)),
};

pub const CONDITIONAL: Operation = Operation {
    name: "conditional",
    summary: "The distribution and mean of X given each Y, and the mean and variance of X",
    example: "--joint '[[0.25,0.25],[0.5,0]]' --values '[1,5]'",
    fields: &[
        Field::required("joint", Kind::Fractions { rank: 2 }, "Entry [i][j] is P(X = values[i], Y = j)"),
        Field::required("values", Kind::Fractions { rank: 1 }, "The values of X"),
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(conditional(context, args)),
};

async fn geometric(context: Context, mut args: Args) -> Result<Value> {
    let (p, modulus): (RBig, Option<Modulus>) = (args.required("p"), args.optional("mod"));
    if p.is_zero() {
        return Err(never("p is 0"));
    }
    let trial = Distribution::new(&[p.clone(), RBig::ONE - p], modulus, context.memory());
    answer(&context, Geometric(trial.map_err(|_| Error::invalid("p must be from 0 to 1"))?), modulus).await
}

/// Success, then failure.
struct Geometric(Distribution);

impl Problem for Geometric {
    fn has_residues(&self) -> bool {
        self.0.is_residues
    }

    async fn compute<R: Ring>(&self, context: &Context, ring: R) -> Result<Value> {
        let Distribution { weights, total, .. } = &self.0;
        Ok(Value::Object(vec![
            context.member("mean", || ring.quotient((ring.element(total), ring.element(&weights[0]))))?,
            context.member("variance", || {
                ring.quotient((ring.small(total * &weights[1]), ring.small(weights[0].sqr())))
            })?,
        ]))
    }
}

async fn order_statistic(context: Context, mut args: Args) -> Result<Value> {
    let (n, k): (IBig, IBig) = (args.required("n"), args.required("k"));
    if k < IBig::ONE || k > n {
        return Err(Error::invalid("k must be from 1 to n"));
    }
    let (ring, gaps) = (Integers { answer_modulus: args.optional("mod") }, n + IBig::ONE);
    Ok(Value::Object(vec![
        context.member("mean", || ring.quotient((k.clone(), gaps.clone())))?,
        context.member("variance", || ring.quotient((&k * (&gaps - &k), &gaps * &gaps * (&gaps + IBig::ONE))))?,
    ]))
}

struct Conditional {
    joint: Distribution,
    /// The values of X, over `scale`.
    values: Vec<IBig>,
    scale: IBig,
}

async fn conditional(context: Context, mut args: Args) -> Result<Value> {
    let (joint, values): (Fractions, Fractions) = (args.required("joint"), args.required("values"));
    let (rows, modulus) = (joint.shape[0], args.optional("mod"));
    if rows != values.entries.len() || joint.entries.is_empty() {
        return Err(Error::invalid(format!(
            "joint needs a row for each of the {} values, and has {rows}; they must sum to 1",
            values.entries.len()
        )));
    }
    let joint = Distribution::new(&joint.entries, modulus, context.memory()).map_err(|error| error.at("joint"))?;
    let (values, scale) = common_denominator(&values.entries, context.memory())?;
    answer(&context, Conditional { joint, values, scale }, modulus).await
}

impl Problem for Conditional {
    fn has_residues(&self) -> bool {
        self.joint.is_residues
    }

    async fn compute<R: Ring>(&self, context: &Context, ring: R) -> Result<Value> {
        let (rows, total) = (self.values.len(), &self.joint.total);
        let cols = self.joint.weights.len() / rows;
        let (mut given, mut mean_given) = (vec![vec![Value::Null; cols]; rows], vec![Value::Null; cols]);
        let (mut first, mut second) = (IBig::ZERO, IBig::ZERO);
        for col in 0..cols {
            let weights: Vec<&IBig> = self.joint.weights.iter().skip(col).step_by(cols).collect();
            if weights.iter().all(|weight| weight.is_zero()) {
                continue;
            }
            let (chance, pairs) = (weights.iter().copied().sum::<IBig>(), || weights.iter().zip(&self.values));
            if context.wants("given") {
                let column = weights.iter().map(|weight| ring.element(weight)).collect();
                let column = ring.quotients(column, &ring.element(&chance))?;
                given.iter_mut().zip(column.items()).for_each(|(row, item)| row[col] = item.into_owned());
            }
            let weighted: IBig = pairs().map(|(&weight, value)| weight * value).sum();
            if context.wants("mean_given") {
                mean_given[col] = ring.quotient((ring.element(&weighted), ring.small(chance * &self.scale)))?;
            }
            first += weighted;
            second += pairs().map(|(&weight, value)| weight * value * value).sum::<IBig>();
        }
        let denominator = total * &self.scale;
        Ok(Value::Object(vec![
            ("given", Value::List(given.into_iter().map(Value::List).collect())),
            ("mean_given", Value::List(mean_given)),
            context.member("mean", || ring.quotient((ring.element(&first), ring.element(&denominator))))?,
            context.member("variance", || {
                ring.quotient((ring.small(second * total - first.sqr()), ring.small(denominator.sqr())))
            })?,
        ]))
    }
}
