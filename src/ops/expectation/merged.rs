//! The subsets of a collector's items, merged by their weights.

use crate::error::Result;
use crate::memory::Reservation;
use crate::ops::context::Context;
use crate::ops::ring::Ring;
use crate::ops::sequences::multiply_entries;
use dashu_int::IBig;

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

    /// Leaves out the rows of zeros.
    pub fn into_merged<R: Ring<Element = E>>(
        self,
        context: &Context,
        ring: R,
        is_counted: impl Fn(usize) -> bool,
    ) -> Result<Merged<E>> {
        let is_kept =
            |(weight, row): &(usize, &[E])| is_counted(*weight) && row.iter().any(|each| *each != E::default());
        let rows = || self.coefficients.chunks(Self::stride(self.width)).enumerate().filter(is_kept);
        let count = rows().count();
        let row_bytes = self.width as f64 * ring.element_bytes(ring.most_bits(&self.coefficients));
        context.memory().admit(count as f64 * (size_of::<SubsetSum>() as f64 + row_bytes), "weights")?;
        let mut merged = Merged { sums: Vec::with_capacity(count), rows: Vec::with_capacity(count * self.width) };
        for (weight, row) in rows() {
            merged.push(&SubsetSum { weight: weight.into(), size: 0 }, &row[..self.width]);
        }
        Ok(merged)
    }
}
