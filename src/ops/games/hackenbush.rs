//! Green Hackenbush, by the colon and fusion principles.

use super::player::Player;
use crate::error::{Error, Result};
use crate::ops::answer::answer;
use crate::ops::context::Context;
use crate::ops::definition::operation;
use crate::ops::given::{EdgeRows, Edges};
use crate::ops::graph::{Adjacency, Graph, GraphFields, help};
use dashu_int::IBig;

operation! {
    /// Green Hackenbush: a move deletes an edge, and whatever is then cut off from the root goes too.
    ///
    /// The graph is `n` and `edges`, without weights.
    ///
    /// # Cost
    /// One depth-first search, by the colon and fusion principles.
    pub struct Hackenbush -> HackenbushValue;
    name "hackenbush";
    summary "The Grundy value of deleting edges from a rooted graph";
    /// let stalk = engine.compute(Hackenbush::new([[0, 1], [1, 2], [2, 3]], 0).n(4))?;
    /// assert_eq!((stalk.grundy, stalk.winner), (3, Player::First));
    example "--n 4 --edges '[[0,1],[1,2],[1,3]]' --root 0";
    run hackenbush(HackenbushInput);
    fields {
        optional n: u64, help!(n), size();
        required edges: Edges => EdgeRows, "Each [u, v]";
        required root: IBig, "The vertex on the ground";
        optional base: u64, help!(base);
    }
}

answer! {
    /// The answer of [`Hackenbush`].
    pub struct HackenbushValue {
        /// The size of the Nim heap that the graph is worth.
        grundy: u64,
        /// Who wins.
        winner: Player,
    }
}

async fn hackenbush(context: &Context, input: HackenbushInput) -> Result<HackenbushValue> {
    let HackenbushInput { n, edges, root, base } = input;
    let graph = GraphFields { n, edges: Some(edges), adjacency: None, has_zero_edges: false, base }
        .into_graph(false, context)?;
    let root = graph.vertices.index(&root).map_err(|error| error.at("root"))?;
    if let Some(at) = graph.first_refused(IBig::is_one) {
        let error = Error::invalid("weights mean nothing here; repeat an edge to double it");
        return Err(error.at(format_args!("edges: at [{at}]")));
    }
    let grundy = value(&graph, root);
    Ok(HackenbushValue { grundy, winner: Player::first_if(grundy != 0) })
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
    let mut current = visit(root, usize::MAX, 0);
    let mut path = Vec::new();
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
            current.reach = current.reach.min(depths[other]);
            current.value ^= 1;
        }
    }
}
