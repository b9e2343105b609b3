//! Numbers: moduli, primes, arrays of residues and the Chinese remainder theorem.

pub mod binomials;
mod buffer;
mod crt;
mod modulus;
mod primes;
mod random;
mod residues;

pub use buffer::{Buffer, Word};
pub use crt::{Crt, join_prime_powers, residue};
pub use modulus::{Modulus, inverse_mod_word};
pub use primes::{PrimePower, factorize, primes_for_bits, root_of_unity, two_adicity};
pub use random::SplitMix64;
pub use residues::Residues;
pub(crate) use residues::{map_words, with_words};
