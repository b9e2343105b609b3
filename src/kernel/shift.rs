//! The Taylor shift and its transpose.

use super::family::{sample_residues, width};
use super::stacking::{Parameters, concatenate, elements};
use super::{Certificate, Convolve, Kernel, Sampling, Shrinking, Stacking, TransformPrimes, Unit, certificate};
use crate::arith::{Modulus, Residues, factorize};
use std::ops::Range;

/// Up to this many values, preparing the factorials and the certificate costs more than copying into a stack.
const MERGED_VALUES: usize = 1024;

/// For each row f, the coefficients of f(x + by): g(k) = sum over i >= k of C(i, k) by^(i - k) f(i).
///
/// When `transposed`, g(k) = sum over i <= k of C(k, i) by^(k - i) f(i).
#[derive(Debug)]
pub struct Shift {
    pub modulus: Modulus,
    pub values: Residues,
    /// The length of one row, from 1 to [`Shift::max_len`].
    pub len: usize,
    pub by: u64,
    pub transposed: bool,
}

impl Shift {
    /// Rows up to this long are allowed with any modulus, since Pascal's rule shifts them without inverses.
    pub const PASCAL_LEN: usize = 32;

    /// Longer rows are scaled by factorials, which must be units.
    pub fn max_len(modulus: Modulus) -> usize {
        let least_prime = factorize(modulus).first().map_or(1, |power| power.prime);
        least_prime.clamp(Self::PASCAL_LEN as u64, Convolve::MAX_PRODUCT_LEN as u64 / 2) as usize
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.len
    }

    pub fn primes(&self) -> TransformPrimes {
        TransformPrimes::new(self.modulus, self.len, self.len)
    }

    fn stack_parameters(&self) -> Option<Parameters> {
        (self.values.len() <= MERGED_VALUES).then_some(Parameters { modulus: self.modulus.get(), setting: self.by })
    }

    fn merge(parts: &[&Self]) -> Self {
        Self { values: concatenate(parts[0].modulus, parts.iter().map(|part| &part.values)), ..*parts[0] }
    }

    fn slice(&self, merged: &Residues, rows: Range<usize>) -> Residues {
        merged.slice(elements(&rows, self.len))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShiftShape {
    narrow: bool,
    transposed: bool,
    len: usize,
    primes: usize,
}

impl Kernel for Shift {
    type Output = Residues;
    type Shape = ShiftShape;

    const UNIT: Unit = Unit::Coefficients;
    const CERTIFICATE: Option<Certificate<Self>> =
        Some(Certificate { subject: "a shift", holds: certificate::polynomial::shift_holds });
    const STACKING: Option<Stacking<Self>> =
        Some(Stacking { parameters: Self::stack_parameters, merge: Self::merge, slice: Self::slice });
    const SAMPLING: Sampling = Sampling::OneRequest;

    fn shape(&self) -> ShiftShape {
        let narrow = self.modulus.is_narrow();
        ShiftShape { narrow, transposed: self.transposed, len: self.len, primes: self.primes().count() }
    }

    fn nanoseconds(&self) -> f64 {
        self.rows() as f64 * self.primes().nanoseconds(2 * self.len)
    }

    fn amount(&self) -> f64 {
        self.values.len() as f64
    }

    fn array_bytes(&self) -> usize {
        self.values.bytes().len()
    }

    /// The shifted rows, two tables of factorials, and the transforms.
    fn working_bytes(&self) -> f64 {
        let words = self.values.len() + 2 * self.len;
        (words * self.modulus.word_bytes()) as f64 + self.primes().transform_bytes(2 * self.len - 1, self.rows())
    }

    fn unfilled_output(&self, _evidence: bool) -> Residues {
        Residues::scratch(self.modulus, self.values.len())
    }

    fn family(&self, _evidence: bool) -> String {
        format!("shift {}, {} primes", width(self.modulus), self.primes().count())
    }

    fn items(&self) -> usize {
        self.rows()
    }

    fn item_size(&self) -> usize {
        self.len
    }

    fn sample(&self, shrinking: Shrinking, items: usize) -> Self {
        let len = shrinking.of(self.len, 1);
        Self { len, values: sample_residues(self.modulus, items * len), ..*self }
    }
}
