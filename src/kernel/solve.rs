//! Substitution through a triangular matrix.

use super::family::{sample_residues, width};
use super::{Certificate, Kernel, Latency, Shrinking, Unit, certificate, padded_cols};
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SolveShape {
    narrow: bool,
    order: usize,
    cols: usize,
}

impl Kernel for Solve {
    type Output = Residues;
    type Shape = SolveShape;

    const UNIT: Unit = Unit::MultiplyAdds;
    const CERTIFICATE: Option<Certificate<Self>> =
        Some(Certificate { subject: "a solution", holds: certificate::linear::solution_holds });
    const LATENCY: Latency = Latency::Growing;

    fn shape(&self) -> SolveShape {
        SolveShape { narrow: self.modulus.is_narrow(), order: self.order, cols: self.cols() }
    }

    fn nanoseconds(&self) -> f64 {
        self.lower.len() as f64 * (self.cols() + padded_cols(1)) as f64 * 0.03
    }

    fn amount(&self) -> f64 {
        self.lower.len() as f64 * self.cols() as f64 / 2.0
    }

    fn array_bytes(&self) -> usize {
        self.lower.bytes().len() + self.sides.bytes().len()
    }

    /// X, and a padded copy of it.
    fn working_bytes(&self) -> f64 {
        let cols = self.cols() + padded_cols(self.cols());
        (self.order * cols * self.modulus.word_bytes()) as f64
    }

    fn unfilled_output(&self, _evidence: bool) -> Residues {
        Residues::scratch(self.modulus, self.sides.len())
    }

    fn family(&self, _evidence: bool) -> String {
        let sides = if self.cols() <= padded_cols(1) { "few" } else { "many" };
        format!("solve {}, {sides} sides", width(self.modulus))
    }

    fn item_size(&self) -> usize {
        self.order
    }

    fn sample(&self, shrinking: Shrinking, _items: usize) -> Self {
        let order = shrinking.of(self.order, 2);
        let lower = sample_residues(self.modulus, order * order);
        let sides = sample_residues(self.modulus, order * self.cols());
        Self { modulus: self.modulus, order, lower, sides }
    }
}
