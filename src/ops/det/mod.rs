//! Determinants for any modulus, and exact ones.

mod divisor;
pub mod integer;
mod modular;

pub use modular::modular;

use super::{Args, Array, Context, Entries, Field, Form, Kind, Operation, Value};
use crate::error::{Error, Result};

pub const DET: Operation = Operation {
    name: "det",
    summary: "The determinant of a matrix, or of each in a stack",
    example: "--matrix '[[1,2],[3,4]]' --mod 1e9+7",
    fields: &[
        Field::required("matrix", Kind::Entries { min_rank: 2, max_rank: 3 }, "n x n, or a stack c x n x n")
            .in_form(Form::Square),
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(det(context, args)),
};

async fn det(context: Context, mut args: Args) -> Result<Value> {
    let Array { shape, entries } = args.required("matrix");
    let (stack, &[order, cols]) = shape.split_last_chunk().expect("the field has at least two axes");
    if order != cols {
        return Err(Error::invalid(format!("matrix is {}, not square", Array::describe_shape(&shape))));
    }
    let values = determinants(&context, stack.iter().product(), order, entries).await?;
    Ok(if stack.is_empty() { Value::scalar(values) } else { Value::list(values) })
}

/// The determinants of `count` matrices, stored one after another.
pub async fn determinants(context: &Context, count: usize, order: usize, entries: Entries) -> Result<Entries> {
    Ok(match entries {
        Entries::Reduced(modulus, entries) => {
            Entries::Reduced(modulus, modular(context, modulus, count, order, entries).await?)
        }
        Entries::Exact(entries) if entries.is_empty() => Entries::Exact(vec![1.into(); count]),
        Entries::Exact(entries) => Entries::Exact(Box::pin(integer::determinants(context, order, &entries)).await?),
    })
}
