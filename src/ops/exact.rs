//! Exact integers from their residues modulo enough primes to pass a proven bound.

use super::context::Context;
use super::footprint::{PENDING_BYTES, digit_bytes, integer_bytes, long_work_bytes};
use crate::arith::{Crt, MAX_EXACT_BITS, Modulus, Residues, primes_for_bits, residue};
use crate::error::{Error, Result};
use dashu_base::BitTest;
use dashu_int::IBig;
use rayon::prelude::*;

/// The inputs of one round, reduced by its primes, take about this much memory.
const ROUND_BYTES: f64 = (64 << 20) as f64;
/// With its kernels' working memory, a round takes at most so many times that.
const ROUND_FACTOR: f64 = 8.0;
const LONGEST_TIMED_BITS: u64 = 1 << 13;

/// What is known of some integers before they are computed.
pub struct Unknowns {
    pub count: usize,
    /// Each is below 2^`bits` in magnitude.
    pub bits: u64,
    /// Residues of input that each prime needs.
    pub input_len: usize,
    /// The length of the longest polynomial product, for which some primes are faster.
    pub product_len: usize,
}

impl Unknowns {
    /// Primes have at least 29 bits, and one is spare.
    fn prime_count(&self) -> f64 {
        (self.bits / 29 + 2) as f64
    }

    pub fn answer_bytes(&self) -> f64 {
        self.count as f64 * integer_bytes(self.bits as f64)
    }

    /// The residues by all primes.
    fn residue_bytes(&self) -> f64 {
        self.prime_count() * (self.count * size_of::<u32>() + 128) as f64
    }

    /// The answer, the tree of the primes' products, and the long numbers that each thread works with.
    fn rebuilding_bytes(&self) -> f64 {
        let levels = self.prime_count().log2();
        let threads = self.count.min(rayon::current_num_threads()) as f64;
        self.answer_bytes()
            + 256.0 * self.prime_count()
            + levels * digit_bytes(self.bits as f64)
            + threads * long_work_bytes(self.bits as f64)
    }

    /// What each prime of a round holds before its kernels.
    fn input_bytes(&self) -> f64 {
        size_of::<u32>() as f64 * self.input_len as f64 + PENDING_BYTES
    }

    /// A bound on all the memory that [`Self::solve`] takes.
    pub fn most_bytes(&self) -> f64 {
        let round_bytes = (self.prime_count() * self.input_bytes()).min(ROUND_BYTES.max(self.input_bytes()));
        self.residue_bytes() + self.rebuilding_bytes() + ROUND_FACTOR * round_bytes
    }

    /// Has `compute` find the integers modulo primes that `usable` allows.
    pub async fn solve<F: Future<Output = Result<Residues>>>(
        self,
        context: &Context,
        usable: impl Fn(Modulus) -> bool,
        compute: impl Fn(Modulus) -> F,
    ) -> Result<Vec<IBig>> {
        context.memory().admit(self.residue_bytes() + self.rebuilding_bytes(), "the exact answer")?;
        let _residues = context.reserve(self.residue_bytes(), "the exact answer")?;
        admit_bits(self.bits)?;
        // Nothing estimates the time for reducing and rebuilding many integers, or long ones.
        if self.count > 1 || self.bits > LONGEST_TIMED_BITS {
            context.plan_unknown_time();
        }
        // One bit is for the sign. A spare prime makes a wrong residue, or a wrong bound, show.
        let adicity = self.product_len.div_ceil(8).next_power_of_two().ilog2().max(2);
        let primes = primes_for_bits(self.bits + 1, adicity, 1, |prime| usable(Modulus::new(prime)));
        let primes = primes.ok_or_else(|| Error::limit("too few primes suit this exact answer; give `mod`"))?;
        let primes: Vec<Modulus> = primes.into_iter().map(Modulus::new).collect();
        let mut residues = Vec::with_capacity(primes.len());
        let round_bytes = ROUND_BYTES.min(context.memory().free_bytes() as f64 / ROUND_FACTOR);
        for round in primes.chunks(((round_bytes / self.input_bytes()) as usize).max(1)) {
            let _inputs = context.reserve(round.len() as f64 * self.input_bytes(), "the exact answer")?;
            context.next_round_does(residues.len()..residues.len() + round.len(), primes.len());
            let computations: Vec<F> = round.iter().copied().map(&compute).collect();
            residues.extend(context.all(computations).await?);
        }
        let _answer = context.reserve(self.rebuilding_bytes(), "the exact answer")?;
        let crt = Crt::new(&primes);
        let rebuild = |index: usize| crt.signed(|prime| residues[prime].get(index));
        let integers: Vec<IBig> = (0..self.count).into_par_iter().map(rebuild).collect();
        if bit_length(&integers) > self.bits {
            return Err(Error::verification("the residues of an exact answer are inconsistent"));
        }
        Ok(integers)
    }
}

pub fn admit_bits(bits: u64) -> Result<()> {
    if bits <= MAX_EXACT_BITS {
        return Ok(());
    }
    Err(Error::limit(format!("the exact answer may have {bits} bits, and the limit is {MAX_EXACT_BITS}; give `mod`")))
}

/// All magnitudes are below 2 to this power.
pub fn bit_length(integers: &[IBig]) -> u64 {
    integers.iter().map(|integer| dashu_base::UnsignedAbs::unsigned_abs(integer).bit_len() as u64).max().unwrap_or(0)
}

pub fn reduce(integers: &[IBig], modulus: Modulus) -> Residues {
    Residues::from_fn(modulus, integers.len(), |index| residue(&integers[index], modulus))
}
