//! The product of matrices.

use super::family::{sample_residues, width};
use super::{Certificate, Kernel, Shrinking, Unit, certificate, padded_cols};
use crate::arith::{Modulus, Residues};

/// The product A B. All three matrices are row-major, and no size is 0.
#[derive(Debug)]
pub struct MatrixProduct {
    /// At least 2.
    pub modulus: Modulus,
    pub rows: usize,
    /// The columns of A, and the rows of B.
    pub depth: usize,
    pub cols: usize,
    pub a: Residues,
    pub b: Residues,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixProductShape {
    narrow: bool,
    rows: usize,
    depth: usize,
    cols: usize,
}

impl Kernel for MatrixProduct {
    type Output = Residues;
    type Shape = MatrixProductShape;

    const UNIT: Unit = Unit::MultiplyAdds;
    const CERTIFICATE: Option<Certificate<Self>> =
        Some(Certificate { subject: "a matrix product", holds: certificate::linear::matrix_product_holds });

    fn shape(&self) -> MatrixProductShape {
        MatrixProductShape { narrow: self.modulus.is_narrow(), rows: self.rows, depth: self.depth, cols: self.cols }
    }

    fn nanoseconds(&self) -> f64 {
        let per_term = if self.modulus.is_narrow() { 0.05 } else { 0.3 };
        let entries = self.a.len() + self.b.len() + self.rows * self.cols;
        self.a.len() as f64 * padded_cols(self.cols) as f64 * per_term + entries as f64
    }

    fn amount(&self) -> f64 {
        self.a.len() as f64 * self.cols as f64
    }

    fn array_bytes(&self) -> usize {
        self.a.bytes().len() + self.b.bytes().len()
    }

    /// Padded copies of B and the product, the product itself, and the temporaries of Strassen's method. Those are a
    /// quarter of all three matrices on the first level, and a third over all levels.
    fn working_bytes(&self) -> f64 {
        let padded = (self.depth + self.rows) as f64 * padded_cols(self.cols) as f64;
        let product = self.rows as f64 * self.cols as f64;
        let temporaries = (self.a.len() as f64 + padded) / 3.0;
        (padded + product + temporaries) * self.modulus.word_bytes() as f64
    }

    fn unfilled_output(&self, _evidence: bool) -> Residues {
        Residues::scratch(self.modulus, self.rows * self.cols)
    }

    fn family(&self, _evidence: bool) -> String {
        // A thin product is bound by memory, and any other by arithmetic.
        let is_thin = self.rows.min(self.depth).min(self.cols) <= padded_cols(1);
        format!("matrix product {}{}", width(self.modulus), if is_thin { ", thin" } else { "" })
    }

    fn item_size(&self) -> usize {
        self.rows.max(self.depth).max(self.cols)
    }

    /// A size within the CPU's padding is kept, since less of it would not be less work.
    fn sample(&self, shrinking: Shrinking, _items: usize) -> Self {
        let sizes = [self.rows, self.depth, self.cols];
        let is_large = |size: usize| size > padded_cols(1);
        let power = sizes.into_iter().filter(|&size| is_large(size)).count() as u32;
        let [rows, depth, cols] = sizes.map(|size| if is_large(size) { shrinking.of(size, power) } else { size });
        let a = sample_residues(self.modulus, rows * depth);
        let b = sample_residues(self.modulus, depth * cols);
        Self { modulus: self.modulus, rows, depth, cols, a, b }
    }
}
