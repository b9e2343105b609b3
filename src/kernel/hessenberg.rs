//! The characteristic polynomial, through a similar matrix that is 0 below its subdiagonal.

use super::family::{sample_residues, width};
use super::{Certificate, Determinants, Factors, Kernel, Latency, Shrinking, Unit, certificate};
use crate::arith::{Buffer, PrimePower, Residues};

/// The coefficients of det(x I - A), lowest first, as the output's `values`.
///
/// Its evidence is B L = L H, in the output's `factors`. B is A with rows and columns exchanged alike: step k - 1
/// exchanged k and `swaps[k]`. H has Hessenberg's form. L is a unit lower triangle whose first column is that of I, and
/// its column k is stored under H in column k - 1. Each pivot divides the rest of its column, so this holds exactly.
#[derive(Debug)]
pub struct Hessenberg {
    pub ring: PrimePower,
    /// At least 1.
    pub order: usize,
    /// A, row-major.
    pub entries: Residues,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HessenbergShape {
    narrow: bool,
    order: usize,
}

impl Kernel for Hessenberg {
    type Output = Determinants;
    type Shape = HessenbergShape;

    const UNIT: Unit = Unit::MultiplyAdds;
    const CERTIFICATE: Option<Certificate<Self>> =
        Some(Certificate { subject: "a characteristic polynomial", holds: certificate::hessenberg::holds });
    const LATENCY: Latency = Latency::Growing;

    fn shape(&self) -> HessenbergShape {
        HessenbergShape { narrow: self.ring.modulus.is_narrow(), order: self.order }
    }

    fn nanoseconds(&self) -> f64 {
        let per_term = if self.ring.modulus.is_narrow() { 0.15 } else { 0.8 };
        25.0 * self.entries.len() as f64 + per_term * self.amount()
    }

    fn amount(&self) -> f64 {
        self.entries.len() as f64 * self.order as f64
    }

    fn array_bytes(&self) -> usize {
        self.entries.bytes().len()
    }

    /// H, and the polynomials of its leading blocks.
    fn working_bytes(&self) -> f64 {
        2.0 * ((self.order + 1) * (self.order + 32) * self.ring.modulus.word_bytes()) as f64
    }

    fn unfilled_output(&self, evidence: bool) -> Determinants {
        let modulus = self.ring.modulus;
        let factors = evidence.then(|| Factors {
            lu: Residues::scratch(modulus, self.entries.len()),
            stride: self.order,
            is_packed: false,
            swaps: Buffer::scratch(self.order),
            pivot_cols: Vec::new(),
        });
        Determinants { values: Residues::scratch(modulus, self.order + 1), factors }
    }

    fn family(&self, _evidence: bool) -> String {
        format!("hessenberg {}", width(self.ring.modulus))
    }

    fn item_size(&self) -> usize {
        self.order
    }

    fn sample(&self, shrinking: Shrinking, _items: usize) -> Self {
        let order = shrinking.of(self.order, 3);
        Self { ring: self.ring, order, entries: sample_residues(self.ring.modulus, order * order) }
    }
}
