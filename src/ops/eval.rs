//! The value of a formula.

use super::{Args, Bound, Field, Kind, Operation, Value};
use crate::error::Result;
use crate::expr::Formula;

pub const EVAL: Operation = Operation {
    name: "eval",
    summary: "The value of a formula",
    example: "--for n=0..9 --formula 'C(2*n,n)/(n+1)'",
    fields: &[
        Field::required("formula", Kind::Formula, "With + - * / // % ^ !, comparisons, C, gcd, abs, min, max and if"),
        Field::MODULUS,
    ],
    start: |_, args| Box::pin(eval(args)),
};

async fn eval(mut args: Args) -> Result<Value> {
    let Bound::<Formula> { compiled, values } = args.required("formula");
    let value = match args.optional("mod") {
        Some(modulus) => compiled.modulo(modulus).residue(&values).map(|residue| Value::Residue(modulus, residue)),
        None => compiled.expr.exact(&values).map(|number| Value::fraction(number.into_fraction())),
    };
    value.map_err(|error| error.at("formula"))
}
