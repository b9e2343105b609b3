//! The product of polynomials with long coefficients, as one long product of words.
//!
//! Each coefficient is cut into words, and is followed by enough zeros that its product with any other ends before the
//! next begins. A word of that product is a sum of products of two words, which six primes or so determine.

use super::product::{multiply, working_bytes};
use crate::arith::{CrtGroup, Modulus, Residues, bit_length, integer_of_sums};
use crate::error::Result;
use crate::kernel::Convolve;
use crate::ops::Context;
use crate::ops::exact::{admit_bits, check_consistent, choose_primes, product_nanoseconds};
use crate::ops::footprint::{integer_bytes, long_work_bytes};
use crate::ops::linear::Matrix;
use dashu_base::Sign;
use dashu_int::{IBig, Word};
use rayon::prelude::*;

pub struct Kronecker<'a> {
    context: &'a Context,
    factors: [Factor<'a>; 2],
    /// The words for each coefficient.
    slot: usize,
    /// Of the product, in words.
    len: usize,
    /// Each word of the product is below 2 to this power.
    word_bits: u64,
    primes: Vec<Modulus>,
}

#[derive(Clone, Copy)]
struct Factor<'a> {
    coefficients: &'a [IBig],
    /// Of the longest, and at least 1.
    words: usize,
}

/// Roughly the time of [`long_product`] for integers that are so long.
pub fn long_product_nanoseconds(a_bits: u64, b_bits: u64) -> f64 {
    product_nanoseconds(a_bits, b_bits).min(30_000.0 + 0.8 * (a_bits + b_bits) as f64)
}

/// The product of two integers, through the kernel if that is faster.
pub async fn long_product(context: &Context, a: &IBig, b: &IBig) -> Result<IBig> {
    let factors = [a, b].map(std::slice::from_ref);
    let [a_bits, b_bits] = factors.map(bit_length);
    if long_product_nanoseconds(a_bits, b_bits) < product_nanoseconds(a_bits, b_bits)
        && let Some(plan) = Kronecker::new(context, factors)
    {
        return Ok(plan.multiply().await?.remove(0));
    }
    Ok(a * b)
}

impl<'a> Kronecker<'a> {
    /// `None` if the product is too long for one request, or for the memory. Neither factor is empty.
    pub fn new(context: &'a Context, factors: [&'a [IBig]; 2]) -> Option<Self> {
        let factors @ [a, b] = factors.map(|coefficients| Factor {
            coefficients,
            words: bit_length(coefficients).div_ceil(Word::BITS.into()).max(1) as usize,
        });
        let slot = a.words + b.words - 1;
        let count = a.coefficients.len() + b.coefficients.len() - 1;
        let len = count.checked_mul(slot).filter(|&len| len <= Convolve::MAX_PRODUCT_LEN)?;
        let terms = a.coefficients.len().min(b.coefficients.len()) * a.words.min(b.words);
        let word_bits = u64::from(2 * Word::BITS + terms.next_power_of_two().ilog2());
        let primes = choose_primes(word_bits, len, |_| true).ok()?;
        let plan = Self { context, factors, slot, len, word_bits, primes };
        (plan.most_bytes() <= context.memory().free_bytes() as f64).then_some(plan)
    }

    /// The product by each prime, the work for one of them, and the answer.
    fn most_bytes(&self) -> f64 {
        let last_prime = self.primes[self.primes.len() - 1];
        let residue_bytes = (size_of::<u32>() * (self.primes.len() + 1) * self.len) as f64;
        residue_bytes + working_bytes(last_prime, 1, self.len.div_ceil(2), self.len.div_ceil(2)) + self.answer_bytes()
    }

    /// With the long numbers that each thread works with.
    fn answer_bytes(&self) -> f64 {
        let count = self.len / self.slot;
        let bits = f64::from(Word::BITS) * (self.slot + 3) as f64;
        count as f64 * integer_bytes(bits) + count.min(rayon::current_num_threads()) as f64 * long_work_bytes(bits)
    }

    pub async fn multiply(self) -> Result<Vec<IBig>> {
        let context = self.context;
        admit_bits((self.slot as u64 - 1) * u64::from(Word::BITS))?;
        context.plan_unknown_time();
        context.plan_memory(|| self.most_bytes());
        let mut products = Vec::new();
        for &prime in &self.primes {
            let a = self.words_modulo(self.factors[0], prime)?;
            let b = self.words_modulo(self.factors[1], prime)?;
            let product = multiply(context, prime, a.entries, a.cols, b.entries).await?;
            products.push(Matrix::new(context, prime, [1, self.len], product)?);
        }

        context.memory().admit(self.answer_bytes(), "the exact answer")?;
        let crt = CrtGroup::new(&self.primes);
        let words: Vec<&[u32]> = products.iter().map(|product| product.entries.words()).collect();
        let log_product: f64 = self.primes.iter().map(|prime| (prime.get() as f64).log2()).sum();
        let largest_ratio = (self.word_bits as f64 + 1.0 - log_product).exp2() + 1e-12;
        let coefficient = |index: usize| {
            let mut sums = vec![0; self.slot + crt.words()];
            let mut is_consistent = true;
            for place in 0..self.slot {
                let ratio = crt.add_to(&mut sums[place..], |prime| words[prime][index * self.slot + place].into());
                is_consistent &= ratio.abs() <= largest_ratio;
            }
            check_consistent(is_consistent).map(|()| integer_of_sums(&sums))
        };
        (0..self.len / self.slot).into_par_iter().map(coefficient).collect()
    }

    /// One row, with the words of each coefficient in its slot. They have its sign.
    fn words_modulo(&self, Factor { coefficients, words }: Factor, prime: Modulus) -> Result<Matrix<'a>> {
        let len = (coefficients.len() - 1) * self.slot + words;
        let mut row = Matrix::new(self.context, prime, [1, len], Residues::scratch(prime, len))?;
        row.entries.words_mut::<u32>().par_chunks_mut(self.slot).zip(coefficients).for_each(|(slot, coefficient)| {
            let (sign, words) = coefficient.as_sign_words();
            let (used, padding) = slot.split_at_mut(words.len());
            for (residue, &word) in used.iter_mut().zip(words) {
                #[allow(clippy::useless_conversion, reason = "a word has 32 bits on some targets")]
                let magnitude = prime.reduce(word.into());
                *residue = if sign == Sign::Negative { prime.neg(magnitude) } else { magnitude } as u32;
            }
            padding.fill(0);
        });
        Ok(row)
    }
}
