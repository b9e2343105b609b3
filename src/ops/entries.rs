//! Numbers in the forms that the mathematics works on.

use super::array::Storage;
use super::context::Context;
use crate::arith::{Modulus, Residues};
use crate::error::Result;
use crate::memory::Reservation;
use crate::sparse::Pattern;
use dashu_int::{IBig, UBig};
use std::sync::Arc;

/// Integers in the ring of a job.
#[derive(Clone, Debug)]
pub enum Entries {
    Reduced(Modulus, Residues),
    Exact(Vec<IBig>),
}

impl Entries {
    pub fn len(&self) -> usize {
        match self {
            Self::Reduced(_, residues) => residues.len(),
            Self::Exact(integers) => integers.len(),
        }
    }
}

/// Integers or fractions in the ring of a job. Those of all its fields are of one sort.
///
/// They can be exact although the job has a modulus. The exact answer is then computed, and reduced.
pub enum Numbers {
    Reduced(Modulus, Residues),
    Exact(ExactNumbers),
}

pub enum NumberPair {
    Reduced(Modulus, Residues, Residues),
    Exact(ExactNumbers, ExactNumbers),
}

impl Numbers {
    /// With those of another field of the same job.
    pub fn pair_with(self, other: Self) -> NumberPair {
        match (self, other) {
            (Self::Reduced(modulus, a), Self::Reduced(_, b)) => NumberPair::Reduced(modulus, a, b),
            (Self::Exact(a), Self::Exact(b)) => NumberPair::Exact(a, b),
            _ => unreachable!("a job has one ring"),
        }
    }
}

/// As they were given. [`Cleared`](super::cleared::Cleared) makes integers of them.
pub struct ExactNumbers {
    pub storage: Arc<Storage>,
    pub reservation: Reservation,
}

impl ExactNumbers {
    pub fn new(storage: Arc<Storage>, context: &Context) -> Result<Self> {
        Ok(Self { reservation: context.reserve(storage.bytes() as f64, "the array")?, storage })
    }
}

/// Rows of fractions, for a graph. Most graphs have only integers, and then take no room for denominators.
pub struct Weights {
    pub numerators: Rows,
    /// One for each entry, or none.
    pub denominators: Vec<UBig>,
    /// Of a sparse matrix, which has only the entries of this pattern, but the rows' whole lengths.
    pub pattern: Option<Pattern>,
}

/// Rows of numbers, which may differ in length.
#[derive(Clone, Debug, Default)]
pub struct Rows<T = IBig> {
    pub lens: Vec<usize>,
    pub entries: Vec<T>,
}

impl<T> Rows<T> {
    pub fn len(&self) -> usize {
        self.lens.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        let mut rest = self.entries.as_slice();
        self.lens.iter().map_while(move |&len| rest.split_off(..len))
    }
}
