//! Determinants, ranks and solutions of matrices that are mostly zeros.
//!
//! `structure` analyses a pattern once, and `elimination` factors it modulo a prime power. The rest stands on those two.

mod determinant;
mod elimination;
mod factors;
mod forecast;
mod large_front;
mod many;
mod matrix;
mod pivots;
mod structure;
mod systems;
#[cfg(test)]
mod tests;

pub use determinant::determinant;
pub use factors::Factors;
pub use many::ManyMatrices;
pub use matrix::{SparseIntegers, SparseMatrix, admit_shape, is_sparse, most_sparse_entries, positions_of};
pub use pivots::rank;
pub use systems::{echelon, solve_regular, suits_system};
