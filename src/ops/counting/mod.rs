//! What determinants count.

mod by_weight;
mod euler;
mod many_graphs;
mod matrix;
mod paths;
mod power_sum;
mod spanning_trees;
mod sparse_laplacian;
mod trees;

pub use euler::EulerCircuits;
pub use paths::{LgvDag, LgvGrid};
pub use spanning_trees::{Root, SpanningTreeSums, SpanningTrees, Tally, TreeKind, Zeros};
