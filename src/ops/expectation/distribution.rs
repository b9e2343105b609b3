//! Probabilities as integer weights over a common denominator.

use crate::arith::{Modulus, residue};
use crate::error::{Error, Result, excerpt};
use crate::memory::MemoryLimit;
use crate::ops::ring::Ring;
use dashu_base::{BitTest, Gcd};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

const MAX_DENOMINATOR_BITS: usize = 1 << 20;

pub struct Distribution {
    /// Not negative. They have no factor in common with the total.
    pub weights: Vec<IBig>,
    pub total: IBig,
    /// The weights are residues, and the total is 1.
    pub is_residues: bool,
}

impl Distribution {
    pub fn new(probabilities: &[RBig], modulus: Option<Modulus>, memory: MemoryLimit) -> Result<Self> {
        let (weights, total) = common_denominator(probabilities, memory)?;
        let sum: IBig = weights.iter().sum();
        let negative = weights.iter().position(|weight| *weight < IBig::ZERO);
        if sum == total && negative.is_none() {
            return Ok(Self { weights, total, is_residues: false });
        }
        match (modulus, negative) {
            (Some(modulus), _) if total.is_one() && !weights.is_empty() && residue(&sum, modulus) == modulus.one() => {
                // Modulo 1 every residue is 0, which says nothing of what can happen.
                let reduce = |weight: &IBig| {
                    if modulus.get() == 1 { weight.signum().sqr().into() } else { residue(weight, modulus).into() }
                };
                let weights = weights.iter().map(reduce).collect();
                Ok(Self { weights, total, is_residues: true })
            }
            (_, Some(at)) => {
                Err(Error::invalid(format!("probability {at} is negative; none may be, and they must sum to 1")))
            }
            _ => {
                let sum = excerpt(&RBig::from_parts_signed(sum, total).to_string());
                Err(Error::invalid(format!("the probabilities sum to {sum}, not 1")))
            }
        }
    }

    pub fn weights_in<R: Ring>(&self, ring: R) -> Vec<R::Element> {
        self.weights.iter().map(|weight| ring.element(weight)).collect()
    }
}

/// The numerators over the least common denominator, and that.
pub fn common_denominator(fractions: &[RBig], memory: MemoryLimit) -> Result<(Vec<IBig>, IBig)> {
    let mut common = UBig::ONE;
    let mut last = &UBig::ONE;
    for denominator in fractions.iter().map(RBig::denominator) {
        if denominator != last && !(&common % denominator).is_zero() {
            common = &common / (&common).gcd(denominator) * denominator;
            memory.admit(fractions.len() as f64 * common.bit_len() as f64 / 8.0, "the common denominator")?;
            if common.bit_len() > MAX_DENOMINATOR_BITS {
                return Err(Error::limit("the common denominator has more than 2^20 bits"));
            }
        }
        last = denominator;
    }
    let scaled = |fraction: &RBig| {
        if fraction.is_zero() || *fraction.denominator() == common {
            fraction.numerator().clone()
        } else {
            fraction.numerator() * (&common / fraction.denominator())
        }
    };
    Ok((fractions.iter().map(scaled).collect(), common.into()))
}
