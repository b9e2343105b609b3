//! Binomial coefficients for any modulus, and exact ones. In C(top + k, k), top + k must fit in 64 bits.

use super::modulus::Modulus;
use super::primes::factorize;
use dashu_int::UBig;

/// C(top + k, k) for each k of an ascending list, in time proportional to the last.
///
/// The modulus's primes are taken out of every factor and counted, so that only units are divided by.
pub fn diagonal_mod(modulus: Modulus, top: u64, ks: &[u64]) -> Vec<u64> {
    let mut primes = PrimeExponents::of(modulus);
    let mut numerator = modulus.one();
    let mut denominator = modulus.one();
    let mut previous_k = 0;
    let mut numerators = Vec::new();
    let mut denominators = Vec::new();
    for &k in ks {
        for factor in previous_k + 1..=k {
            numerator = modulus.mul(numerator, primes.take_out(top + factor, 1));
            denominator = modulus.mul(denominator, primes.take_out(factor, -1));
        }
        previous_k = k;
        numerators.push(modulus.mul(primes.product(modulus), numerator));
        denominators.push(denominator);
    }
    modulus.invert_all(&mut denominators).expect("they are products of units");
    numerators.into_iter().zip(denominators).map(|(numerator, inverse)| modulus.mul(numerator, inverse)).collect()
}

/// The exponents of a modulus's primes in a running product.
struct PrimeExponents {
    primes: Vec<u64>,
    exponents: Vec<i64>,
}

impl PrimeExponents {
    fn of(modulus: Modulus) -> Self {
        let primes: Vec<u64> = factorize(modulus).iter().map(|power| power.prime).collect();
        Self { exponents: vec![0; primes.len()], primes }
    }

    /// Counts the primes of a factor, whose `sign` is 1 in a numerator and -1 in a denominator, and returns the rest.
    #[inline]
    fn take_out(&mut self, mut factor: u64, sign: i64) -> u64 {
        for (&prime, exponent) in self.primes.iter().zip(&mut self.exponents) {
            while factor >= prime && factor.is_multiple_of(prime) {
                factor /= prime;
                *exponent += sign;
            }
        }
        factor
    }

    /// No exponent may be negative, as none is in a binomial coefficient.
    fn product(&self, modulus: Modulus) -> u64 {
        let powers = self.primes.iter().zip(&self.exponents);
        modulus.product(powers.map(|(&prime, &exponent)| modulus.pow(modulus.reduce(prime), exponent as u64)))
    }
}

/// C(top + k, k) for each k of an ascending list.
pub fn diagonal(top: u64, ks: &[u64]) -> Vec<UBig> {
    let mut values = Vec::with_capacity(ks.len());
    let mut value = UBig::ONE;
    let mut previous_k = 0;
    for &k in ks {
        let steps = k - previous_k;
        // With a small top, starting afresh as C(top + k, top) takes fewer factors than going on.
        value = if steps > top {
            rising_product(k, top) / rising_product(0, top)
        } else {
            value * rising_product(top + previous_k, steps) / rising_product(previous_k, steps)
        };
        previous_k = k;
        values.push(value.clone());
    }
    values
}

/// The product of the `count` numbers above `below`. By halves, so that the long multiplications are balanced.
pub fn rising_product(below: u64, count: u64) -> UBig {
    if count <= 16 {
        return (1..=count).map(|step| UBig::from(below) + step).product();
    }
    rising_product(below, count / 2) * rising_product(below + count / 2, count - count / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agree_with_pascals_triangle() {
        let ks = [0, 1, 2, 5, 6, 40, 41, 60];
        let mut sums = [1u128; 61];
        for top in 0..50 {
            assert_eq!(diagonal(top, &ks), ks.map(|k| UBig::from(sums[k as usize])));
            for m in [1, 2, 7, 64, 360_360, 998_244_353, u64::MAX] {
                assert_eq!(
                    diagonal_mod(Modulus::new(m), top, &ks),
                    ks.map(|k| (sums[k as usize] % u128::from(m)) as u64)
                );
            }
            for k in 1..sums.len() {
                sums[k] += sums[k - 1];
            }
        }
    }
}
