//! Eulerian circuits, by the BEST theorem.

use super::trees::Trees;
use crate::arith::{Modulus, balanced_product};
use crate::error::Result;
use crate::expr::{Bindings, Formula, Names, Number};
use crate::ops::array::Array;
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::entries::Weights;
use crate::ops::exact::admit_bits;
use crate::ops::field::Form;
use crate::ops::footprint::{digit_bytes, long_work_bytes};
use crate::ops::given::{EdgeRows, Edges};
use crate::ops::graph::{GraphFields, help};
use crate::ops::scalar::Scalar;
use dashu_base::UnsignedAbs;
use dashu_int::{IBig, UBig};

operation! {
    /// The number of circuits that use every edge of a directed graph once, up to rotation.
    ///
    /// A weight is a number of parallel edges, and those are told apart. Vertices without edges are ignored, and a graph
    /// without edges has one circuit. By the BEST theorem, it is the number of in-trees to any vertex, times the product
    /// of (degree - 1)! over all vertices.
    ///
    /// # Cost
    /// One [determinant](crate::operations::Det) of order n, and a factorial for each vertex.
    pub struct EulerCircuits -> Scalar;
    name "euler-circuits";
    summary "The number of Eulerian circuits of a directed graph";
    /// // The binary de Bruijn sequences of length 8.
    /// let edges: Vec<[u64; 2]> = (0..8).map(|word| [word / 2, word % 4]).collect();
    /// assert_eq!(engine.compute(EulerCircuits::new().n(4).edges(edges))?, 2);
    example "--n 2 --edges '[[0,1,3],[1,0,3]]'";
    run euler_circuits(EulerCircuitsInput);
    fields {
        optional n: u64, help!(n), size();
        optional edges: Edges => EdgeRows, "Each [u, v], from u to v, or [u, v, how many]";
        optional adjacency: Array => Weights, "n x n numbers of edges, in place of n and edges", in_form(Form::Square);
        optional base: u64, help!(base);
    }
    modular modulus;
}

async fn euler_circuits(context: &Context, input: EulerCircuitsInput) -> Result<Scalar> {
    let EulerCircuitsInput { n, edges, adjacency, base, modulus } = input;
    let fields = GraphFields { n, edges, adjacency, has_zero_edges: false, base };
    let weight_field = fields.weight_field();
    let mut graph = fields.into_graph(true, context)?;
    graph.check_naturals(weight_field)?;
    let _degrees = context.reserve(64.0 * graph.vertices.count as f64, "n")?;
    let mut leaving = vec![IBig::ZERO; graph.vertices.count];
    let mut entering = leaving.clone();
    for edge in &graph.edges {
        leaving[edge.from] += &edge.weight;
        entering[edge.to] += &edge.weight;
    }
    let used: Vec<usize> = (0..leaving.len()).filter(|&vertex| !leaving[vertex].is_zero()).collect();
    if leaving != entering || used.is_empty() {
        return Ok(Scalar::reduced((leaving == entering).into(), modulus));
    }

    let mut edges = std::mem::take(&mut graph.edges);
    edges.retain(|edge| edge.from != edge.to && !edge.weight.is_zero());
    for end in edges.iter_mut().flat_map(|edge| [&mut edge.from, &mut edge.to]) {
        *end = used.partition_point(|vertex| vertex < end);
    }
    // If the edges are not connected, there is no tree.
    let trees = Trees { vertices: used.len(), edges, directed: true, root: Some(0) }.sum(context, modulus).await?;
    let (trees, _) = trees.to_fraction().into_parts();
    if trees.is_zero() {
        return Ok(Scalar::reduced(trees, modulus));
    }
    let degrees: Vec<&IBig> = used.iter().map(|&vertex| &leaving[vertex]).collect();
    let orders = exit_orders(context, &degrees, modulus).map_err(|error| error.at(weight_field))?;
    Ok(Scalar::reduced(trees * orders, modulus))
}

/// The product of (degree - 1)!, or a number congruent to it.
fn exit_orders(context: &Context, degrees: &[&IBig], modulus: Option<Modulus>) -> Result<UBig> {
    let mut names = Names::default();
    names.push("degree")?;
    let formula = Formula::parse("(degree-1)!", &names)?;
    let values = degrees.iter().map(|&degree| Bindings::from(vec![Number::from(degree.clone())]));
    if let Some(modulus) = modulus {
        let evaluator = formula.modulo(modulus);
        let factors = values.map(|values| evaluator.residue(&values)).collect::<Result<Vec<u64>>>()?;
        return Ok(modulus.product(factors).into());
    }
    let log_factorial = |degree: &&IBig| {
        let degree = degree.to_f64().value();
        (degree * (degree / std::f64::consts::E).log2()).max(0.0)
    };
    let bits: f64 = degrees.iter().map(log_factorial).sum();
    admit_bits(bits as u64)?;
    context.memory().admit(long_work_bytes(bits) + degrees.len() as f64 * digit_bytes(256.0), "the exact answer")?;
    let factorial = |values: Bindings| Ok(formula.expr.exact(&values)?.into_integer()?.unsigned_abs());
    Ok(balanced_product(&values.map(factorial).collect::<Result<Vec<UBig>>>()?, &UBig::clone))
}
