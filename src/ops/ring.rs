//! Lets a formula be written once, for residues and for integers.
//!
//! A fraction is a pair of ring elements, and is divided out only when it becomes a value.

use super::{Entries, Value};
use crate::arith::{Modulus, Residues, cannot_invert, reduce_fraction, residue};
use crate::error::{Error, Result};
use dashu_int::IBig;
use dashu_ratio::RBig;
use rayon::prelude::*;

/// A numerator and a denominator.
pub type Fraction<R> = (<R as Ring>::Element, <R as Ring>::Element);

pub trait Ring: Copy + Send + Sync {
    type Element: Clone + Default + PartialEq + Send + Sync;

    /// What the elements are reduced by, if they are.
    fn modulus(self) -> Option<Modulus>;
    fn element(self, integer: &IBig) -> Self::Element;
    fn add(self, a: &Self::Element, b: &Self::Element) -> Self::Element;
    fn sub(self, a: &Self::Element, b: &Self::Element) -> Self::Element;
    fn mul(self, a: &Self::Element, b: &Self::Element) -> Self::Element;
    fn entries(self, elements: Vec<Self::Element>) -> Entries;
    /// Takes entries of this ring.
    fn elements(self, entries: Entries) -> Vec<Self::Element>;
    /// A list of values with one denominator, which over the integers is not 0.
    fn quotients(self, numerators: Vec<Self::Element>, denominator: &Self::Element) -> Result<Value>;
    fn sum_fractions(self, terms: impl ParallelIterator<Item = Fraction<Self>>) -> Result<Fraction<Self>>;

    fn small(self, integer: impl Into<IBig>) -> Self::Element {
        self.element(&integer.into())
    }

    fn neg(self, a: &Self::Element) -> Self::Element {
        self.sub(&Self::Element::default(), a)
    }

    fn pow(self, base: &Self::Element, exponent: u64) -> Self::Element {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(self.small(1), |power, bit| {
            let square = self.mul(&power, &power);
            if exponent >> bit & 1 == 1 { self.mul(&square, base) } else { square }
        })
    }

    fn quotient(self, (numerator, denominator): Fraction<Self>) -> Result<Value> {
        Ok(self.quotients(vec![numerator], &denominator)?.items().next().expect("the list has one").into_owned())
    }
}

impl Ring for Modulus {
    type Element = u64;

    fn modulus(self) -> Option<Modulus> {
        Some(self)
    }

    fn element(self, integer: &IBig) -> u64 {
        residue(integer, self)
    }

    #[inline]
    fn add(self, a: &u64, b: &u64) -> u64 {
        Modulus::add(self, *a, *b)
    }

    #[inline]
    fn sub(self, a: &u64, b: &u64) -> u64 {
        Modulus::sub(self, *a, *b)
    }

    #[inline]
    fn mul(self, a: &u64, b: &u64) -> u64 {
        Modulus::mul(self, *a, *b)
    }

    fn entries(self, elements: Vec<u64>) -> Entries {
        Entries::Reduced(self, Residues::collect(self, elements))
    }

    fn elements(self, entries: Entries) -> Vec<u64> {
        let Entries::Reduced(_, residues) = entries else { unreachable!("entries of another ring") };
        residues.iter().collect()
    }

    fn quotients(self, numerators: Vec<u64>, denominator: &u64) -> Result<Value> {
        let inverse = self.inverse(*denominator).ok_or_else(|| cannot_invert(denominator, self))?;
        Ok(Value::Residues(self, Residues::collect(self, numerators.into_iter().map(self.multiplier(inverse)))))
    }

    fn sum_fractions(self, terms: impl ParallelIterator<Item = (u64, u64)>) -> Result<(u64, u64)> {
        let add = |(a, b), (c, d)| (Modulus::add(self, self.mul(a, d), self.mul(b, c)), self.mul(b, d));
        Ok(terms.reduce(|| (0, self.one()), add))
    }
}

/// The integers. Their quotients are exact, and are then reduced by `answer_modulus` if there is one.
#[derive(Clone, Copy, Default)]
pub struct Integers {
    pub answer_modulus: Option<Modulus>,
}

impl Ring for Integers {
    type Element = IBig;

    fn modulus(self) -> Option<Modulus> {
        None
    }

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

    fn elements(self, entries: Entries) -> Vec<IBig> {
        let Entries::Exact(integers) = entries else { unreachable!("entries of another ring") };
        integers
    }

    fn quotients(self, numerators: Vec<IBig>, denominator: &IBig) -> Result<Value> {
        let fractions =
            numerators.into_par_iter().map(|numerator| RBig::from_parts_signed(numerator, denominator.clone()));
        let Some(modulus) = self.answer_modulus else {
            return Ok(Value::List(fractions.map(Value::fraction).collect()));
        };
        let reduce = |fraction: RBig| reduce_fraction(&fraction, modulus);
        // Collected in order, so that the error is the same on any number of threads.
        let residues = fractions.map(reduce).collect::<Vec<Result<u64>>>().into_iter().collect::<Result<Vec<_>>>()?;
        Ok(Value::Residues(modulus, Residues::collect(modulus, residues)))
    }

    fn sum_fractions(self, terms: impl ParallelIterator<Item = (IBig, IBig)>) -> Result<(IBig, IBig)> {
        /// Past this, reducing the sum would take minutes.
        const MAX_BITS: usize = 1 << 22;
        let mut terms: Vec<(IBig, IBig)> = terms.collect();
        terms.par_sort_unstable_by(|a, b| a.1.cmp(&b.1));
        let join =
            |run: &[(IBig, IBig)]| RBig::from_parts_signed(run.iter().map(|term| &term.0).sum(), run[0].1.clone());
        let mut sums: Vec<RBig> = terms.chunk_by(|a, b| a.1 == b.1).map(join).collect();
        while sums.len() > 1 {
            let bits = |sum: &RBig| dashu_base::BitTest::bit_len(sum.denominator());
            if sums.iter().any(|sum| bits(sum) > 1 << 12) && sums.iter().map(bits).sum::<usize>() > 8 * MAX_BITS
                || sums.iter().any(|sum| bits(sum) > MAX_BITS)
            {
                return Err(Error::limit("the exact answer's denominator is too long; give a large prime `mod`"));
            }
            sums =
                sums.par_chunks(2).map(|pair| pair[1..].iter().fold(pair[0].clone(), |sum, term| sum + term)).collect();
        }
        let (numerator, denominator) = sums.pop().unwrap_or(RBig::ZERO).into_parts();
        Ok((numerator, denominator.into()))
    }
}
