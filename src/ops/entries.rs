//! Numbers in the forms that the mathematics works on.

use crate::arith::{Modulus, Residues};
use dashu_int::IBig;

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
