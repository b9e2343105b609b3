//! Between big integers and their residues.

use super::{Modulus, PrimePower, Residues};
use dashu_base::{Sign, UnsignedAbs};
use dashu_int::{IBig, UBig};

/// `value` reduced to the range from 0 to the modulus.
pub fn residue(value: &IBig, modulus: Modulus) -> u64 {
    let (sign, words) = value.as_sign_words();
    let shift_in = |rest, &word| modulus.reduce_double(u128::from(rest) << dashu_int::Word::BITS | u128::from(word));
    let magnitude = words.iter().rev().fold(0, shift_in);
    if sign == Sign::Negative { modulus.neg(magnitude) } else { magnitude }
}

/// The `len` residues that are `parts` modulo the prime powers of `modulus`.
pub fn join_prime_powers(modulus: Modulus, powers: &[PrimePower], parts: &[Residues], len: usize) -> Residues {
    // Each of these is 1 modulo its own prime power, and 0 modulo the others.
    let idempotent = |power: Modulus| {
        let others = modulus.get() / power.get();
        modulus.mul(others, power.inverse(power.reduce(others)).expect("prime powers are coprime"))
    };
    let idempotents: Vec<u64> = powers.iter().map(|power| idempotent(power.modulus)).collect();
    Residues::from_fn(modulus, len, |index| {
        let terms = parts.iter().zip(&idempotents).map(|(part, &unit)| modulus.mul(unit, part.get(index)));
        terms.fold(0, |sum, term| modulus.add(sum, term))
    })
}

/// Rebuilds integers from their residues by pairwise coprime moduli, along a product tree.
pub struct Crt {
    product: UBig,
    node: Node,
}

enum Node {
    /// `weight` inverts the product of all other moduli.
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

    fn products(moduli: &[Modulus], index: usize) -> Self {
        if let [modulus] = *moduli {
            return Self { product: modulus.get().into(), node: Node::Leaf { index, modulus, weight: 0 } };
        }
        let (left, right) = moduli.split_at(moduli.len() / 2);
        let halves = [Self::products(left, index), Self::products(right, index + left.len())];
        Self { product: &halves[0].product * &halves[1].product, node: Node::Pair(Box::new(halves)) }
    }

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
