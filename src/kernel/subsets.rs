//! Sums over subsets.

use super::family::{sample_residues, width};
use super::{Certificate, Kernel, Shrinking, Unit, certificate};
use crate::arith::{Modulus, Residues};

/// For each bit mask, the sum of the values at its submasks.
#[derive(Debug)]
pub struct SubsetTransform {
    /// At least 2.
    pub modulus: Modulus,
    /// As many as a power of two.
    pub values: Residues,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SubsetShape {
    narrow: bool,
    len: usize,
}

impl Kernel for SubsetTransform {
    type Output = Residues;
    type Shape = SubsetShape;

    const UNIT: Unit = Unit::Values;
    const CERTIFICATE: Option<Certificate<Self>> =
        Some(Certificate { subject: "a subset transform", holds: certificate::linear::subset_sums_hold });

    fn shape(&self) -> SubsetShape {
        SubsetShape { narrow: self.modulus.is_narrow(), len: self.values.len() }
    }

    fn nanoseconds(&self) -> f64 {
        4.0 * self.amount()
    }

    fn amount(&self) -> f64 {
        self.values.len() as f64
    }

    fn array_bytes(&self) -> usize {
        self.values.bytes().len()
    }

    /// The sums, and the copy of them that the certificate inverts.
    fn working_bytes(&self) -> f64 {
        2.0 * self.array_bytes() as f64
    }

    fn unfilled_output(&self, _evidence: bool) -> Residues {
        Residues::scratch(self.modulus, self.values.len())
    }

    fn family(&self, _evidence: bool) -> String {
        format!("subsets {}", width(self.modulus))
    }

    fn item_size(&self) -> usize {
        self.values.len()
    }

    fn sample(&self, shrinking: Shrinking, _items: usize) -> Self {
        let len = shrinking.of(self.values.len(), 1).next_power_of_two();
        Self { modulus: self.modulus, values: sample_residues(self.modulus, len) }
    }
}
