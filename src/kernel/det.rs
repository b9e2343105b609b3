//! The elimination kernel.

use crate::arith::{Buffer, PrimePower, Residues};

/// The determinants of one or more matrices.
#[derive(Debug)]
pub struct Det {
    pub ring: PrimePower,
    /// At least 1.
    pub order: usize,
    /// The matrices, each row-major.
    pub entries: Residues,
    /// Return the factors even when no certificate needs them.
    pub keep_factors: bool,
}

impl Det {
    /// Whether its certificate simply computes again, which for a tiny matrix is cheaper than checking factors.
    pub fn is_recomputed(&self) -> bool {
        self.order <= 8 && self.ring.is_prime()
    }

    /// Whether the response must carry the factors.
    pub fn needs_factors(&self, evidence: bool) -> bool {
        self.keep_factors || evidence && !self.is_recomputed()
    }

    pub fn count(&self) -> usize {
        self.entries.len() / (self.order * self.order)
    }
}

#[derive(Debug)]
pub struct Determinants {
    pub values: Residues,
    pub factors: Option<Factors>,
}

/// P A = L U for each matrix A of a request.
///
/// Each pivot divides the rest of its column, so this holds exactly, even for a singular matrix.
#[derive(Debug)]
pub struct Factors {
    /// `order` rows per matrix: U, and below its diagonal L, whose own diagonal is 1.
    pub lu: Residues,
    /// The distance between rows of `lu`.
    pub stride: usize,
    /// `order` entries per matrix: step i exchanged rows i and `swaps[i]`.
    pub swaps: Buffer<u32>,
}
