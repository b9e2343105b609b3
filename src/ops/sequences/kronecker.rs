//! The product of polynomials with long coefficients, as one long product of words.
//!
//! Each coefficient is cut into words, and is followed by enough zeros that its product with any other ends before the
//! next begins. A word of that product is a sum of products of two words, which six primes or so determine.

use super::product::{multiply, working_bytes};
use crate::arith::{CrtGroup, Modulus, Residues, bit_length, integer_of_sums};
use crate::error::Result;
use crate::kernel::Convolve;
use crate::ops::Context;
use crate::ops::exact::{Unknowns, admit_bits, check_consistent, choose_primes};
use crate::ops::footprint::long_work_bytes;
use crate::ops::linear::Matrix;
use dashu_base::Sign;
use dashu_int::{IBig, Word};
use rayon::prelude::*;

pub struct Kronecker<'a> {
    context: &'a Context,
    factors: [&'a [IBig]; 2],
    /// The words for each coefficient.
    slot: usize,
    /// Of the product, in words.
    len: usize,
    /// Each word of the product is below 2 to this power.
    word_bits: u64,
    primes: Vec<Modulus>,
}

impl<'a> Kronecker<'a> {
    /// `None` if the product is too long for one request, or for the memory. Neither factor is empty.
    pub fn new(context: &'a Context, a: &'a [IBig], b: &'a [IBig]) -> Option<Self> {
        let [a_words, b_words] = [a, b].map(|factor| bit_length(factor).div_ceil(Word::BITS.into()).max(1) as usize);
        let slot = a_words + b_words - 1;
        let len = (a.len() + b.len()).checked_mul(slot).filter(|&len| len <= Convolve::MAX_PRODUCT_LEN)?;
        let terms = a.len().min(b.len()) * a_words.min(b_words);
        let word_bits = u64::from(2 * Word::BITS + terms.next_power_of_two().ilog2());
        let primes = choose_primes(word_bits, len, |_| true).ok()?;
        let plan = Self { context, factors: [a, b], slot, len, word_bits, primes };
        (plan.most_bytes() <= context.memory().free_bytes() as f64).then_some(plan)
    }

    /// The product by each prime, and beside those either the work for one or the answer.
    fn most_bytes(&self) -> f64 {
        let last_prime = self.primes[self.primes.len() - 1];
        let word_bytes = (size_of::<u32>() * (self.primes.len() + 1) + 2 * size_of::<Word>()) as f64;
        self.len as f64 * word_bytes + working_bytes(last_prime, 1, self.len / 2, self.len / 2)
    }

    /// `unknowns` describes the product's coefficients.
    pub async fn multiply(self, unknowns: &Unknowns) -> Result<Vec<IBig>> {
        let context = self.context;
        admit_bits(unknowns.bits)?;
        context.plan_unknown_time();
        context.plan_memory(|| self.most_bytes() + unknowns.answer_bytes());
        let mut products = Vec::new();
        for (index, &prime) in self.primes.iter().enumerate() {
            context.next_round_does(index..index + 1, self.primes.len());
            let a = self.words_modulo(self.factors[0], prime)?;
            let b = self.words_modulo(self.factors[1], prime)?;
            let product = multiply(context, prime, a.entries, a.rows * self.slot, b.entries).await?;
            products.push(Matrix::new(context, prime, [1, product.len()], product)?);
        }

        let threads = rayon::current_num_threads() as f64;
        context
            .memory()
            .admit(unknowns.answer_bytes() + threads * long_work_bytes(unknowns.bits as f64), "the exact answer")?;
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
        (0..unknowns.count).into_par_iter().map(coefficient).collect()
    }

    /// A row for each coefficient, with its words, which have its sign.
    fn words_modulo(&self, coefficients: &[IBig], prime: Modulus) -> Result<Matrix<'a>> {
        let shape = [coefficients.len(), self.slot];
        let mut matrix = Matrix::new(self.context, prime, shape, Residues::scratch(prime, shape[0] * shape[1]))?;
        matrix.entries.words_mut::<u32>().par_chunks_mut(self.slot).zip(coefficients).for_each(|(row, coefficient)| {
            let (sign, words) = coefficient.as_sign_words();
            let (used, padding) = row.split_at_mut(words.len());
            for (residue, &word) in used.iter_mut().zip(words) {
                #[allow(clippy::useless_conversion, reason = "a word has 32 bits on some targets")]
                let magnitude = prime.reduce(word.into());
                *residue = if sign == Sign::Negative { prime.neg(magnitude) } else { magnitude } as u32;
            }
            padding.fill(0);
        });
        Ok(matrix)
    }
}
