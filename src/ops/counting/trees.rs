//! The matrix-tree theorem.

use crate::ops::entries::Entries;
use crate::ops::graph::Edge;
use crate::ops::ring::Ring;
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

    pub fn weighted<R: Ring>(&self, ring: R) -> Entries {
        ring.entries(self.matrix(ring, self.edges.iter().map(|edge| (edge.from, edge.to, ring.element(&edge.weight)))))
    }

    /// The matrix whose determinant sums the trees, given each edge's ends and weight.
    ///
    /// It is the Laplacian without the root's row and column. All cofactors in row r of the Laplacian count the trees
    /// with root r, so replacing one column by ones sums them over the roots.
    pub fn matrix<R: Ring>(&self, ring: R, edges: impl Iterator<Item = (usize, usize, R::Element)>) -> Vec<R::Element> {
        let order = self.order();
        let index = |vertex: usize| match self.root {
            Some(root) => (vertex != root).then(|| vertex - usize::from(vertex > root)),
            None => Some(vertex),
        };
        let mut matrix = vec![R::Element::default(); order * order];
        for (u, v, weight) in edges {
            for (from, to) in [(u, v), (v, u)].into_iter().take(if self.directed { 1 } else { 2 }) {
                let Some(row) = index(from) else { continue };
                matrix[row * order + row] = ring.add(&matrix[row * order + row], &weight);
                if let Some(col) = index(to) {
                    matrix[row * order + col] = ring.sub(&matrix[row * order + col], &weight);
                }
            }
        }
        if self.root.is_none() {
            for entry in matrix.iter_mut().step_by(order) {
                *entry = ring.element(&IBig::ONE);
            }
        }
        matrix
    }
}
