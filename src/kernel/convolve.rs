//! The product of polynomials.

use super::family::{sample_residues, width};
use super::{Certificate, Kernel, Sampling, Shrinking, TransformPrimes, Unit, certificate};
use crate::arith::{Modulus, Residues};
use std::ops::Range;

/// Some coefficients of each row of `a` times the polynomial `b`.
#[derive(Debug)]
pub struct Convolve {
    pub modulus: Modulus,
    pub a: Residues,
    /// The length of one row of `a`, at least 1.
    pub a_len: usize,
    /// Not empty.
    pub b: Residues,
    /// The degrees that are returned for each row. Not empty, and within the product.
    ///
    /// The transforms are still those of the whole product, so cut the factors to the end of this range beforehand.
    pub wanted: Range<usize>,
}

impl Convolve {
    /// The longest product of one request: what the [`TransformPrimes`] allow.
    pub const MAX_PRODUCT_LEN: usize = 1 << 26;

    /// Asks for all coefficients.
    pub fn whole(modulus: Modulus, a: Residues, a_len: usize, b: Residues) -> Self {
        let wanted = 0..a_len + b.len() - 1;
        Self { modulus, a, a_len, b, wanted }
    }

    pub fn rows(&self) -> usize {
        self.a.len() / self.a_len
    }

    pub fn product_len(&self) -> usize {
        self.a_len + self.b.len() - 1
    }

    pub fn primes(&self) -> TransformPrimes {
        TransformPrimes::new(self.modulus, self.a_len, self.b.len())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConvolveShape {
    narrow: bool,
    log_len: u32,
    primes: usize,
}

impl Kernel for Convolve {
    type Output = Residues;
    type Shape = ConvolveShape;

    const UNIT: Unit = Unit::Coefficients;
    const CERTIFICATE: Option<Certificate<Self>> =
        Some(Certificate { subject: "a product", holds: certificate::polynomial::product_holds });
    const SAMPLING: Sampling = Sampling::OneRequest;

    fn shape(&self) -> ConvolveShape {
        let log_len = self.product_len().next_power_of_two().ilog2();
        ConvolveShape { narrow: self.modulus.is_narrow(), log_len, primes: self.primes().count() }
    }

    fn nanoseconds(&self) -> f64 {
        self.rows() as f64 * self.primes().nanoseconds(self.product_len())
    }

    fn amount(&self) -> f64 {
        (self.rows() * self.product_len()) as f64
    }

    fn array_bytes(&self) -> usize {
        self.a.bytes().len() + self.b.bytes().len()
    }

    fn working_bytes(&self) -> f64 {
        let output_bytes = self.rows() * self.wanted.len() * self.modulus.word_bytes();
        output_bytes as f64 + self.primes().transform_bytes(self.product_len(), self.rows())
    }

    fn unfilled_output(&self, _evidence: bool) -> Residues {
        Residues::scratch(self.modulus, self.rows() * self.wanted.len())
    }

    fn family(&self, _evidence: bool) -> String {
        format!("convolve {}, {} primes", width(self.modulus), self.primes().count())
    }

    fn items(&self) -> usize {
        self.rows()
    }

    fn item_size(&self) -> usize {
        self.product_len()
    }

    fn sample(&self, shrinking: Shrinking, items: usize) -> Self {
        let a_len = shrinking.of(self.a_len, 1);
        let a = sample_residues(self.modulus, items * a_len);
        let b = sample_residues(self.modulus, shrinking.of(self.b.len(), 1));
        let whole = Self::whole(self.modulus, a, a_len, b);
        let wanted_len = (whole.product_len() * self.wanted.len()).div_ceil(self.product_len());
        Self { wanted: 0..wanted_len, ..whole }
    }
}
