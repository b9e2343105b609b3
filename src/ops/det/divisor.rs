//! A large divisor of a determinant: the denominator of a solution of A x = b, found by Dixon's p-adic lifting.
//!
//! It usually leaves only a few hundred bits to the primes. The choice of b affects nothing but that saving.

use super::integer::hadamard_bits;
use crate::arith::{Modulus, PrimePower, SplitMix64, auto_vectorized, inverse_mod_word};
use crate::error::{Error, Result};
use crate::kernel::{Factors, Lu};
use crate::ops::Context;
use crate::ops::exact::{bit_length, reduce};
use dashu_base::{Abs, DivRem, RemEuclid};
use dashu_int::{IBig, UBig};

/// 2^28 - 57. Sums of 256 products of its residues fit in 64 bits.
const PRIME: u64 = 268_435_399;
const LAZY_TERMS: usize = 256;
/// The unknowns are summed with weights below 2 to this power, so that one denominator stands for all.
const WEIGHT_BITS: u32 = 8;
const MAX_RESIDUAL_BITS: u64 = 60;

/// Residuals stay within the order times the largest entry.
fn residual_bits(order: usize, matrix: &[IBig]) -> u64 {
    bit_length(matrix) + u64::from(order.next_power_of_two().ilog2()) + 1
}

/// Whether the entries are short enough for [`find`].
pub fn is_sought(order: usize, matrix: &[IBig]) -> bool {
    residual_bits(order, matrix) <= MAX_RESIDUAL_BITS
}

/// A positive divisor of the determinant; 1 if the entries are too long or the matrix is singular modulo `PRIME`.
pub async fn find(context: &Context, order: usize, matrix: &[IBig]) -> Result<IBig> {
    let log_order = u64::from(order.next_power_of_two().ilog2());
    let residual_bits = residual_bits(order, matrix);
    if residual_bits > MAX_RESIDUAL_BITS {
        return Ok(IBig::ONE);
    }
    let ring = PrimePower::of_prime(PRIME);
    // The factors take the place of the reduced matrix. Lifting also needs the entries as machine integers.
    let _copies = context.reserve((matrix.len() * (size_of::<u32>() + size_of::<i64>())) as f64, "matrix")?;
    let found = context.run(Lu::factors(ring, order, reduce(matrix, ring.modulus))).await?;
    let Some(factors) = found.factors.filter(|_| found.values.get(0) != 0) else { return Ok(IBig::ONE) };

    // By Cramer's rule, with b of 0s and 1s, this bounds the numerator; the determinant is smaller.
    let side = [IBig::ONE];
    let bits = hadamard_bits(matrix.chunks(order).map(|row| (row, &side[..]))) + log_order + u64::from(WEIGHT_BITS);
    let digits = (2 * bits + 1).div_ceil(PRIME.ilog2().into()) as usize;
    let entries = matrix.iter().map(|entry| i64::try_from(entry).expect("the entries are short"));
    let mut lifting = Lifting::new(ring.modulus, &factors, entries.collect(), residual_bits);
    let sums = (0..digits)
        .map(|_| {
            auto_vectorized(
                #[inline(always)]
                || lifting.next_digits(),
            )
        })
        .collect::<Result<Vec<u64>>>()?;
    let power = UBig::from(PRIME).pow(digits);
    let image = sums.iter().rev().fold(UBig::ZERO, |higher, &sum| higher * PRIME + sum).rem_euclid(&power);
    Ok(denominator(image, power, bits as usize))
}

/// The reduced denominator of the fraction that is `image` modulo `power`, with both its parts below 2^`bits`.
fn denominator(image: UBig, power: UBig, bits: usize) -> IBig {
    let bound = UBig::ONE << bits;
    let mut larger = power;
    let mut smaller = image;
    let mut previous = IBig::ZERO;
    let mut cofactor = IBig::ONE;
    while smaller >= bound {
        let (quotient, rest) = larger.div_rem(&smaller);
        let next = previous - IBig::from(quotient) * &cofactor;
        larger = std::mem::replace(&mut smaller, rest);
        previous = std::mem::replace(&mut cofactor, next);
    }
    cofactor.abs()
}

struct Lifting<'a> {
    field: Modulus,
    factors: &'a Factors,
    pivot_inverses: Vec<u64>,
    matrix: Vec<i64>,
    /// (b - A x) / p^k, for the k digits of x so far.
    residual: Vec<i64>,
    residual_bits: u64,
    digits: Vec<u32>,
}

impl<'a> Lifting<'a> {
    fn new(field: Modulus, factors: &'a Factors, matrix: Vec<i64>, residual_bits: u64) -> Self {
        let order = factors.swaps.len();
        let mut pivot_inverses: Vec<u64> = (0..order).map(|i| factors.lu.get(i * factors.stride + i)).collect();
        // A zero pivot would be a kernel's fault, which the residuals then show.
        field.invert_all(&mut pivot_inverses);
        let residual = (0..order).map(|i| (SplitMix64(1).at(i) % 2) as i64).collect();
        Self { field, factors, pivot_inverses, matrix, residual, residual_bits, digits: vec![0; order] }
    }

    /// Finds the next digit of every unknown, and returns their weighted sum.
    #[inline(always)]
    fn next_digits(&mut self) -> Result<u64> {
        let field = self.field;
        let order = self.digits.len();
        let x = &mut self.digits;
        let rows = || self.factors.lu.words::<u32>().chunks(self.factors.stride).enumerate();
        // Solves A x = residual modulo the prime: through P, then L, then U.
        for (x, residual) in x.iter_mut().zip(&self.residual) {
            *x = residual.rem_euclid(PRIME as i64) as u32;
        }
        for (step, &other) in self.factors.swaps.iter().enumerate() {
            x.swap(step, other as usize);
        }
        for (i, row) in rows() {
            x[i] = field.sub(x[i].into(), dot(&row[..i], x)) as u32;
        }
        for (i, row) in rows().rev() {
            let rest = field.sub(x[i].into(), dot(&row[i + 1..order], &x[i + 1..]));
            x[i] = field.mul(rest, self.pivot_inverses[i]) as u32;
        }
        // The quotient is small and exact, so arithmetic modulo 2^64 finds it; an inexact one would come out large.
        let prime_inverse = inverse_mod_word(PRIME) as i64;
        for (residual, row) in self.residual.iter_mut().zip(self.matrix.chunks(order)) {
            let mut rest = *residual;
            for (&entry, &digit) in row.iter().zip(&*x) {
                rest = rest.wrapping_sub(entry.wrapping_mul(digit.into()));
            }
            *residual = rest.wrapping_mul(prime_inverse);
            if residual.unsigned_abs() >> self.residual_bits != 0 {
                return Err(Error::verification("the factors of a matrix do not solve its equations"));
            }
        }
        let weight = |i: usize| SplitMix64(2).at(i) >> (64 - WEIGHT_BITS);
        Ok(x.iter().enumerate().map(|(i, &digit)| weight(i) * u64::from(digit)).sum())
    }
}

#[inline(always)]
fn dot(a: &[u32], b: &[u32]) -> u64 {
    let mut total = 0;
    for (a, b) in a.chunks(LAZY_TERMS).zip(b.chunks(LAZY_TERMS)) {
        let mut sum = 0u64;
        for (&a, &b) in a.iter().zip(b) {
            sum = sum.wrapping_add(u64::from(a) * u64::from(b));
        }
        total += sum % PRIME;
    }
    total % PRIME
}
