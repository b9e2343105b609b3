//! Numbers: moduli, primes, arrays of residues, the Chinese remainder theorem, and the choice of SIMD level.

pub mod binomials;
mod buffer;
mod crt;
mod euclid;
mod factorials;
mod fractions;
mod level;
mod modulus;
mod pool;
mod primes;
mod random;
mod recombination;
mod reduction;
mod residues;
pub mod simd;
mod unit_blocks;

pub use buffer::{Buffer, Word, prefer_huge_pages, prefetch};
pub use crt::{cannot_invert, have_residues, idempotent, join_prime_powers, reduce_fraction, residue};
pub use euclid::{gcd, reconstruct_fraction};
pub use factorials::Factorials;
pub use fractions::{content, fraction, fractions_over, lcm};
pub use level::{Level, auto_vectorized};
pub use modulus::{Modulus, inverse_mod_word};
pub use primes::{PrimePower, factorize, for_each_factor, primes_below, primes_for_bits, root_of_unity, two_adicity};
pub use random::SplitMix64;
pub use recombination::{Crt, CrtGroup};
pub use reduction::{balanced_product, bit_length, reduce_by_all};
pub use residues::Residues;
pub(crate) use residues::{map_words, with_width, with_words};

/// The longest exact number that is computed: about five million digits.
pub const MAX_EXACT_BITS: u64 = 1 << 24;
