//! The lemma of Lindström, Gessel and Viennot.

use super::admit_matrix;
use crate::arith::{Modulus, Residues, binomials};
use crate::error::{Error, Result};
use crate::ops::det::determinants;
use crate::ops::exact::admit_bits;
use crate::ops::graph::{self, Graph, topological_order};
use crate::ops::ring::{Integers, Ring};
use crate::ops::{Args, Context, Entries, Field, Kind, Operation, Value};
use dashu_int::IBig;
use rayon::prelude::*;

const MAX_SIDE: u64 = 1_000_000_000;

pub const LGV_GRID: Operation = Operation {
    name: "lgv-grid",
    summary: "Families of disjoint right/up paths across an n x n grid",
    example: "--n 5 --starts '[1,2]' --ends '[3,4]'",
    fields: &[
        Field::required("n", Kind::Natural, "The side of the grid"),
        Field::required("starts", Kind::Naturals, "Path i starts at (1, starts[i]); non-decreasing, in 1..n"),
        Field::required("ends", Kind::Naturals, "Path i ends at (n, ends[i]); non-decreasing, in 1..n"),
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(lgv_grid(context, args)),
};

pub const LGV_DAG: Operation = Operation {
    name: "lgv-dag",
    summary: "The signed, weighted sum over families of disjoint paths in an acyclic graph",
    example: "--n 4 --edges '[[0,2],[0,3],[1,3,5]]' --sources '[0,1]' --sinks '[2,3]'",
    fields: &[
        graph::VERTICES,
        graph::EDGES,
        graph::ADJACENCY,
        Field::required("sources", Kind::Naturals, "Where the paths start"),
        Field::required("sinks", Kind::Naturals, "Where they end"),
        graph::BASE,
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(lgv_dag(context, args)),
};

/// The two lists of ends, which must be equally long.
fn terminals(args: &mut Args, names: [&str; 2]) -> Result<[Vec<u64>; 2]> {
    let lists: [Vec<u64>; 2] = names.map(|name| args.required(name));
    let ([first, second], lens) = (names, lists.each_ref().map(Vec::len));
    if lens[0] != lens[1] {
        return Err(Error::invalid(format!("{first} has {} entries, and {second} has {}", lens[0], lens[1])));
    }
    Ok(lists)
}

async fn lgv_grid(context: Context, mut args: Args) -> Result<Value> {
    let (n, modulus): (u64, Option<Modulus>) = (args.required("n"), args.optional("mod"));
    if n > MAX_SIDE {
        return Err(Error::limit(format!("n is {n}, and the limit is {MAX_SIDE}")));
    }
    let [starts, ends] = terminals(&mut args, ["starts", "ends"])?;
    for (name, list) in [("starts", &starts), ("ends", &ends)] {
        if let Some(at) = list.iter().position(|height| !(1..=n).contains(height)) {
            return Err(Error::invalid(format!("{name}: at [{at}]: {} is not from 1 to {n}", list[at])));
        }
        if let Some(at) = list.windows(2).position(|pair| pair[0] > pair[1]) {
            return Err(Error::invalid(format!("{name}: at [{}]: the list must not decrease", at + 1)));
        }
    }
    let order = starts.len();
    admit_matrix(context.memory(), modulus, order)?;

    // A path that climbs d has C(n - 1 + d, d) ways.
    let climb = |entry: usize| ends[entry % order].checked_sub(starts[entry / order]);
    let mut climbs: Vec<u64> = (0..order * order).filter_map(climb).collect();
    climbs.par_sort_unstable();
    climbs.dedup();
    let position = |entry: usize| climbs.binary_search(&climb(entry)?).ok();
    let matrix = if let Some(modulus) = modulus {
        let ways = binomials::diagonal_mod(modulus, n.saturating_sub(1), &climbs);
        Entries::Reduced(
            modulus,
            Residues::from_fn(modulus, order * order, |entry| position(entry).map_or(0, |at| ways[at])),
        )
    } else {
        let entry_bits = climbs.last().map_or(0, |&climb| (n + climb).min(climb * u64::from((n + climb).ilog2() + 1)));
        admit_bits(entry_bits.saturating_mul(order as u64))?;
        context.memory().admit((order * order) as f64 * entry_bits as f64 / 4.0, "the exact matrix")?;
        let ways = binomials::diagonal(n.saturating_sub(1), &climbs);
        Entries::Exact(
            (0..order * order).map(|entry| position(entry).map_or(IBig::ZERO, |at| ways[at].clone().into())).collect(),
        )
    };
    Ok(Value::scalar(determinants(&context, 1, order, matrix).await?))
}

async fn lgv_dag(context: Context, mut args: Args) -> Result<Value> {
    let mut graph = Graph::read(&mut args, true, context.memory())?;
    let [sources, sinks] = terminals(&mut args, ["sources", "sinks"])?;
    let (sources, sinks) = (graph.vertices.indices("sources", &sources)?, graph.vertices.indices("sinks", &sinks)?);
    let arcs = graph.edges.iter().map(|edge| (edge.from, edge.to));
    let order = topological_order(graph.vertices, arcs).map_err(|error| error.at("edges"))?;
    let mut rank = vec![0; order.len()];
    order.into_iter().enumerate().for_each(|(position, vertex)| rank[vertex] = position);
    graph.edges.sort_unstable_by_key(|edge| rank[edge.from]);

    let modulus: Option<Modulus> = args.optional("mod");
    admit_matrix(context.memory(), modulus, sources.len())?;
    let matrix = match modulus {
        Some(modulus) => path_sums(modulus, &graph, &sources, &sinks),
        None => {
            let threads = rayon::current_num_threads().min(sources.len());
            context.memory().admit(path_bits(&graph) / 8.0 * threads as f64, "the exact path sums")?;
            path_sums(Integers::default(), &graph, &sources, &sinks)
        }
    };
    Ok(Value::scalar(determinants(&context, 1, sources.len(), matrix).await?))
}

/// About the most bits that one source's sums take, over all vertices. The edges are in topological order.
fn path_bits(graph: &Graph) -> f64 {
    let mut bits = vec![0f64; graph.vertices.count];
    for edge in &graph.edges {
        let weight_bits = crate::ops::exact::bit_length(std::slice::from_ref(&edge.weight)).saturating_sub(1);
        let (old, new) = (bits[edge.to], bits[edge.from] + weight_bits as f64);
        bits[edge.to] = old.max(new) + (1.0 + (-(old - new).abs()).exp2()).log2();
    }
    bits.iter().sum()
}

/// For each source and sink, the sum over paths of the product of their weights. The edges are in topological order.
fn path_sums<R: Ring>(ring: R, graph: &Graph, sources: &[usize], sinks: &[usize]) -> Entries {
    let weights: Vec<R::Element> = graph.edges.iter().map(|edge| ring.element(&edge.weight)).collect();
    let from_source = |&source: &usize| {
        let mut sums = vec![R::Element::default(); graph.vertices.count];
        sums[source] = ring.element(&IBig::ONE);
        for (edge, weight) in graph.edges.iter().zip(&weights) {
            sums[edge.to] = ring.add(&sums[edge.to], &ring.mul(&sums[edge.from], weight));
        }
        sinks.iter().map(move |&sink| sums[sink].clone())
    };
    ring.entries(sources.par_iter().flat_map_iter(from_source).collect())
}
