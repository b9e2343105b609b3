//! The numbers of spanning trees of many small graphs, as one stack of determinants.
//!
//! A file from a generator holds millions, and starting an operation for each would take longer than its determinant.

use super::trees::Trees;
use crate::arith::{Modulus, Residues};
use crate::ops::answer::IntoValue;
use crate::ops::array::{Array, Storage};
use crate::ops::det::{self, integer::STACKED_ORDER};
use crate::ops::given::{EdgeForm, Edges};
use crate::ops::{Argument, Arguments, Context, Field, Running, Value};

/// It suits undirected graphs of one order, with no other field than a modulus.
pub fn count_trees(context: &Context, arguments: &Arguments, graphs: &[Edges]) -> Option<Running<Vec<Value>>> {
    let modulus = match arguments.get(Field::MODULUS.name) {
        Some(&Argument::Natural(modulus)) => Some(Modulus::new(modulus)),
        _ => None,
    };
    let EdgeForm::Whole { vertices, .. } = graphs[0].form else { return None };
    if arguments.names().any(|name| name != Field::MODULUS.name) || !(2..=STACKED_ORDER as u64).contains(&vertices) {
        return None;
    }
    let trees = Trees { vertices: vertices as usize, edges: Vec::new(), directed: false, root: Some(0) };
    let order = trees.order();
    let count = graphs.len();
    let reservation = context.reserve(16.0 * (count * order * order) as f64, "the graphs").ok()?;
    let mut laplacians = vec![0i32; count * order * order];
    for (laplacian, graph) in laplacians.chunks_mut(order * order).zip(graphs) {
        let is_like_first =
            matches!(graph.form, EdgeForm::Whole { vertices: own, is_directed: false } if own == vertices);
        let Storage::Unsigned(ends) = &*graph.rows.storage else { return None };
        if !is_like_first || i32::try_from(ends.len()).is_err() {
            return None;
        }
        // What a loop adds to the diagonal, it takes away again.
        for &[from, to] in ends.as_chunks().0 {
            trees.for_each_place(from as usize, to as usize, |index, is_negated| {
                laplacian[index] += if is_negated { -1 } else { 1 }
            });
        }
    }
    let context = context.clone();
    Some(Box::pin(async move {
        let counts = match modulus {
            Some(modulus) => {
                let entries = Residues::from_fn(modulus, laplacians.len(), |index| {
                    modulus.reduce_signed(laplacians[index].into())
                });
                Array::list(Storage::Residues(modulus, det::modular(&context, modulus, count, order, entries).await?))
            }
            None => det::exact::of_words(&context, order, &laplacians).await?,
        };
        drop(reservation);
        Ok(counts.iter().map(IntoValue::into_value).collect())
    }))
}
