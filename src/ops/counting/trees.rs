//! The matrix-tree theorem.

use super::{admit_matrix, power_sum};
use crate::arith::Modulus;
use crate::error::{Error, Result};
use crate::ops::det::determinants;
use crate::ops::graph::{self, Edge, Graph};
use crate::ops::ring::{Integers, Ring};
use crate::ops::{Args, Context, Entries, Field, Kind, Operation, Value};
use dashu_int::IBig;

pub const SPANNING_TREES: Operation = Operation {
    name: "spanning-trees",
    summary: "The sum over spanning trees of the product of their weights, or of a power of their sum",
    example: "--n 3 --edges '[[0,1],[1,2],[0,2,5]]'",
    fields: &[
        graph::VERTICES,
        graph::EDGES,
        graph::ADJACENCY,
        Field::optional("kind", Kind::Choice(&["undirected", "in", "out"]), "In an in-tree, edges point to the root"),
        Field::optional(
            "root",
            Kind::IntegerOr("all"),
            "A vertex, or all for the sum over roots; required when directed",
        )
        .only_with("kind", &["in", "out"]),
        Field::optional("power", Kind::Natural, "Sum each tree's total weight to this power"),
        graph::BASE,
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(spanning_trees(context, args)),
};

/// The in-trees of a graph without loops.
pub struct Trees {
    pub vertices: usize,
    pub edges: Vec<Edge>,
    /// Otherwise each edge points both ways.
    pub directed: bool,
    /// `None` for all roots.
    pub root: Option<usize>,
}

async fn spanning_trees(context: Context, mut args: Args) -> Result<Value> {
    let kind = args.optional("kind").unwrap_or("undirected");
    let directed = kind != "undirected";
    let Graph { vertices, mut edges } = Graph::read(&mut args, directed, context.memory())?;
    if vertices.count == 0 {
        return Err(Error::invalid("n is 0, and a tree needs a vertex"));
    }
    let root = match args.optional::<Option<IBig>>("root") {
        _ if !directed => Some(0),
        Some(root) => root.map(|root| vertices.index(&root)).transpose().map_err(|error| error.at("root"))?,
        None => return Err(Error::invalid("field `root` is missing; directed trees need a vertex or \"all\"")),
    };
    edges.retain(|edge| edge.from != edge.to);
    if kind == "out" {
        edges.iter_mut().for_each(|edge| std::mem::swap(&mut edge.from, &mut edge.to));
    }
    let (modulus, power) = (args.optional::<Modulus>("mod"), args.optional::<u64>("power"));
    if power == Some(0) {
        edges.iter_mut().for_each(|edge| edge.weight = IBig::ONE);
    }
    let trees = Trees { vertices: vertices.count, edges, directed, root };
    if trees.edges.len() + 1 < trees.vertices {
        return Ok(Value::integer(IBig::ZERO, modulus));
    }
    admit_matrix(context.memory(), modulus, trees.order())?;
    if let Some(power @ 1..) = power {
        return Ok(Value::integer(power_sum::compute(&context, trees, power, modulus).await?, modulus));
    }
    let matrix = modulus.map_or_else(|| trees.weighted(Integers::default()), |modulus| trees.weighted(modulus));
    Ok(Value::scalar(determinants(&context, 1, trees.order(), matrix).await?))
}

impl Trees {
    pub fn order(&self) -> usize {
        self.vertices - usize::from(self.root.is_some())
    }

    fn weighted<R: Ring>(&self, ring: R) -> Entries {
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
            matrix.iter_mut().step_by(order).for_each(|entry| *entry = ring.element(&IBig::ONE));
        }
        matrix
    }
}
