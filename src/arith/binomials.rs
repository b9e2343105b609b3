//! Binomial coefficients for any modulus, and exact ones.

use super::{Modulus, factorize};
use dashu_int::UBig;
use std::ops::Range;

/// C(top + k, k) for each k of an ascending list, in time proportional to the last.
///
/// The modulus's primes are taken out of every factor and counted, so that only units are divided by.
pub fn diagonal_mod(modulus: Modulus, top: u64, ks: &[u64]) -> Vec<u64> {
    let primes: Vec<u64> = factorize(modulus).iter().map(|power| power.prime).collect();
    let mut exponents = vec![0i64; primes.len()];
    let unit_part = |mut factor: u64, sign: i64, exponents: &mut [i64]| {
        for (&prime, exponent) in primes.iter().zip(exponents) {
            while factor >= prime && factor.is_multiple_of(prime) {
                (factor, *exponent) = (factor / prime, *exponent + sign);
            }
        }
        factor
    };
    let (mut numerator, mut denominator, mut done) = (modulus.one(), modulus.one(), 0);
    let (mut numerators, mut denominators) = (Vec::new(), Vec::new());
    for &k in ks {
        for factor in done + 1..=k {
            numerator = modulus.mul(numerator, unit_part(top + factor, 1, &mut exponents));
            denominator = modulus.mul(denominator, unit_part(factor, -1, &mut exponents));
        }
        done = k;
        let powers = primes
            .iter()
            .zip(&exponents)
            .map(|(&prime, &exponent)| modulus.pow(modulus.reduce(prime), exponent as u64));
        numerators.push(modulus.product(powers.chain([numerator])));
        denominators.push(denominator);
    }
    modulus.invert_all(&mut denominators).expect("they are products of units");
    numerators.into_iter().zip(denominators).map(|(numerator, inverse)| modulus.mul(numerator, inverse)).collect()
}

/// C(top + k, k) for each k of an ascending list.
pub fn diagonal(top: u64, ks: &[u64]) -> Vec<UBig> {
    let (mut value, mut done) = (UBig::ONE, 0);
    let next = |&k: &u64| {
        // With a small top, starting afresh takes fewer factors than going on.
        value = match k - done > top {
            true => range_product(k + 1..k + top + 1) / range_product(1..top + 1),
            false => &value * range_product(top + done + 1..top + k + 1) / range_product(done + 1..k + 1),
        };
        done = k;
        value.clone()
    };
    ks.iter().map(next).collect()
}

/// By halves, so that the long multiplications are balanced.
pub fn range_product(factors: Range<u64>) -> UBig {
    if factors.end - factors.start <= 16 {
        return factors.map(UBig::from).product();
    }
    let middle = factors.start.midpoint(factors.end);
    range_product(factors.start..middle) * range_product(middle..factors.end)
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
            (1..sums.len()).for_each(|k| sums[k] += sums[k - 1]);
        }
    }
}
