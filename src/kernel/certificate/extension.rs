//! Galois rings: extensions of the integers mod p^e with enough points to test long polynomials.
//!
//! A non-zero polynomial is p^v times one that is non-zero mod p. It therefore vanishes at a uniform point of
//! the degree-d extension with probability at most degree / p^d, however small p is.

use super::SECURITY_BITS;
use super::remainders::Remainders;
use crate::arith::{PrimePower, Word};
use rayon::prelude::*;
use std::cell::RefCell;
use std::collections::HashMap;

/// Coefficients of 1, y, y^2, .., one for each degree of the extension.
pub type Element = Vec<u64>;

/// Polynomials in y, with y^d replaced by `overflow`.
pub struct Extension {
    pub ring: Remainders,
    overflow: Element,
    /// Multiplies by y^d.
    fold: FixedFactor,
}

impl Extension {
    fn new(ring: Remainders, overflow: Element) -> Self {
        Self { ring, fold: FixedFactor::new(ring, &overflow, &overflow), overflow }
    }

    /// The smallest extension that separates polynomials of `len` coefficients.
    pub fn separating(power: PrimePower, len: usize) -> Self {
        thread_local!(static FOUND: RefCell<HashMap<(u64, usize), Element>> = RefCell::default());
        let prime = power.prime;
        let degree = ((SECURITY_BITS + (len as f64).log2()) / (prime as f64).log2()) as usize + 1;
        let overflow = FOUND.with_borrow_mut(|found| {
            if found.len() > 4096 {
                found.clear();
            }
            found.entry((prime, degree)).or_insert_with(|| irreducible_overflow(prime, degree)).clone()
        });
        Self::new(Remainders::by(power.modulus.get()), overflow)
    }

    pub fn degree(&self) -> usize {
        self.overflow.len()
    }

    pub fn random(&self, random: &mut fastrand::Rng) -> Element {
        (0..self.degree()).map(|_| random.u64(..self.ring.modulus)).collect()
    }

    pub fn one(&self) -> Element {
        (0..self.degree()).map(|index| u64::from(index == 0)).collect()
    }

    pub fn add(&self, a: &[u64], b: &[u64]) -> Element {
        a.iter().zip(b).map(|(&x, &y)| self.ring.add(x, y)).collect()
    }

    pub fn mul(&self, a: &[u64], b: &[u64]) -> Element {
        let d = self.degree();
        let reversed: Element = b.iter().rev().copied().collect();
        let coefficient = |k: usize| if k < 2 * d - 1 { self.ring.coefficient(a, &reversed, k) } else { 0 };
        let high: Element = (d..2 * d).map(coefficient).collect();
        let mut product = self.fold.apply(&high);
        for (k, x) in product.iter_mut().enumerate() {
            *x = self.ring.add(*x, coefficient(k));
        }
        product
    }

    fn fixed_factor(&self, factor: &[u64]) -> FixedFactor {
        FixedFactor::new(self.ring, &self.overflow, factor)
    }

    pub fn pow(&self, base: &[u64], exponent: u64) -> Element {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(self.one(), |power, bit| {
            let square = self.mul(&power, &power);
            if exponent >> bit & 1 == 1 { self.mul(&square, base) } else { square }
        })
    }

    /// Ben-Or's test, over a prime ring: no factor of degree i means that y^(p^i) - y is a unit.
    fn is_field(&self) -> bool {
        let ring = self.ring;
        let d = self.degree();
        let defining: Vec<u64> = self.overflow.iter().map(|&c| ring.neg(c)).chain([1]).collect();
        let mut frobenius: Element = (0..d).map(|index| u64::from(index == 1)).collect();
        (0..d / 2).all(|_| {
            frobenius = self.pow(&frobenius, ring.modulus);
            let mut difference = frobenius.clone();
            difference[1] = ring.add(difference[1], ring.modulus - 1);
            coprime(ring, defining.clone(), difference)
        })
    }
}

fn irreducible_overflow(prime: u64, degree: usize) -> Element {
    let mut random = fastrand::Rng::with_seed(prime);
    loop {
        let overflow = (0..degree).map(|_| random.u64(..prime)).collect();
        let candidate = Extension::new(Remainders::by(prime), overflow);
        if candidate.is_field() {
            return candidate.overflow;
        }
    }
}

/// Euclid's algorithm on polynomials over a prime field, cross-multiplying in place of dividing.
fn coprime(field: Remainders, mut a: Vec<u64>, mut b: Vec<u64>) -> bool {
    loop {
        for polynomial in [&mut a, &mut b] {
            while polynomial.pop_if(|top| *top == 0).is_some() {}
        }
        if a.len() < b.len() {
            std::mem::swap(&mut a, &mut b);
        }
        let (Some(&a_top), Some(&b_top)) = (a.last(), b.last()) else { return a.len() == 1 };
        a.iter_mut().for_each(|x| *x = field.mul(*x, b_top));
        a.iter_mut().rev().zip(b.iter().rev()).for_each(|(x, &y)| *x = field.mul_add(field.neg(a_top), y, *x));
    }
}

/// Multiplication by a fixed element, as a matrix.
struct FixedFactor {
    ring: Remainders,
    matrix: Vec<u64>,
}

impl FixedFactor {
    /// Column j is the factor times y^j.
    fn new(ring: Remainders, overflow: &[u64], factor: &[u64]) -> Self {
        let d = overflow.len();
        let mut matrix = vec![0; d * d];
        let mut column = factor.to_vec();
        for j in 0..d {
            for i in 0..d {
                matrix[i * d + j] = column[i];
            }
            column.rotate_right(1);
            let top = std::mem::take(&mut column[0]);
            for (x, &c) in column.iter_mut().zip(overflow) {
                *x = ring.mul_add(top, c, *x);
            }
        }
        Self { ring, matrix }
    }

    fn apply(&self, element: &[u64]) -> Element {
        self.matrix.chunks(element.len()).map(|row| self.ring.dot(row, element)).collect()
    }
}

/// Evaluates polynomials at one point: inner products with its first powers, then Horner's rule over blocks.
pub struct Evaluator<W> {
    block: usize,
    /// For each coordinate, that coordinate of the powers below `block`.
    powers: Vec<W>,
    giant_step: FixedFactor,
}

impl<W: Word> Evaluator<W> {
    /// Prepares for polynomials with about `total` coefficients in all.
    pub fn new(extension: &Extension, point: &[u64], total: usize) -> Self {
        let block = total.isqrt().clamp(1, 2048);
        let step = extension.fixed_factor(point);
        let mut powers = vec![W::zeroed(); extension.degree() * block];
        let mut power = extension.one();
        for exponent in 0..block {
            power.iter().enumerate().for_each(|(i, &x)| powers[i * block + exponent] = W::truncate(x));
            power = step.apply(&power);
        }
        Self { block, powers, giant_step: extension.fixed_factor(&power) }
    }

    pub fn evaluate(&self, coefficients: &[W]) -> Element {
        let ring = self.giant_step.ring;
        let of_block = |block: &[W]| self.powers.chunks(self.block).map(|powers| ring.dot(block, powers)).collect();
        if coefficients.len() <= self.block {
            return of_block(coefficients);
        }
        let blocks: Vec<Element> = coefficients.par_chunks(self.block).with_min_len(64).map(of_block).collect();
        let horner = |higher: Element, block: Element| {
            self.giant_step.apply(&higher).into_iter().zip(block).map(|(x, y)| ring.add(x, y)).collect()
        };
        blocks.into_iter().rev().reduce(horner).expect("there are several blocks")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The counts are (1/d) times the sum of mu(k) p^(d/k) over the divisors k of d.
    #[test]
    fn counts_irreducible_polynomials() {
        for (prime, degree, expected) in [(2u64, 8, 30), (3, 4, 18), (5, 3, 40), (7, 1, 7)] {
            let is_field = |code: &u64| {
                let overflow = (0..degree).map(|digit| code / prime.pow(digit) % prime).collect();
                Extension::new(Remainders::by(prime), overflow).is_field()
            };
            assert_eq!((0..prime.pow(degree)).filter(is_field).count(), expected);
        }
    }
}
