//! Green Hackenbush, by the colon and fusion principles.

use super::winner;
use crate::error::Result;
use crate::ops::graph::{self, Adjacency, Graph};
use crate::ops::{Args, Context, Field, Kind, Operation, Value};

pub const HACKENBUSH: Operation = Operation {
    name: "hackenbush",
    summary: "The Grundy value of deleting edges from a rooted graph",
    example: "--n 4 --edges '[[0,1],[1,2],[1,3]]' --root 0",
    fields: &[
        graph::VERTICES,
        Field::required("edges", Kind::Edges, "Each [u, v]"),
        Field::required("root", Kind::Integer, "The vertex on the ground"),
        graph::BASE,
    ],
    start: |context, args| Box::pin(hackenbush(context, args)),
};

async fn hackenbush(context: Context, mut args: Args) -> Result<Value> {
    let graph = Graph::read(&mut args, false, context.memory())?;
    let root = graph.vertices.index(&args.required("root")).map_err(|error| error.at("root"))?;
    if let Some(at) = graph.edges.iter().position(|edge| !edge.weight.is_one()) {
        return Err(crate::Error::invalid(format!(
            "edges: at [{at}]: weights mean nothing here; repeat an edge to double it"
        )));
    }
    let value = value(&graph, root);
    Ok(Value::Object(vec![("grundy", Value::Natural(value)), winner(value != 0)]))
}

/// A vertex on the path of the depth-first search.
struct Visit<'a> {
    vertex: usize,
    entered_by: usize,
    unexplored: std::slice::Iter<'a, usize>,
    /// The least depth that an edge from its subtree reaches.
    reach: usize,
    value: u64,
}

/// A bridge adds 1 to what it carries. Any other edge is fused into a loop, which is a Nim heap of 1.
fn value(graph: &Graph, root: usize) -> u64 {
    let ends = graph.edges.iter().enumerate().flat_map(|(index, edge)| {
        [(edge.from, index)].into_iter().chain((edge.from != edge.to).then_some((edge.to, index)))
    });
    let incident = Adjacency::new(graph.vertices.count, ends);
    let visit = |vertex, entered_by, reach| Visit {
        vertex,
        entered_by,
        unexplored: incident.of(vertex).iter(),
        reach,
        value: 0,
    };
    let mut depths = vec![usize::MAX; graph.vertices.count];
    depths[root] = 0;
    let (mut current, mut path) = (visit(root, usize::MAX, 0), Vec::new());
    loop {
        let depth = path.len();
        let Some(&index) = current.unexplored.next() else {
            let Some(parent) = path.pop() else { return current.value };
            let child = std::mem::replace(&mut current, parent);
            current.value ^= if child.reach == depth { child.value + 1 } else { child.value ^ 1 };
            current.reach = current.reach.min(child.reach);
            continue;
        };
        let other = graph.edges[index].from ^ graph.edges[index].to ^ current.vertex;
        if depths[other] == usize::MAX {
            depths[other] = depth + 1;
            path.push(std::mem::replace(&mut current, visit(other, index, depth + 1)));
        } else if depths[other] <= depth && index != current.entered_by {
            (current.reach, current.value) = (current.reach.min(depths[other]), current.value ^ 1);
        }
    }
}
