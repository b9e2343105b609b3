//! The product of polynomials with long coefficients, as one long product of words.
//!
//! Each coefficient is cut into words, and is followed by enough zeros that its product with any other ends before the
//! next begins. A word of that product is a sum of products of two words, which six primes or so determine.

use super::product::{multiply, working_bytes};
use crate::arith::{CrtGroup, Modulus, Residues, auto_vectorized, bit_length};
use crate::error::Result;
use crate::kernel::Convolve;
use crate::ops::Context;
use crate::ops::exact::{admit_bits, check_consistent, choose_primes, product_nanoseconds};
use crate::ops::footprint::{integer_bytes, long_work_bytes};
use crate::ops::linear::Matrix;
use dashu_base::Sign;
use dashu_int::{IBig, Word};
use rayon::prelude::*;

/// A sum of products of polynomials, which are all equally long.
pub struct Kronecker<'a> {
    context: &'a Context,
    terms: Vec<[&'a [IBig]; 2]>,
    /// Of the longest coefficient of any first factor, and of any second. At least 1.
    words: [usize; 2],
    /// The words for each coefficient.
    slot: usize,
    /// Of the product, in words.
    len: usize,
    /// Each word of the sum is below 2 to this power.
    word_bits: u64,
    primes: Vec<Modulus>,
}

/// Roughly the time of [`sum_of_products`] for each term, if its factors are so long.
pub fn term_nanoseconds(a_bits: u64, b_bits: u64) -> f64 {
    product_nanoseconds(a_bits, b_bits).min(30_000.0 + 0.8 * (a_bits + b_bits) as f64)
}

/// The inner product of two lists of integers, through the kernel if that is faster.
pub async fn sum_of_products(context: &Context, a: &[IBig], b: &[IBig]) -> Result<IBig> {
    let [a_bits, b_bits] = [a, b].map(bit_length);
    if term_nanoseconds(a_bits, b_bits) < product_nanoseconds(a_bits, b_bits)
        && let Some(plan) = Kronecker::new(context, a.chunks(1).zip(b.chunks(1)).map(Into::into).collect())
    {
        return Ok(plan.multiply().await?.remove(0));
    }
    Ok(a.iter().zip(b).map(|(a, b)| a * b).sum())
}

impl<'a> Kronecker<'a> {
    /// `None` if the product is too long for one request, or for the memory. There is a term, and no factor is empty.
    pub fn new(context: &'a Context, terms: Vec<[&'a [IBig]; 2]>) -> Option<Self> {
        let most_bits = |side: usize| terms.iter().map(|factors| bit_length(factors[side])).max().unwrap_or(0);
        let words @ [a_words, b_words] = [0, 1].map(|side| most_bits(side).div_ceil(Word::BITS.into()).max(1) as usize);
        let [a_len, b_len] = terms[0].map(<[IBig]>::len);
        let slot = a_words + b_words - 1;
        let len = (a_len + b_len - 1).checked_mul(slot).filter(|&len| len <= Convolve::MAX_PRODUCT_LEN)?;
        let summands = terms.len() * a_len.min(b_len) * a_words.min(b_words);
        let word_bits = u64::from(2 * Word::BITS + summands.next_power_of_two().ilog2());
        let primes = choose_primes(word_bits, len, |_| true).ok()?;
        let plan = Self { context, terms, words, slot, len, word_bits, primes };
        (plan.most_bytes() <= context.memory().free_bytes() as f64).then_some(plan)
    }

    /// The product by each prime, the work for one of them, and the answer.
    fn most_bytes(&self) -> f64 {
        let last_prime = self.primes[self.primes.len() - 1];
        let residue_bytes = (size_of::<u32>() * (self.primes.len() + 2) * self.len) as f64;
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
            let mut sum = self.product_modulo(self.terms[0], prime).await?;
            for &factors in &self.terms[1..] {
                let product = self.product_modulo(factors, prime).await?;
                auto_vectorized(
                    #[inline(always)]
                    || prime.add_multiple::<u32>(sum.entries.words_mut(), product.entries.words(), 1),
                );
            }
            products.push(sum);
        }

        context.memory().admit(self.answer_bytes(), "the exact answer")?;
        let crt = CrtGroup::new(&self.primes);
        let words: Vec<&[u32]> = products.iter().map(|product| product.entries.words()).collect();
        let log_product: f64 = self.primes.iter().map(|prime| (prime.get() as f64).log2()).sum();
        let largest_ratio = (self.word_bits as f64 + 1.0 - log_product).exp2() + 1e-12;
        let coefficient = |index: usize| {
            let rows: Vec<&[u32]> = words.iter().map(|words| &words[index * self.slot..][..self.slot]).collect();
            let (coefficient, ratio) = crt.join_words(&rows);
            check_consistent(ratio <= largest_ratio).map(|()| coefficient)
        };
        (0..self.len / self.slot).into_par_iter().map(coefficient).collect()
    }

    async fn product_modulo(&self, [a, b]: [&[IBig]; 2], prime: Modulus) -> Result<Matrix<'a>> {
        let a = self.words_modulo(a, self.words[0], prime)?;
        let b = self.words_modulo(b, self.words[1], prime)?;
        let product = multiply(self.context, prime, a.entries, a.cols, b.entries).await?;
        Matrix::new(self.context, prime, [1, self.len], product)
    }

    /// One row, with the words of each coefficient in its slot. They have its sign.
    fn words_modulo(&self, coefficients: &[IBig], words: usize, prime: Modulus) -> Result<Matrix<'a>> {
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
