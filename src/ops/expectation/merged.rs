//! The subsets of a collector's items, merged by their weights.

use crate::error::Result;
use crate::memory::Reservation;
use crate::ops::context::Context;
use crate::ops::ring::Ring;
use crate::ops::sequences::multiply_entries;
use dashu_int::IBig;
use rayon::iter::Either;
use rayon::prelude::*;

/// The subsets of the items so far, merged by weight, ascending. Each sum has a row of coefficients.
pub struct Merged<E> {
    pub sums: Vec<SubsetSum>,
    pub rows: Vec<E>,
}

#[derive(Clone)]
pub struct SubsetSum {
    pub weight: IBig,
    /// The fewest items that make it.
    pub size: usize,
}

impl<E: Clone> Merged<E> {
    pub fn push(&mut self, sum: &SubsetSum, row: &[E]) {
        self.sums.push(sum.clone());
        self.rows.extend_from_slice(row);
    }
}

/// Merged subsets as one polynomial, with a row for every weight. Zeros after each row leave room for a product of two.
pub struct Spread<E> {
    coefficients: Vec<E>,
    width: usize,
    _reservation: Reservation,
}

impl<E: Clone + Default + PartialEq> Spread<E> {
    fn stride(width: usize) -> usize {
        2 * width - 1
    }

    pub fn new<R: Ring<Element = E>>(context: &Context, ring: R, merged: Merged<E>, width: usize) -> Result<Self> {
        let start = |sum: &SubsetSum| usize::try_from(&sum.weight).expect("the total is small") * Self::stride(width);
        let len = merged.sums.last().map_or(0, start) + width;
        let reservation = context.reserve(len as f64 * ring.element_bytes(ring.most_bits(&merged.rows)), "weights")?;
        let mut coefficients = vec![E::default(); len];
        for (sum, row) in merged.sums.iter().zip(merged.rows.chunks(width)) {
            coefficients[start(sum)..][..width].clone_from_slice(row);
        }
        Ok(Self { coefficients, width, _reservation: reservation })
    }

    pub async fn times<R: Ring<Element = E>>(self, other: Self, context: &Context, ring: R) -> Result<Self> {
        let width = self.width;
        let [a, b] = [self.coefficients, other.coefficients].map(|factor| ring.entries(factor));
        let mut coefficients = ring.elements(multiply_entries(context, a, b).await?);
        coefficients.truncate(coefficients.len() + 1 - width);
        coefficients.chunks_mut(Self::stride(width)).for_each(|row| row[width..].fill(E::default()));
        let bytes = coefficients.len() as f64 * ring.element_bytes(ring.most_bits(&coefficients));
        Ok(Self { coefficients, width, _reservation: context.reserve(bytes, "weights")? })
    }
}

/// The subsets of all items, in the form in which they were found.
pub enum Subsets<E> {
    Merged(Merged<E>),
    Spread(Spread<E>),
}

impl<E: Clone + Default + PartialEq + Sync> Subsets<E> {
    /// Each weight with its row of `width` coefficients. A row of zeros may be left out.
    pub fn rows(&self, width: usize) -> impl ParallelIterator<Item = (IBig, &[E])> {
        match self {
            Self::Merged(merged) => {
                Either::Left(merged.sums.par_iter().map(|sum| sum.weight.clone()).zip(merged.rows.par_chunks(width)))
            }
            Self::Spread(spread) => {
                let rows = spread.coefficients.par_chunks(Spread::<E>::stride(width)).enumerate();
                let rows = rows.filter(|(_, row)| row.iter().any(|coefficient| *coefficient != E::default()));
                Either::Right(rows.map(move |(weight, row)| (weight.into(), &row[..width])))
            }
        }
    }

    pub fn coefficients(&self) -> &[E] {
        match self {
            Self::Merged(merged) => &merged.rows,
            Self::Spread(spread) => &spread.coefficients,
        }
    }
}
