//! Exact integers from their residues modulo enough primes to pass a proven bound.

use super::context::Context;
use crate::arith::{Crt, MAX_EXACT_BITS, Modulus, Residues, primes_for_bits, residue};
use crate::error::{Error, Result};
use dashu_base::BitTest;
use dashu_int::IBig;
use rayon::prelude::*;

/// The inputs of one round, reduced by its primes, take about this much memory.
const ROUND_BYTES: usize = 64 << 20;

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
    /// Has `compute` find the integers modulo primes that `usable` allows.
    pub async fn solve<F: Future<Output = Result<Residues>>>(
        self,
        context: &Context,
        usable: impl Fn(Modulus) -> bool,
        compute: impl Fn(Modulus) -> F,
    ) -> Result<Vec<IBig>> {
        let _answer = context.reserve(self.count as f64 * (self.bits as f64 / 2.0 + 64.0), "the exact answer")?;
        admit_bits(self.bits)?;
        // One bit is for the sign. A spare prime makes a wrong residue, or a wrong bound, show.
        let adicity = self.product_len.div_ceil(8).next_power_of_two().ilog2().max(2);
        let primes = primes_for_bits(self.bits + 1, adicity, 1, |prime| usable(Modulus::new(prime)));
        let primes = primes.ok_or_else(|| Error::limit("too few primes suit this exact answer; give `mod`"))?;
        let primes: Vec<Modulus> = primes.into_iter().map(Modulus::new).collect();
        let mut residues = Vec::with_capacity(primes.len());
        let round_bytes = ROUND_BYTES.min((context.memory().free_bytes() / 8) as usize);
        for round in primes.chunks((round_bytes / (4 * self.input_len + 1024)).max(1)) {
            context.next_round_does(residues.len()..residues.len() + round.len(), primes.len());
            let computations: Vec<F> = round.iter().copied().map(&compute).collect();
            residues.extend(context.all(computations).await?);
        }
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
