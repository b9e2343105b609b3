//! Exact matrices.

use super::matrix::Matrix;
use crate::arith::{Modulus, bit_length, residue};
use crate::error::Result;
use crate::memory::Reservation;
use crate::ops::Context;
use crate::ops::footprint::{digits_of, integer_bytes};
use dashu_int::IBig;

#[derive(Clone, Copy)]
pub struct IntegerMatrix<'a> {
    pub rows: usize,
    pub cols: usize,
    /// Row-major.
    pub entries: &'a [IBig],
}

impl<'a> IntegerMatrix<'a> {
    pub fn new([rows, cols]: [usize; 2], entries: &'a [IBig]) -> Self {
        Self { rows, cols, entries }
    }

    pub fn square(order: usize, entries: &'a [IBig]) -> Self {
        Self::new([order, order], entries)
    }

    pub fn shape(self) -> [usize; 2] {
        [self.rows, self.cols]
    }

    #[inline]
    pub fn get(self, row: usize, col: usize) -> &'a IBig {
        &self.entries[row * self.cols + col]
    }

    pub fn row(self, row: usize) -> &'a [IBig] {
        &self.entries[row * self.cols..][..self.cols]
    }

    /// Of its longest entry.
    pub fn bits(self) -> u64 {
        bit_length(self.entries)
    }

    pub fn reduced(self, context: &Context, modulus: Modulus) -> Result<Matrix<'_>> {
        Matrix::from_fn(context, modulus, self.shape(), |row, col| residue(self.get(row, col), modulus))
    }

    /// A copy of these rows and columns.
    pub fn select(self, context: &Context, rows: &[usize], cols: &[usize]) -> Result<HeldIntegers> {
        HeldIntegers::copied(context, [rows.len(), cols.len()], |row, col| self.get(rows[row], cols[col]))
    }
}

/// An exact matrix that can be read row by row, whether it is dense or sparse.
pub trait IntegerRows<'a>: Copy {
    fn shape(self) -> [usize; 2];
    /// All that it stores.
    fn values(self) -> &'a [IBig];
    fn entry(self, row: usize, col: usize) -> &'a IBig;
    /// Those of a row, with their columns in ascending order.
    fn entries_of(self, row: usize) -> impl Iterator<Item = (usize, &'a IBig)>;
}

impl<'a> IntegerRows<'a> for IntegerMatrix<'a> {
    fn shape(self) -> [usize; 2] {
        [self.rows, self.cols]
    }

    fn values(self) -> &'a [IBig] {
        self.entries
    }

    fn entry(self, row: usize, col: usize) -> &'a IBig {
        self.get(row, col)
    }

    fn entries_of(self, row: usize) -> impl Iterator<Item = (usize, &'a IBig)> {
        self.row(row).iter().enumerate()
    }
}

/// The entries of an exact matrix, whose memory counts as its job's.
pub struct HeldIntegers {
    pub shape: [usize; 2],
    pub entries: Vec<IBig>,
    _reservation: Reservation,
}

impl HeldIntegers {
    /// For entries whose memory was admitted before they were computed.
    pub fn new(context: &Context, shape: [usize; 2], entries: Vec<IBig>) -> Result<Self> {
        let reservation = context.reserve(size_of_val(&*entries) as f64 + digits_of(&entries), "the exact matrix")?;
        Ok(Self { shape, entries, _reservation: reservation })
    }

    /// Copies of the entries that `entry` gives for each row and column.
    pub fn copied<'a>(
        context: &Context,
        shape @ [rows, cols]: [usize; 2],
        entry: impl Fn(usize, usize) -> &'a IBig,
    ) -> Result<Self> {
        let entry = &entry;
        let originals = |row| (0..cols).map(move |col| entry(row, col));
        let list_bytes = rows as f64 * cols as f64 * integer_bytes(0.0);
        context.memory().admit(list_bytes, "the exact matrix")?;
        let digit_bytes: f64 = (0..rows).map(|row| digits_of(originals(row))).sum();
        let reservation = context.reserve(list_bytes + digit_bytes, "the exact matrix")?;
        let mut entries = Vec::with_capacity(rows * cols);
        (0..rows).for_each(|row| entries.extend(originals(row).cloned()));
        Ok(Self { shape, entries, _reservation: reservation })
    }

    pub fn view(&self) -> IntegerMatrix<'_> {
        IntegerMatrix::new(self.shape, &self.entries)
    }
}
