//! Probabilities as integer weights over a common denominator.

use crate::arith::{Modulus, residue};
use crate::error::{Error, Result, excerpt};
use crate::memory::Reservation;
use crate::ops::context::Context;
use crate::ops::footprint::integer_bytes;
use crate::ops::ring::Ring;
use dashu_base::{BitTest, EstimatedLog2, Gcd};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

const MAX_DENOMINATOR_BITS: usize = 1 << 20;

pub struct Distribution {
    /// Not negative. They have no factor in common with the total.
    pub weights: Vec<IBig>,
    pub total: IBig,
    /// The weights are residues, and the total is 1.
    pub is_residues: bool,
    _reservation: Option<Reservation>,
}

impl Distribution {
    pub fn new(probabilities: &[RBig], modulus: Option<Modulus>, context: &Context) -> Result<Self> {
        let Scaled { numerators: mut weights, denominator: total, reservation } = Scaled::new(probabilities, context)?;
        let reservation = Some(reservation);
        let sum: IBig = weights.iter().sum();
        let negative = weights.iter().position(|weight| *weight < IBig::ZERO);
        if sum == total && negative.is_none() {
            return Ok(Self { weights, total, is_residues: false, _reservation: reservation });
        }
        match (modulus, negative) {
            (Some(modulus), _) if total.is_one() && !weights.is_empty() && residue(&sum, modulus) == modulus.one() => {
                // Modulo 1 every residue is 0, which says nothing of what can happen.
                let reduce = |weight: &IBig| {
                    if modulus.get() == 1 { weight.signum().sqr().into() } else { residue(weight, modulus).into() }
                };
                for weight in &mut weights {
                    *weight = reduce(weight);
                }
                Ok(Self { weights, total, is_residues: true, _reservation: reservation })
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

    /// So many equally likely outcomes. It lists no weights, and each counts as 1.
    pub fn uniform(count: u64) -> Self {
        Self { weights: Vec::new(), total: count.into(), is_residues: false, _reservation: None }
    }

    /// The logarithm of the total, which no weight passes unless they are residues.
    pub fn bits(&self) -> f64 {
        let (_, most) = self.total.log2_bounds();
        most.max(0.0).into()
    }

    pub fn weights_in<R: Ring>(&self, ring: R) -> Vec<R::Element> {
        self.weights.iter().map(|weight| ring.element(weight)).collect()
    }
}

/// Fractions over their least common denominator.
pub struct Scaled {
    pub numerators: Vec<IBig>,
    pub denominator: IBig,
    pub reservation: Reservation,
}

impl Scaled {
    pub fn new(fractions: &[RBig], context: &Context) -> Result<Self> {
        /// What a short list takes beside its numbers.
        const LIST_BYTES: f64 = 256.0;
        let mut common = UBig::ONE;
        let mut last = &UBig::ONE;
        for denominator in fractions.iter().map(RBig::denominator) {
            if denominator != last && !(&common % denominator).is_zero() {
                common = &common / (&common).gcd(denominator) * denominator;
                context
                    .memory()
                    .admit(fractions.len() as f64 * common.bit_len() as f64 / 8.0, "the common denominator")?;
                if common.bit_len() > MAX_DENOMINATOR_BITS {
                    return Err(Error::limit("the common denominator has more than 2^20 bits"));
                }
            }
            last = denominator;
        }
        let scaled_bytes = |fraction: &RBig| {
            let bits = fraction.numerator().bit_len() + common.bit_len() + 1 - fraction.denominator().bit_len();
            integer_bytes(if fraction.is_zero() { 0.0 } else { bits as f64 })
        };
        let bytes = LIST_BYTES + fractions.iter().map(scaled_bytes).sum::<f64>();
        let reservation = context.reserve(bytes, "the common denominator")?;
        let scaled = |fraction: &RBig| {
            if fraction.is_zero() || *fraction.denominator() == common {
                fraction.numerator().clone()
            } else {
                fraction.numerator() * (&common / fraction.denominator())
            }
        };
        Ok(Self { numerators: fractions.iter().map(scaled).collect(), denominator: common.into(), reservation })
    }
}
