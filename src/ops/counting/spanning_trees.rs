//! Sums over spanning trees.

use super::matrix::reserve_matrix;
use super::power_sum;
use super::trees::Trees;
use crate::error::{Error, Result};
use crate::ops::argument::{Argument, FromArgument};
use crate::ops::array::Array;
use crate::ops::context::Context;
use crate::ops::definition::{choice, operation};
use crate::ops::det::determinants;
use crate::ops::entries::Rows;
use crate::ops::field::{Form, Kind};
use crate::ops::footprint::digits_of;
use crate::ops::given::{EdgeRows, Edges};
use crate::ops::graph::{Graph, GraphFields, help};
use crate::ops::input::given_as_is;
use crate::ops::ring::Integers;
use crate::ops::scalar::Scalar;
use dashu_int::IBig;

operation! {
    /// The sum over a graph's spanning trees of the product of their weights, by the matrix-tree theorem.
    ///
    /// With weights of 1 that is their number. With `power` k it is the sum of (total weight)^k instead, where 0^0 = 1.
    /// The graph is `n` and `edges`, or else `adjacency`; it needs a vertex, and its weights are integers.
    ///
    /// # Cost
    /// One [determinant](crate::operations::Det) of order n. A `power` k, at most 10000, takes (n - 1) k + 1 of them, or
    /// two if k is 1.
    pub struct SpanningTrees -> Scalar;
    name "spanning-trees";
    summary "The sum over spanning trees of the product of their weights, or of a power of their sum";
    /// let triangle = SpanningTrees::new().n(3).edges([[0, 1], [1, 2], [2, 0]]);
    /// assert_eq!(engine.compute(triangle.clone())?, 3);
    /// assert_eq!(engine.compute(triangle.kind(TreeKind::In).root(Root::vertex(0)))?, 1);
    example "--n 3 --edges '[[0,1],[1,2],[0,2,5]]'";
    run spanning_trees(SpanningTreesInput);
    fields {
        optional n: u64, help!(n), size();
        optional edges: Edges => EdgeRows, help!(edges);
        optional adjacency: Array => Rows, help!(adjacency), in_form(Form::Square);
        optional kind: TreeKind, "In an in-tree, edges point to the root";
        optional root: Root, "A vertex, or all for the sum over roots; required when directed",
            only_with("kind", &["in", "out"]);
        optional power: u64, "Sum each tree's total weight to this power";
        optional base: u64, help!(base);
    }
    modular modulus;
}

choice! {
    /// Which trees [`SpanningTrees`] counts.
    pub enum TreeKind {
        /// Edges have no direction. This is the default.
        Undirected = "undirected",
        /// Every edge points towards the root.
        In = "in",
        /// Every edge points away from the root.
        Out = "out",
    }
}

/// The root of directed [`SpanningTrees`].
#[derive(Clone, Debug)]
pub struct Root(Option<IBig>);

impl Root {
    /// The sum over all roots.
    pub const ALL: Self = Self(None);

    /// This vertex.
    pub fn vertex(vertex: u64) -> Self {
        Self(Some(vertex.into()))
    }
}

given_as_is! { Root => Kind::IntegerOr("all"), }

impl FromArgument for Root {
    fn from_argument(argument: Argument) -> Option<Self> {
        match argument {
            Argument::Integer(vertex) => Some(Self(Some(vertex))),
            Argument::Word(_) => Some(Self::ALL),
            _ => None,
        }
    }
}

async fn spanning_trees(context: &Context, input: SpanningTreesInput) -> Result<Scalar> {
    let SpanningTreesInput { n, edges, adjacency, kind, root, power, base, modulus } = input;
    let directed = kind.is_some_and(|kind| kind != TreeKind::Undirected);
    let Graph { vertices, mut edges, reservation: _edges } =
        GraphFields { n, edges, adjacency, base }.into_graph(directed, context)?;
    if vertices.count == 0 {
        return Err(Error::invalid("n is 0, and a tree needs a vertex"));
    }
    let root = match root {
        _ if !directed => Some(0),
        Some(Root(Some(vertex))) => Some(vertices.index(&vertex).map_err(|error| error.at("root"))?),
        Some(Root(None)) => None,
        None => return Err(Error::invalid("field `root` is missing; directed trees need a vertex or \"all\"")),
    };
    edges.retain(|edge| edge.from != edge.to);
    for edge in &mut edges {
        // An out-tree is an in-tree of the reversed graph.
        if kind == Some(TreeKind::Out) {
            std::mem::swap(&mut edge.from, &mut edge.to);
        }
        if power == Some(0) {
            edge.weight = IBig::ONE;
        }
    }
    if edges.len() + 1 < vertices.count {
        return Ok(Scalar::reduced(IBig::ZERO, modulus));
    }

    let trees = Trees { vertices: vertices.count, edges, directed, root };
    let _matrix = reserve_matrix(context, modulus, trees.order())?;
    if let Some(power @ 1..) = power {
        return Ok(Scalar::reduced(power_sum::compute(context, trees, power, modulus).await?, modulus));
    }
    // A weight goes into as many as four entries.
    let digit_bytes =
        if modulus.is_some() { 0.0 } else { 4.0 * digits_of(trees.edges.iter().map(|edge| &edge.weight)) };
    let _digits = context.reserve(digit_bytes, "the exact matrix")?;
    let matrix = match modulus {
        Some(modulus) => trees.weighted(modulus),
        None => trees.weighted(Integers::default()),
    };
    Ok(Scalar::first_of(determinants(context, 1, trees.order(), matrix).await?))
}
