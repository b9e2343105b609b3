//! Lets a formula be written once, for residues and for integers.

use super::Entries;
use crate::arith::{Modulus, Residues, residue};
use dashu_int::IBig;

pub trait Ring: Copy + Send + Sync {
    type Element: Clone + Default + Send + Sync;

    fn element(self, integer: &IBig) -> Self::Element;
    fn add(self, a: &Self::Element, b: &Self::Element) -> Self::Element;
    fn sub(self, a: &Self::Element, b: &Self::Element) -> Self::Element;
    fn mul(self, a: &Self::Element, b: &Self::Element) -> Self::Element;
    fn entries(self, elements: Vec<Self::Element>) -> Entries;
}

impl Ring for Modulus {
    type Element = u64;

    fn element(self, integer: &IBig) -> u64 {
        residue(integer, self)
    }

    fn add(self, a: &u64, b: &u64) -> u64 {
        Modulus::add(self, *a, *b)
    }

    fn sub(self, a: &u64, b: &u64) -> u64 {
        Modulus::sub(self, *a, *b)
    }

    fn mul(self, a: &u64, b: &u64) -> u64 {
        Modulus::mul(self, *a, *b)
    }

    fn entries(self, elements: Vec<u64>) -> Entries {
        Entries::Reduced(self, Residues::collect(self, elements))
    }
}

#[derive(Clone, Copy)]
pub struct Integers;

impl Ring for Integers {
    type Element = IBig;

    fn element(self, integer: &IBig) -> IBig {
        integer.clone()
    }

    fn add(self, a: &IBig, b: &IBig) -> IBig {
        a + b
    }

    fn sub(self, a: &IBig, b: &IBig) -> IBig {
        a - b
    }

    fn mul(self, a: &IBig, b: &IBig) -> IBig {
        a * b
    }

    fn entries(self, elements: Vec<IBig>) -> Entries {
        Entries::Exact(elements)
    }
}
