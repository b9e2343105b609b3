//! Factoring moduli, and choosing primes.

use super::modulus::{Modulus, inverse_mod_word};
use num_prime::nt_funcs::{factorize64, is_prime64};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// A modulus p^e. Modulo it, of any two residues one divides the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PrimePower {
    pub prime: u64,
    pub modulus: Modulus,
}

impl PrimePower {
    pub fn of_prime(prime: u64) -> Self {
        Self { prime, modulus: Modulus::new(prime) }
    }

    pub fn is_prime(self) -> bool {
        self.prime == self.modulus.get()
    }

    /// The number of units.
    pub fn totient(self) -> u64 {
        self.modulus.get() / self.prime * (self.prime - 1)
    }

    /// The greatest common divisor of `residue` and the modulus.
    pub fn content(self, mut residue: u64) -> u64 {
        if residue == 0 {
            return self.modulus.get();
        }
        let mut content = 1;
        while residue >= self.prime && residue.is_multiple_of(self.prime) {
            residue /= self.prime;
            content *= self.prime;
        }
        content
    }
}

/// The prime powers of `modulus`, by ascending prime; none for 1.
pub fn factorize(modulus: Modulus) -> Vec<PrimePower> {
    thread_local! {
        /// Consecutive jobs mostly share a modulus, and factoring it costs more than a small job.
        static LAST: RefCell<(u64, Vec<PrimePower>)> = const { RefCell::new((1, Vec::new())) };
    }
    LAST.with_borrow_mut(|(factored, factors)| {
        if *factored != modulus.get() {
            let power = |(prime, exponent): (u64, usize)| PrimePower {
                prime,
                modulus: Modulus::new(prime.pow(exponent as u32)),
            };
            *factors = factorize64(modulus.get()).into_iter().filter(|&(prime, _)| prime > 1).map(power).collect();
            *factored = modulus.get();
        }
        factors.clone()
    })
}

/// Visits the primes of a positive number, with their exponents. Formulas ask this of millions of small numbers.
pub fn for_each_factor(n: u64, mut visit: impl FnMut(u64, u32)) {
    /// Below its square, trial division beats the general method.
    const TRIAL_END: u32 = 1 << 13;
    /// Times the inverse of an odd prime modulo 2^32, its multiples become their quotients, and all others larger.
    struct Trial {
        prime: u32,
        inverse: u32,
        largest_quotient: u32,
    }
    static TRIALS: LazyLock<Vec<Trial>> = LazyLock::new(|| {
        let trial = |prime: u32| Trial {
            prime,
            inverse: inverse_mod_word(prime.into()) as u32,
            largest_quotient: u32::MAX / prime,
        };
        (3..TRIAL_END).filter(|&candidate| is_prime64(candidate.into())).map(trial).collect()
    });
    let twos = n.trailing_zeros();
    if n >> twos >= u64::from(TRIAL_END).pow(2) {
        return factorize64(n).into_iter().for_each(|(prime, exponent)| visit(prime, exponent as u32));
    }
    if twos > 0 {
        visit(2, twos);
    }
    let mut rest = (n >> twos) as u32;
    for trial in TRIALS.iter() {
        if trial.prime * trial.prime > rest {
            break;
        }
        let mut exponent = 0;
        while rest.wrapping_mul(trial.inverse) <= trial.largest_quotient {
            rest = rest.wrapping_mul(trial.inverse);
            exponent += 1;
        }
        if exponent > 0 {
            visit(trial.prime.into(), exponent);
        }
    }
    if rest > 1 {
        visit(rest.into(), 1);
    }
}

/// The largest k for which 2^k divides `prime` - 1.
pub fn two_adicity(prime: u64) -> u32 {
    (prime - 1).trailing_zeros()
}

/// An element of order 2^`two_adicity` modulo an odd prime.
pub fn root_of_unity(prime: Modulus) -> u64 {
    let order = prime.get() - 1;
    let non_square = (2..).find(|&x| prime.pow(x, order / 2) != 1).expect("half of all units are non-squares");
    prime.pow(non_square, order >> order.trailing_zeros())
}

/// Distinct primes between 2^29 and 2^30 that `accept` allows, with a product above 2^`bits`.
///
/// Those that are 1 mod 2^`adicity` come first, in descending order. `None` when the range runs out.
pub fn primes_for_bits(bits: u64, adicity: u32, accept: impl Fn(Modulus) -> bool) -> Option<Vec<Modulus>> {
    thread_local! {
        /// Finding the primes costs more than a small job does with them.
        static SUPPLIES: RefCell<BTreeMap<u32, Supply>> = RefCell::default();
    }
    let mut primes = Vec::new();
    // A lower bound on the product's logarithm, in sixteenths of a bit.
    let mut covered = 0;
    let mut index = 0;
    while covered <= bits * 16 {
        let prime = SUPPLIES
            .with_borrow_mut(|supplies| supplies.entry(adicity).or_insert_with(|| Supply::new(adicity)).at(index))?;
        index += 1;
        let modulus = Modulus::new(prime);
        if accept(modulus) {
            covered += log_in_sixteenths(prime);
            primes.push(modulus);
        }
    }
    Some(primes)
}

/// The primes of [`primes_for_bits`] in their order, found as they are needed.
struct Supply {
    found: Vec<u32>,
    rest: Box<dyn Iterator<Item = u32>>,
}

impl Supply {
    fn new(adicity: u32) -> Self {
        let adicity = adicity.clamp(1, 29);
        // The numbers c 2^level + 1. Below the first level c is odd, since the even ones have been tried.
        let candidates = (1..=adicity).rev().flat_map(move |level| {
            let cofactors = (1u32 << (29 - level)..1 << (30 - level)).rev();
            cofactors.filter(move |cofactor| level == adicity || cofactor % 2 == 1).map(move |c| (c << level) + 1)
        });
        Self { found: Vec::new(), rest: Box::new(candidates.filter(|&candidate| is_prime64(candidate.into()))) }
    }

    fn at(&mut self, index: usize) -> Option<u64> {
        while self.found.len() <= index {
            self.found.push(self.rest.next()?);
        }
        Some(self.found[index].into())
    }
}

/// The primes below `end`, in descending order.
pub fn primes_below(end: u64) -> impl Iterator<Item = PrimePower> {
    (2..end).rev().filter(|&candidate| is_prime64(candidate)).map(PrimePower::of_prime)
}

/// At most 16 log2(`prime`), for a prime of 30 bits. The sixteenth power of its top 8 bits fits in 128.
fn log_in_sixteenths(prime: u64) -> u64 {
    u64::from(u128::from(prime >> 22).pow(16).ilog2()) + 22 * 16
}

#[cfg(test)]
mod tests {
    use super::*;
    use dashu_base::BitTest;
    use dashu_int::UBig;

    #[test]
    fn factors_multiply_back() {
        let powers = |m| factorize(Modulus::new(m)).iter().map(|power| power.modulus.get()).collect::<Vec<_>>();
        assert_eq!(powers(1_000_000_000), [512, 1_953_125]);
        assert_eq!(powers(1), [0u64; 0]);
        assert_eq!(powers(u64::MAX), [3, 5, 17, 257, 641, 65537, 6_700_417]);
        assert_eq!(powers(4_294_967_291 * 4_294_967_291), [4_294_967_291 * 4_294_967_291]);
    }

    #[test]
    fn chosen_primes_are_distinct_and_cover_the_bound() {
        for (bits, adicity) in [(0, 0), (29, 1), (30, 1), (5000, 1), (5000, 23)] {
            let mut primes: Vec<u64> =
                primes_for_bits(bits, adicity, |_| true).unwrap().into_iter().map(Modulus::get).collect();
            assert!(primes.iter().map(|&prime| UBig::from(prime)).product::<UBig>().bit_len() as u64 > bits);
            primes.sort_unstable();
            assert!(primes.windows(2).all(|pair| pair[0] < pair[1]));
        }
    }
}
