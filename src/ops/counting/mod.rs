//! What determinants count.

mod matrix;
mod paths;
mod power_sum;
mod spanning_trees;
mod trees;

pub use paths::{LgvDag, LgvGrid};
pub use spanning_trees::{Root, SpanningTrees, TreeKind};
