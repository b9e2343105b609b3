//! Numbers: moduli, primes, arrays of residues, the Chinese remainder theorem, and the choice of SIMD level.

pub mod binomials;
mod buffer;
mod crt;
mod factorials;
mod level;
mod modulus;
mod pool;
mod primes;
mod random;
mod residues;

pub use buffer::{Buffer, Word, prefer_huge_pages};
pub use crt::{Crt, cannot_invert, idempotent, join_prime_powers, reduce_fraction, residue};
pub use factorials::Factorials;
pub use level::{Level, auto_vectorized};
pub use modulus::{Modulus, inverse_mod_word};
pub use primes::{PrimePower, factorize, primes_for_bits, root_of_unity, two_adicity};
pub use random::SplitMix64;
pub use residues::Residues;
pub(crate) use residues::{map_words, with_words};

/// The longest exact number that is computed: about five million digits.
pub const MAX_EXACT_BITS: u64 = 1 << 24;
