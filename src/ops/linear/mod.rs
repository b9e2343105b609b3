//! Products, ranks, inverses and systems of equations, and the matrices that other operations build on.
//!
//! A [`Matrix`] holds residues, and its methods are kernel requests. An [`IntegerMatrix`] is exact. For it each problem has
//! up to three methods, chosen by their estimated times: many primes, p-adic lifting with one, or long numbers.

pub mod bareiss;
pub mod bounds;
mod digits;
mod exact_product;
pub mod exact_systems;
mod factored;
mod integer_matrix;
pub mod lifting;
mod matrix;
mod power;
mod product;
mod rank;
pub mod regular;
mod systems;

pub use factored::{Factored, substitute};
pub use integer_matrix::{HeldIntegers, IntegerMatrix, IntegerRows};
pub use matrix::Matrix;
pub use power::MatrixPower;
pub use product::Matmul;
pub use rank::{Rank, as_field};
pub use systems::{Echelon, Inverse, Solutions, Solve};

use super::array::describe_shape;
use crate::error::{Error, Result};

/// The order of a matrix, or of each in a stack.
pub fn square_order(field: &str, shape: &[usize]) -> Result<usize> {
    match *shape {
        [.., rows, cols] if rows == cols => Ok(rows),
        _ => Err(Error::invalid(format!("{field} is {}, not square", describe_shape(shape)))),
    }
}
