//! The structure of sparse elimination: patterns, orders, plans, and the fronts and factors that kernels fill.
//!
//! A *step* eliminates one pivot. A [`Plan`] groups the steps into *fronts*, small dense matrices that form a tree. A
//! front adds up some of the matrix's entries and its children's *updates*, takes its steps, and leaves the rest to its
//! parent as an update. The rows and columns of its steps are kept as a *panel*.

mod front;
mod levels;
mod matching;
mod ordering;
mod panels;
mod pattern;
mod plan;
#[cfg(test)]
mod tests;
mod tree;

pub use front::{Front, Update, Values};
pub use matching::{Pair, maximum_matching, peel};
pub use ordering::Ordering;
pub use panels::{PanelWriter, Panels};
pub use pattern::{MAX_SIZE, Pattern, Place};
pub use plan::{Plan, PlannedFront, Room, Thresholds};
pub use tree::{Costs, Grouping, find_root};

/// Stands for no row, column, step or front.
pub const NONE: u32 = u32::MAX;

/// Whether the permutation that takes each of `rows` to the column beside it is odd. Both list 0 to n - 1 in some order.
pub fn is_odd(rows: &[u32], cols: &[u32]) -> bool {
    let mut images = vec![NONE; rows.len()];
    for (&row, &col) in rows.iter().zip(cols) {
        images[row as usize] = col;
    }
    let mut is_odd = false;
    for start in 0..images.len() {
        // Each exchange puts one more item in its place.
        while images[start] as usize != start {
            let image = images[start] as usize;
            assert_ne!(images[image] as usize, image, "no column has two pivots");
            images.swap(start, image);
            is_odd = !is_odd;
        }
    }
    is_odd
}
