//! The elimination kernel.

use super::family::{sample_residues, width};
use super::stacking::{Parameters, concatenate, elements};
use super::{Certificate, Kernel, Latency, Sampling, Shrinking, Stacking, Unit, certificate};
use crate::arith::{Buffer, PrimePower, Residues};
use std::ops::Range;

/// A lone matrix up to this order gains nothing from a second thread.
const LIGHT_ORDER: usize = 64;
/// Up to this order, matrices are factored much faster side by side in a vector's lanes than one at a time.
const MERGED_ORDER: usize = 32;
/// A request with this many matrices fills the lanes by itself.
const MERGED_COUNT: usize = 64;
/// The memory estimate allows for so many matrices of a stack being factored at once.
const WORKING_COPIES: usize = 8;

/// The LU factorisation of one or more matrices, and their determinants.
#[derive(Debug)]
pub struct Lu {
    pub ring: PrimePower,
    /// At least 1.
    pub order: usize,
    /// The matrices, each row-major.
    pub entries: Residues,
    /// Return the factors even when no certificate needs them.
    pub keep_factors: bool,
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

impl Lu {
    /// The largest order that [`Self::is_recomputed`].
    pub const RECOMPUTED_ORDER: usize = 8;

    /// Asks only for the determinants of square matrices.
    pub fn determinants(ring: PrimePower, order: usize, entries: Residues) -> Self {
        Self { ring, order, entries, keep_factors: false }
    }

    /// Asks for the factors of square matrices too.
    pub fn factors(ring: PrimePower, order: usize, entries: Residues) -> Self {
        Self { keep_factors: true, ..Self::determinants(ring, order, entries) }
    }

    /// [`Kernel::nanoseconds`] for one square matrix.
    pub fn nanoseconds_of_order(order: usize, narrow: bool) -> f64 {
        let per_product = if narrow { 0.05 } else { 0.3 };
        (order as f64).powi(2) * (2.0 + order as f64 / 3.0 * per_product)
    }

    /// Whether its certificate simply computes again, which for a tiny matrix is cheaper than checking factors.
    pub fn is_recomputed(&self) -> bool {
        self.order <= Self::RECOMPUTED_ORDER && self.ring.is_prime()
    }

    /// Whether the response must carry the factors.
    pub fn needs_factors(&self, evidence: bool) -> bool {
        self.keep_factors || (evidence && !self.is_recomputed())
    }

    pub fn count(&self) -> usize {
        self.entries.len() / (self.order * self.order)
    }

    fn stack_parameters(&self) -> Option<Parameters> {
        let gains = self.order <= MERGED_ORDER && self.count() < MERGED_COUNT;
        gains.then_some(Parameters { modulus: self.ring.modulus.get(), setting: self.keep_factors.into() })
    }

    fn merge(parts: &[&Self]) -> Self {
        let entries = concatenate(parts[0].ring.modulus, parts.iter().map(|part| &part.entries));
        Self { entries, ..*parts[0] }
    }

    /// Factors that were only evidence stay behind, since the merged request is what gets certified.
    fn slice(&self, merged: &Determinants, matrices: Range<usize>) -> Determinants {
        let factors = merged.factors.as_ref().filter(|_| self.keep_factors).map(|factors| Factors {
            lu: factors.lu.slice(elements(&matrices, self.order * factors.stride)),
            stride: factors.stride,
            swaps: Buffer::copy_of(&factors.swaps[elements(&matrices, self.order)]),
        });
        let values = Residues::collect(self.ring.modulus, matrices.map(|index| merged.values.get(index)));
        Determinants { values, factors }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LuShape {
    narrow: bool,
    order: usize,
}

impl Kernel for Lu {
    type Output = Determinants;
    type Shape = LuShape;

    const UNIT: Unit = Unit::MultiplyAdds;
    const CERTIFICATE: Option<Certificate<Self>> =
        Some(Certificate { subject: "a determinant", holds: certificate::factors::hold });
    const STACKING: Option<Stacking<Self>> =
        Some(Stacking { parameters: Self::stack_parameters, merge: Self::merge, slice: Self::slice });
    const LATENCY: Latency = Latency::Growing;
    const SAMPLING: Sampling = Sampling::OneRequest;

    fn shape(&self) -> LuShape {
        LuShape { narrow: self.ring.modulus.is_narrow(), order: self.order }
    }

    fn nanoseconds(&self) -> f64 {
        self.count() as f64 * Self::nanoseconds_of_order(self.order, self.ring.modulus.is_narrow())
    }

    fn amount(&self) -> f64 {
        self.entries.len() as f64 * self.order as f64 / 3.0
    }

    fn array_bytes(&self) -> usize {
        self.entries.bytes().len()
    }

    /// A lone matrix's working copy becomes its factors. A stack's factors are copied out of the working copies.
    fn working_bytes(&self) -> f64 {
        let count = self.count();
        let word = self.ring.modulus.word_bytes();
        let matrix_bytes = self.order * self.order * word;
        let factor_bytes =
            if count > 1 && self.needs_factors(true) { matrix_bytes + self.order * size_of::<u32>() } else { 0 };
        (count.min(WORKING_COPIES) * matrix_bytes + count * (factor_bytes + word)) as f64
    }

    fn unfilled_output(&self, evidence: bool) -> Determinants {
        let modulus = self.ring.modulus;
        let factors = self.needs_factors(evidence).then(|| Factors {
            lu: Residues::scratch(modulus, self.entries.len()),
            stride: self.order,
            swaps: Buffer::scratch(self.count() * self.order),
        });
        Determinants { values: Residues::scratch(modulus, self.count()), factors }
    }

    fn is_light(&self) -> bool {
        self.order <= LIGHT_ORDER && self.count() == 1
    }

    fn has_free_choices(&self) -> bool {
        self.keep_factors
    }

    fn family(&self, evidence: bool) -> String {
        let wanted = if self.needs_factors(evidence) { "factors" } else { "det" };
        format!("{wanted} {}", width(self.ring.modulus))
    }

    fn items(&self) -> usize {
        self.count()
    }

    fn item_size(&self) -> usize {
        self.order
    }

    fn sample(&self, shrinking: Shrinking, items: usize) -> Self {
        let order = shrinking.of(self.order, 3);
        Self { order, entries: sample_residues(self.ring.modulus, items * order * order), ..*self }
    }
}
