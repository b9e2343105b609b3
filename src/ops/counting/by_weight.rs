//! Trees counted by their total weight: the matrix-tree theorem, with x^w in place of each weight w.

use super::trees::Trees;
use crate::arith::{Modulus, Residues, content};
use crate::error::Result;
use crate::ops::array::{Array, Storage};
use crate::ops::context::Context;
use crate::ops::exact::reduce;
use crate::ops::polynomial::{Layers, Place, PolynomialDeterminant};
use crate::ops::ring::{Integers, Ring};
use dashu_int::{IBig, UBig};

/// The weights are integers from 0 to `largest`.
pub async fn counts(context: &Context, mut trees: Trees, largest: &IBig, modulus: Option<Modulus>) -> Result<Array> {
    let tree_edges = trees.vertices - 1;
    if tree_edges == 0 {
        return Integers::new(modulus).over(vec![IBig::ONE], &UBig::ONE);
    }
    PolynomialDeterminant::check_len(tree_edges, largest.to_f64().value())?;
    let small = |weight: &IBig| usize::try_from(weight).expect("the length has been checked");
    let len = tree_edges * small(largest) + 1;
    let ring = Integers::new(modulus);
    ring.admit_matrix(context, [1, len], 0.0)?;
    let _lists =
        context.reserve(32.0 * len as f64 + 224.0 * (trees.edges.len() + trees.vertices) as f64, "the counts")?;

    // All trees have equally many edges, so the least weight and the common step between weights can be taken out.
    trees.edges.sort_unstable_by(|a, b| a.weight.cmp(&b.weight));
    let least = trees.edges.first().map_or(0, |edge| small(&edge.weight));
    let excesses: Vec<IBig> = trees.edges.iter().map(|edge| &edge.weight - least).collect();
    let step = small(content(&UBig::ZERO, &excesses).as_ibig());
    let mut places: Vec<Place> = trees.ones().map(|entry| Place { layer: 0, entry }).collect();
    let mut signs = vec![IBig::ONE; places.len()];
    for (edge, excess) in trees.edges.iter().zip(&excesses) {
        trees.for_each_place(edge.from, edge.to, |entry, is_negated| {
            places.push(Place { layer: small(excess) / step, entry });
            signs.push(if is_negated { IBig::NEG_ONE } else { IBig::ONE });
        });
    }
    let degree = places.last().map_or(0, |place| place.layer);
    let determinant =
        PolynomialDeterminant::new(context, Layers { order: trees.order(), degree, places: Some(places) })?;

    // With a column of ones for all roots, the determinant's list is longer, but the rest of it is 0.
    let totals = (tree_edges * least..len).step_by(step);
    let can_exist = trees.can_exist(context)?;
    let Some(modulus) = modulus else {
        let mut counts = vec![IBig::ZERO; len];
        if can_exist {
            let _counts = determinant.unknowns(&signs)?.reserve_quotients(context, 0, 0.0)?;
            totals.zip(determinant.exact(&signs).await?).for_each(|(total, count)| counts[total] = count);
        }
        return Ok(Array::list(Storage::Integers(counts)));
    };
    let mut counts = Residues::zeroed(modulus, len);
    if can_exist {
        let found = determinant.modulo(modulus, &reduce(&signs, modulus)).await?;
        totals.zip(found.iter()).for_each(|(total, count)| counts.set(total, count));
    }
    Ok(Array::list(Storage::Residues(modulus, counts)))
}
