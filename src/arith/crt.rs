//! Between big integers and their residues.

use super::modulus::Modulus;
use super::primes::PrimePower;
use super::residues::Residues;
use crate::error::{Error, ErrorKind, Result, excerpt};
use dashu_base::{Sign, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

/// `value` reduced to the range from 0 to the modulus.
#[inline]
#[allow(clippy::useless_conversion, reason = "a word has 32 bits on some targets")]
pub fn residue(value: &IBig, modulus: Modulus) -> u64 {
    let (sign, words) = value.as_sign_words();
    // Most values have one word, which needs no division of two.
    let Some((&top, lower)) = words.split_last() else { return 0 };
    let shift_in = |rest, &word| modulus.reduce_double(u128::from(rest) << dashu_int::Word::BITS | u128::from(word));
    let magnitude = lower.iter().rev().fold(modulus.reduce(top.into()), shift_in);
    std::hint::select_unpredictable(sign == Sign::Negative, modulus.neg(magnitude), magnitude)
}

pub fn cannot_invert(denominator: impl std::fmt::Display, modulus: Modulus) -> Error {
    let denominator = excerpt(&denominator.to_string());
    let modulus = modulus.get();
    Error::new(ErrorKind::Undefined, format!("cannot invert the denominator {denominator} modulo {modulus}"))
}

pub fn reduce_fraction(fraction: &RBig, modulus: Modulus) -> Result<u64> {
    let inverse = modulus.inverse(residue(fraction.denominator().as_ibig(), modulus));
    let inverse = inverse.ok_or_else(|| cannot_invert(fraction.denominator(), modulus))?;
    Ok(modulus.mul(residue(fraction.numerator(), modulus), inverse))
}

/// The residue that is 1 modulo `power`, one of the prime powers of `modulus`, and 0 modulo the others.
pub fn idempotent(modulus: Modulus, power: Modulus) -> u64 {
    let others = modulus.get() / power.get();
    modulus.mul(others, power.inverse(power.reduce(others)).expect("prime powers are coprime"))
}

/// The `len` residues that are `parts` modulo the prime powers of `modulus`.
pub fn join_prime_powers(modulus: Modulus, powers: &[PrimePower], parts: &[Residues], len: usize) -> Residues {
    let idempotents: Vec<u64> = powers.iter().map(|power| idempotent(modulus, power.modulus)).collect();
    Residues::from_fn(modulus, len, |index| {
        let terms = parts.iter().zip(&idempotents).map(|(part, &unit)| modulus.mul(unit, part.get(index)));
        terms.fold(0, |sum, term| modulus.add(sum, term))
    })
}

/// Rebuilds integers from their residues by pairwise coprime moduli, along a product tree.
///
/// With P the product of the moduli, the integer is the sum of (r w mod m) P/m over each modulus m and its residue r,
/// where the *weight* w is the inverse of P/m modulo m. Each node of the tree forms that sum for its own moduli.
pub struct Crt {
    product: UBig,
    node: Node,
}

enum Node {
    /// The modulus at `index` in the list.
    Leaf {
        index: usize,
        modulus: Modulus,
        weight: u64,
    },
    Pair(Box<[Crt; 2]>),
}

impl Crt {
    /// Takes at least one modulus.
    pub fn new(moduli: &[Modulus]) -> Self {
        let mut tree = Self::products(moduli, 0);
        tree.set_weights(UBig::ONE);
        tree
    }

    /// The tree without its weights, for moduli that begin at `index` in the list.
    fn products(moduli: &[Modulus], index: usize) -> Self {
        if let [modulus] = *moduli {
            return Self { product: modulus.get().into(), node: Node::Leaf { index, modulus, weight: 0 } };
        }
        let (left, right) = moduli.split_at(moduli.len() / 2);
        let right = Self::products(right, index + left.len());
        let left = Self::products(left, index);
        Self { product: &left.product * &right.product, node: Node::Pair(Box::new([left, right])) }
    }

    /// `others` is congruent to the product of the moduli outside this node.
    fn set_weights(&mut self, others: UBig) {
        let others = others % &self.product;
        match &mut self.node {
            Node::Leaf { modulus, weight, .. } => {
                *weight = modulus.inverse(residue(&others.into(), *modulus)).expect("the moduli are coprime");
            }
            Node::Pair(halves) => {
                let [left, right] = &mut **halves;
                left.set_weights(&others * &right.product);
                right.set_weights(others * &left.product);
            }
        }
    }

    fn weighted_sum(&self, residue_at: &impl Fn(usize) -> u64) -> UBig {
        match &self.node {
            Node::Leaf { index, modulus, weight } => modulus.mul(residue_at(*index), *weight).into(),
            Node::Pair(halves) => {
                let [left, right] = &**halves;
                left.weighted_sum(residue_at) * &right.product + right.weighted_sum(residue_at) * &left.product
            }
        }
    }

    /// The integer of least magnitude that is `residue_at(i)` modulo the i-th modulus.
    pub fn signed(&self, residue_at: impl Fn(usize) -> u64) -> IBig {
        let above = IBig::from(self.weighted_sum(&residue_at) % &self.product);
        let below = &above - &self.product;
        if (&below).unsigned_abs() < (&above).unsigned_abs() { below } else { above }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use dashu_base::RemEuclid;

    #[test]
    fn a_residue_is_the_remainder_of_long_division() {
        let around = |power: IBig| [&power - IBig::ONE, &power + IBig::ONE, power];
        let near_powers = [0_usize, 30, 63, 64, 128, 200].map(|bits| around(IBig::ONE << bits));
        for m in [1, 2, 998_244_353, 1 << 32, (1 << 63) + 29, u64::MAX] {
            for value in near_powers.as_flattened().iter().flat_map(|value| [value.clone(), -value]) {
                let expected = (&value).rem_euclid(IBig::from(m));
                assert_eq!(UBig::from(residue(&value, Modulus::new(m))), expected, "{value} mod {m}");
            }
        }
    }
}
