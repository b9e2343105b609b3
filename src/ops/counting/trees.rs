//! The matrix-tree theorem.

use super::matrix::reserve_matrix;
use crate::arith::Modulus;
use crate::error::Result;
use crate::ops::context::Context;
use crate::ops::det::determinants;
use crate::ops::entries::Entries;
use crate::ops::footprint::digits_of;
use crate::ops::graph::Edge;
use crate::ops::ring::{Integers, Ring};
use crate::ops::scalar::Scalar;
use dashu_int::IBig;

/// The in-trees of a graph without loops.
pub struct Trees {
    pub vertices: usize,
    pub edges: Vec<Edge>,
    /// Otherwise each edge points both ways.
    pub directed: bool,
    /// `None` for all roots.
    pub root: Option<usize>,
}

impl Trees {
    pub fn order(&self) -> usize {
        self.vertices - usize::from(self.root.is_some())
    }

    pub fn has_enough_edges(&self) -> bool {
        self.edges.len() + 1 >= self.vertices
    }

    /// The sum over the trees of the product of their weights.
    pub async fn sum(&self, context: &Context, modulus: Option<Modulus>) -> Result<Scalar> {
        if !self.has_enough_edges() {
            return Ok(Scalar::reduced(IBig::ZERO, modulus));
        }
        let _matrix = reserve_matrix(context, modulus, self.order())?;
        // A weight goes into as many as four entries.
        let digit_bytes =
            if modulus.is_some() { 0.0 } else { 4.0 * digits_of(self.edges.iter().map(|edge| &edge.weight)) };
        let _digits = context.reserve(digit_bytes, "the exact matrix")?;
        let matrix = match modulus {
            Some(modulus) => self.weighted(modulus),
            None => self.weighted(Integers::default()),
        };
        Ok(Scalar::first_of(determinants(context, 1, self.order(), matrix).await?))
    }

    fn weighted<R: Ring>(&self, ring: R) -> Entries {
        ring.entries(self.matrix(ring, self.edges.iter().map(|edge| (edge.from, edge.to, ring.element(&edge.weight)))))
    }

    /// Gives `add` the index of each entry of [`Self::matrix`] that an edge's weight goes into, and whether it is
    /// negated there.
    #[inline]
    pub fn for_each_place(&self, u: usize, v: usize, mut add: impl FnMut(usize, bool)) {
        let order = self.order();
        let index = |vertex: usize| match self.root {
            Some(root) => (vertex != root).then(|| vertex - usize::from(vertex > root)),
            None => Some(vertex),
        };
        for (from, to) in [(u, v), (v, u)].into_iter().take(if self.directed { 1 } else { 2 }) {
            let Some(row) = index(from) else { continue };
            for (col, is_negated) in [(Some(row), false), (index(to), true)] {
                if let Some(col) = col.filter(|&col| col > 0 || self.root.is_some()) {
                    add(row * order + col, is_negated);
                }
            }
        }
    }

    /// The indices of the entries that are 1 whatever the edges are.
    pub fn ones(&self) -> impl Iterator<Item = usize> + use<> {
        let order = self.order();
        (0..if self.root.is_none() { order } else { 0 }).map(move |row| row * order)
    }

    /// The matrix whose determinant sums the trees, given each edge's ends and weight.
    ///
    /// It is the Laplacian without the root's row and column. All cofactors in row r of the Laplacian count the trees
    /// with root r, so replacing one column by ones sums them over the roots.
    pub fn matrix<R: Ring>(&self, ring: R, edges: impl Iterator<Item = (usize, usize, R::Element)>) -> Vec<R::Element> {
        let mut matrix = vec![R::Element::default(); self.order().pow(2)];
        for (u, v, weight) in edges {
            self.for_each_place(u, v, |index, is_negated| {
                let entry = &mut matrix[index];
                *entry = if is_negated { ring.sub(entry, &weight) } else { ring.add(entry, &weight) };
            });
        }
        for index in self.ones() {
            matrix[index] = ring.small(1);
        }
        matrix
    }
}
