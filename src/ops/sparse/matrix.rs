//! A sparse matrix whose memory counts as its job's.

use crate::arith::{Modulus, Residues};
use crate::error::{Error, Result};
use crate::memory::Reservation;
use crate::ops::Context;
use crate::ops::cleared::Cleared;
use crate::ops::entries::ExactNumbers;
use crate::ops::linear::IntegerRows;
use crate::ops::ring::{Integers, Ring};
use crate::sparse::{MAX_SIZE, NONE, Pattern, Place};
use dashu_int::{IBig, UBig};
use std::sync::Arc;

/// The dense kernels finish a smaller matrix before it could be analysed.
const LEAST_AREA: f64 = 128.0 * 128.0;
/// With more than one entry in so many places, the first steps already fill a matrix.
const SPARSE_ONE_IN: f64 = 16.0;

/// The most entries with which sparse elimination is worth trying on a matrix, if it ever is.
pub fn most_sparse_entries([rows, cols]: [usize; 2]) -> Option<usize> {
    let area = rows as f64 * cols as f64;
    (area >= LEAST_AREA).then_some((area / SPARSE_ONE_IN) as usize)
}

pub fn is_sparse(shape: [usize; 2], entries: usize) -> bool {
    most_sparse_entries(shape).is_some_and(|most| entries <= most)
}

pub fn admit_shape([rows, cols]: [usize; 2], entries: usize) -> Result<()> {
    if rows.max(cols).max(entries) > MAX_SIZE {
        return Err(Error::limit("a sparse matrix must have fewer than 2^30 rows, columns and entries"));
    }
    Ok(())
}

pub struct SparseMatrix<R: Ring> {
    pub ring: R,
    pub pattern: Arc<Pattern>,
    /// None of them is 0.
    pub values: Vec<R::Element>,
    _reservation: Reservation,
}

impl<R: Ring> SparseMatrix<R> {
    /// There is a value for each entry of the pattern. Those that are 0 are dropped.
    pub fn new(context: &Context, ring: R, mut pattern: Arc<Pattern>, mut values: Vec<R::Element>) -> Result<Self> {
        let zero = R::Element::default();
        if values.contains(&zero) {
            let places = pattern.places().zip(&values).filter(|(_, value)| **value != zero).map(|(place, _)| place);
            pattern = Pattern::of_sorted(pattern.shape(), places).into();
            values.retain(|value| *value != zero);
        }
        let value_bytes: f64 = values.chunks(1).map(|value| ring.element_bytes(ring.most_bits(value))).sum();
        let bytes = Pattern::bytes_for(pattern.rows + pattern.cols, pattern.len()) + value_bytes;
        Ok(Self { ring, pattern, values, _reservation: context.reserve(bytes, "the matrix")? })
    }

    pub fn into_values(self) -> Vec<R::Element> {
        self.values
    }

    pub fn shape(&self) -> [usize; 2] {
        self.pattern.shape()
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, &R::Element)> + Clone {
        self.pattern.row(row).iter().map(|&col| col as usize).zip(&self.values[self.pattern.entries(row)])
    }

    pub fn get(&self, place: Place) -> Option<&R::Element> {
        self.pattern.find(place).map(|entry| &self.values[entry])
    }

    pub fn is_symmetric(&self) -> bool {
        let pattern = &self.pattern;
        // The rows come in order, so the mirror image of an entry is the first of its row that has not been met.
        let mut met = vec![0u32; pattern.rows];
        let is_mirrored = |([row, col], value): (Place, &R::Element)| {
            let offset = met[col as usize] as usize;
            met[col as usize] += 1;
            pattern.row(col as usize).get(offset) == Some(&row)
                && self.values[pattern.entries(col as usize).start + offset] == *value
        };
        pattern.rows == pattern.cols && pattern.places().zip(&self.values).all(is_mirrored)
    }

    /// Its values modulo any number if they are exact, and else modulo a divisor of its own.
    pub fn residues(&self, modulus: Modulus) -> Residues {
        Residues::from_fn(modulus, self.values.len(), |entry| self.ring.residue(&self.values[entry], modulus))
    }

    /// Only for a ring without a modulus.
    pub fn integers(&self) -> SparseIntegers<'_> {
        SparseIntegers { pattern: &self.pattern, values: self.ring.as_integers(&self.values) }
    }

    pub fn transposed(&self, context: &Context) -> Result<Self> {
        let (pattern, sources) = self.pattern.transposed();
        let values = sources.iter().map(|&source| self.values[source as usize].clone()).collect();
        Self::new(context, self.ring, pattern.into(), values)
    }

    /// A copy of these rows, and of these columns, which ascend.
    pub fn select(&self, context: &Context, rows: &[u32], cols: &[u32]) -> Result<Self> {
        let positions = &positions_of(cols, self.pattern.cols);
        let entries = (0..).zip(rows).flat_map(|(position, &row)| {
            let kept = self.row(row as usize).filter(|&(col, _)| positions[col] != NONE);
            kept.map(move |(col, value)| ([position, positions[col]], value))
        });
        let pattern = Pattern::of_sorted([rows.len(), cols.len()], entries.clone().map(|(place, _)| place));
        Self::new(context, self.ring, pattern.into(), entries.map(|(_, value)| value.clone()).collect())
    }

    /// All its entries, row by row, with their reservation.
    pub fn to_dense(&self, context: &Context) -> Result<(Vec<R::Element>, Reservation)> {
        let [rows, cols] = self.shape();
        let bytes = rows as f64 * cols as f64 * self.ring.element_bytes(0.0);
        let reservation = context.reserve(bytes, format_args!("a matrix of {rows} x {cols}"))?;
        let mut entries = vec![R::Element::default(); rows * cols];
        for ([row, col], value) in self.pattern.places().zip(&self.values) {
            entries[row as usize * cols + col as usize] = value.clone();
        }
        Ok((entries, reservation))
    }

    /// An entry of its product with a dense matrix, whose column `column` gives the entries of.
    pub fn row_times<'a>(&self, row: usize, column: impl Fn(usize) -> &'a R::Element) -> R::Element
    where
        R::Element: 'a,
    {
        let ring = self.ring;
        self.row(row).fold(R::Element::default(), |sum, (col, value)| ring.add(&sum, &ring.mul(value, column(col))))
    }
}

impl SparseMatrix<Modulus> {
    pub fn reduced(context: &Context, modulus: Modulus, pattern: Arc<Pattern>, values: Residues) -> Result<Self> {
        Self::new(context, modulus, pattern, values.iter().collect())
    }
}

impl SparseMatrix<Integers> {
    /// Multiplies each row by its least common denominator, and also gives those.
    pub fn cleared(context: &Context, pattern: Arc<Pattern>, numbers: ExactNumbers) -> Result<(Self, Vec<UBig>)> {
        let Cleared { numerators, denominators, reservation } = Cleared::by_rows(context, numbers, &pattern)?;
        drop(reservation);
        Ok((Self::new(context, Integers::default(), pattern, numerators)?, denominators))
    }
}

/// The values of a sparse matrix that is exact.
#[derive(Clone, Copy)]
pub struct SparseIntegers<'a> {
    pub pattern: &'a Pattern,
    pub values: &'a [IBig],
}

impl<'a> IntegerRows<'a> for SparseIntegers<'a> {
    fn shape(self) -> [usize; 2] {
        self.pattern.shape()
    }

    fn values(self) -> &'a [IBig] {
        self.values
    }

    fn entry(self, row: usize, col: usize) -> &'a IBig {
        self.pattern.find([row as u32, col as u32]).map_or(const { &IBig::ZERO }, |entry| &self.values[entry])
    }

    fn entries_of(self, row: usize) -> impl Iterator<Item = (usize, &'a IBig)> {
        self.pattern.row(row).iter().map(|&col| col as usize).zip(&self.values[self.pattern.entries(row)])
    }
}

/// For each of `count` rows or columns, its position among the chosen ones, or `NONE`.
pub fn positions_of(chosen: &[u32], count: usize) -> Vec<u32> {
    let mut positions = vec![NONE; count];
    for (position, &line) in (0..).zip(chosen) {
        positions[line as usize] = position;
    }
    positions
}

/// Those of `count` rows or columns that are not chosen, in ascending order.
pub fn others(chosen: &[u32], count: usize) -> Vec<u32> {
    (0..).zip(positions_of(chosen, count)).filter(|&(_, position)| position == NONE).map(|(line, _)| line).collect()
}
