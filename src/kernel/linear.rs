//! Two linear maps: substitution through a triangular matrix, and sums over subsets.

use crate::arith::{Modulus, Residues};

/// The solution X of L X = B, row-major.
#[derive(Debug)]
pub struct Solve {
    /// At least 2.
    pub modulus: Modulus,
    /// At least 1.
    pub order: usize,
    /// L is the part of this square below the diagonal, with ones on the diagonal.
    pub lower: Residues,
    /// B, with at least one column.
    pub sides: Residues,
}

impl Solve {
    pub fn cols(&self) -> usize {
        self.sides.len() / self.order
    }
}

/// For each bit mask, the sum of the values at its submasks.
#[derive(Debug)]
pub struct SubsetTransform {
    /// At least 2.
    pub modulus: Modulus,
    /// As many as a power of two.
    pub values: Residues,
}
