//! The order of the pivots, from a library: by least fill, or by nested dissection where that is worth its time.

use super::tree::{Costs, Tree};
use super::{NONE, Pair, Pattern};
use crate::error::{Error, Result};
use feral_amf::{CscPattern, OrderingError};

/// Nested dissection takes about this long for each end of an edge, and seldom saves more than half of the elimination.
const DISSECTION_NANOSECONDS: f64 = 1500.0;
/// So it is tried if the eliminations would take this many times as long.
const DISSECTION_PAYBACK: f64 = 4.0;
/// Nor does it leave less than this share of the fill.
const LEAST_FILL_SHARE: f64 = 0.4;

/// Pivots in the order of their steps.
pub struct Ordering {
    /// For each vertex of the graph.
    pub(super) pairs: Vec<Pair>,
    pub tree: Tree,
}

impl Ordering {
    /// The `pairs` hold each row and column that has an entry. It will serve so many `eliminations`, which
    /// have room for a factor of `most_entries`.
    pub fn new(pattern: &Pattern, pairs: &[Pair], eliminations: f64, most_entries: f64) -> Result<Self> {
        let (graph, pairs) = by_breadth(&graph_of(pattern, pairs), pairs);
        let [starts, neighbours] = graph.signed_parts();
        let for_library = CscPattern::new(graph.rows, starts, neighbours).expect("a pattern's rows are sorted");
        let tree_of = |order: Result<Vec<i32>, OrderingError>| match order {
            Ok(order) => Ok(Tree::new(&graph, bytemuck::cast_slice(&order))),
            Err(cause) => Err(Error::limit(format!("the matrix is too large to order: {cause}"))),
        };
        let mut tree = tree_of(feral_amf::amf_order(&for_library))?;
        let nanoseconds = |tree: &Tree| tree.multiply_adds() * Costs::ONE_MATRIX.multiply_add;
        let may_fit = LEAST_FILL_SHARE * tree.entries() <= most_entries;
        if may_fit
            && eliminations * nanoseconds(&tree) > DISSECTION_PAYBACK * DISSECTION_NANOSECONDS * graph.len() as f64
        {
            let dissected = tree_of(feral_metis::metis_order(&for_library))?;
            if nanoseconds(&dissected) < nanoseconds(&tree) {
                tree = dissected;
            }
        }
        Ok(Self { pairs, tree })
    }

    /// A bound on the memory of making one, and a plan from it.
    pub fn most_bytes(pattern: &Pattern) -> f64 {
        160.0 * pattern.rows.max(pattern.cols) as f64 + 56.0 * pattern.len() as f64
    }
}

/// Two pairs are neighbours if the row of either has an entry in the column of the other.
fn graph_of(pattern: &Pattern, pairs: &[Pair]) -> Pattern {
    let mut vertex_of_col = vec![NONE; pattern.cols];
    let mut vertex_of_row = vec![NONE; pattern.rows];
    for (vertex, &[row, col]) in (0..).zip(pairs) {
        vertex_of_row[row as usize] = vertex;
        vertex_of_col[col as usize] = vertex;
    }
    let (transposed, _) = pattern.transposed();
    let neighbours = |vertex: usize, found: &mut Vec<u32>| {
        let [row, col] = pairs[vertex];
        found.extend(pattern.row(row as usize).iter().map(|&col| vertex_of_col[col as usize]));
        found.extend(transposed.row(col as usize).iter().map(|&row| vertex_of_row[row as usize]));
        found.retain(|&other| other as usize != vertex);
    };
    Pattern::of_neighbours(pairs.len(), neighbours)
}

/// Numbers the vertices by a breadth-first search. Neighbours then lie together in memory, and ties fall alike all over a
/// mesh, which gives less fill than arbitrary numbers do.
fn by_breadth(graph: &Pattern, pairs: &[Pair]) -> (Pattern, Vec<Pair>) {
    let mut numbers = vec![NONE; graph.rows];
    let mut queue: Vec<u32> = Vec::with_capacity(graph.rows);
    let mut next_start = 0;
    let neighbours = |number: usize, found: &mut Vec<u32>| {
        if number == queue.len() {
            while numbers[next_start] != NONE {
                next_start += 1;
            }
            numbers[next_start] = number as u32;
            queue.push(next_start as u32);
        }
        for &other in graph.row(queue[number] as usize) {
            if numbers[other as usize] == NONE {
                numbers[other as usize] = queue.len() as u32;
                queue.push(other);
            }
            found.push(numbers[other as usize]);
        }
    };
    let renumbered = Pattern::of_neighbours(graph.rows, neighbours);
    (renumbered, queue.iter().map(|&vertex| pairs[vertex as usize]).collect())
}
