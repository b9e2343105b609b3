//! Determinants for any modulus, and exact ones.

mod divisor;
pub mod integer;

use super::{Args, Array, Context, Entries, Field, Form, Kind, Operation, Value};
use crate::arith::{Modulus, Residues, factorize, join_prime_powers};
use crate::error::{Error, Result};
use crate::kernel::Det;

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

/// Eliminates modulo each prime power, where pivots always exist, and joins the results.
pub async fn modular(
    context: &Context,
    modulus: Modulus,
    count: usize,
    order: usize,
    entries: Residues,
) -> Result<Residues> {
    if entries.len() == 0 {
        return Ok(Residues::from_fn(modulus, count, |_| modulus.one()));
    }
    let powers = factorize(modulus);
    let request = |ring, entries| context.run(Det { ring, order, entries, keep_factors: false });
    if let [ring] = powers[..] {
        return Ok(request(ring, entries).await?.values);
    }
    let reduced_bytes: usize = powers.iter().map(|power| power.modulus.word_bytes()).sum();
    context.memory.admit(entries.len() as f64 * 2.0 * reduced_bytes as f64, "matrix")?;
    let requests: Vec<_> = powers.iter().map(|&ring| request(ring, entries.reduced(ring.modulus))).collect();
    drop(entries);
    let parts: Vec<Residues> = context.all(requests).await?.into_iter().map(|part| part.values).collect();
    Ok(join_prime_powers(modulus, &powers, &parts, count))
}
