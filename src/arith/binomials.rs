//! Binomial coefficients for any modulus, and exact ones. In C(top + k, k), top + k must fit in 64 bits.

use super::{Modulus, factorize};
use dashu_int::UBig;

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
            true => rising_product(k, top) / rising_product(0, top),
            false => &value * rising_product(top + done, k - done) / rising_product(done, k - done),
        };
        done = k;
        value.clone()
    };
    ks.iter().map(next).collect()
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
            (1..sums.len()).for_each(|k| sums[k] += sums[k - 1]);
        }
    }
}
