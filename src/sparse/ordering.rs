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
    /// have room for a factor of `most_entries`. `is_symmetric` is of the pattern and the pairs together.
    pub fn new(
        pattern: &Pattern,
        pairs: &[Pair],
        is_symmetric: bool,
        eliminations: f64,
        most_entries: f64,
    ) -> Result<Self> {
        let (graph, pairs) = graph_of(pattern, pairs, is_symmetric);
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

/// The graph in which two pairs are neighbours if the row of either has an entry in the column of the other.
///
/// Its vertices are numbered by a breadth-first search, and their pairs come with it. Neighbours then lie together in memory,
/// and ties fall alike all over a mesh, which gives less fill than arbitrary numbers do.
fn graph_of(pattern: &Pattern, pairs: &[Pair], is_symmetric: bool) -> (Pattern, Vec<Pair>) {
    let mut pair_of_col = vec![NONE; pattern.cols];
    let mut pair_of_row = vec![NONE; pattern.rows];
    for (index, &[row, col]) in (0..).zip(pairs) {
        pair_of_row[row as usize] = index;
        pair_of_col[col as usize] = index;
    }
    let transposed = (!is_symmetric).then(|| pattern.transposed().0);
    let mut numbers = vec![NONE; pairs.len()];
    let mut queue: Vec<u32> = Vec::with_capacity(pairs.len());
    let mut next_start = 0;
    let neighbours = |number: usize, found: &mut Vec<u32>| {
        if number == queue.len() {
            while numbers[next_start] != NONE {
                next_start += 1;
            }
            numbers[next_start] = number as u32;
            queue.push(next_start as u32);
        }
        let own = queue[number];
        let [row, col] = pairs[own as usize];
        let in_row = pattern.row(row as usize).iter().map(|&col| pair_of_col[col as usize]);
        let rows = transposed.as_ref().map_or(&[][..], |transposed| transposed.row(col as usize));
        for other in in_row.chain(rows.iter().map(|&row| pair_of_row[row as usize])).filter(|&other| other != own) {
            if numbers[other as usize] == NONE {
                numbers[other as usize] = queue.len() as u32;
                queue.push(other);
            }
            found.push(numbers[other as usize]);
        }
    };
    let renumbered = Pattern::of_neighbours(pairs.len(), neighbours);
    (renumbered, queue.iter().map(|&vertex| pairs[vertex as usize]).collect())
}
