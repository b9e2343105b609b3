//! Fractions known by their power of one prime and a few digits after it, so that division needs no big integers.

use super::number::Number;
use crate::arith::{Factorials, Modulus, PrimePower, residue};
use dashu_base::UnsignedAbs;
use dashu_int::{IBig, UBig};
use std::sync::{Mutex, PoisonError};

/// A valuation above this is only known to be at least this. Sums of two do not overflow.
const HUGE: i128 = 1 << 100;
/// The most factors of a binomial coefficient that are multiplied one by one.
const MAX_FACTORS: u64 = 1 << 26;

/// p^`valuation` times a unit, of which so many base-p `digits` are known. With none, it is any multiple of that power.
#[derive(Clone, Copy, Debug)]
pub struct Adic {
    valuation: i128,
    unit: u64,
    digits: u32,
}

/// What an [`Adic`] is modulo a power of its prime.
pub enum Reduced {
    Residue(u64),
    NotInvertible,
    Unknown,
}

/// Arithmetic to a fixed number of digits. `None` is a result that these cannot tell.
pub struct Precision {
    prime: u64,
    /// p^0 to p^digits.
    powers: Vec<u64>,
    modulus: Modulus,
    totient: Modulus,
    factorials: Factorials,
    /// The last C(n, k) that took its factors one by one, since the next is often C(n, k + 1).
    running: Mutex<Option<(UBig, u64, Adic)>>,
}

impl Adic {
    const ONE: Self = Self { valuation: 0, unit: 1, digits: u32::MAX };

    fn multiple_of(valuation: i128) -> Self {
        Self { valuation: valuation.min(HUGE), unit: 0, digits: 0 }
    }

    fn checked(self) -> Option<Self> {
        if self.valuation > HUGE { Some(Self::multiple_of(HUGE)) } else { (self.valuation >= -HUGE).then_some(self) }
    }
}

impl Precision {
    /// p^`digits` must fit in a word.
    pub fn new(prime: u64, digits: u32) -> Self {
        let ring = PrimePower { prime, modulus: Modulus::new(prime.pow(digits)) };
        Self {
            prime,
            powers: (0..=digits).map(|exponent| prime.pow(exponent)).collect(),
            modulus: ring.modulus,
            totient: Modulus::new(ring.totient()),
            factorials: Factorials::new(ring),
            running: Mutex::default(),
        }
    }

    fn full(&self, valuation: i128, unit: u64) -> Adic {
        Adic { valuation, unit, digits: self.powers.len() as u32 - 1 }
    }

    /// Splits a word that is not 0 into the exponent of the prime, and the rest.
    fn split(&self, mut word: u64) -> (u32, u64) {
        let mut exponent = 0;
        while word >= self.prime && word.is_multiple_of(self.prime) {
            (word, exponent) = (word / self.prime, exponent + 1);
        }
        (exponent, word)
    }

    pub fn small(&self, small: i64) -> Adic {
        if small == 0 {
            return Adic::multiple_of(HUGE);
        }
        let (exponent, rest) = self.split(small.unsigned_abs());
        let magnitude = self.full(exponent.into(), self.modulus.reduce(rest));
        if small < 0 { self.negate(magnitude) } else { magnitude }
    }

    fn natural(&self, mut natural: UBig) -> Adic {
        if let Ok(small) = i64::try_from(&natural) {
            return self.small(small);
        }
        let exponent = natural.remove(&self.prime.into()).expect("it is not 0");
        self.full(exponent as i128, residue(natural.as_ibig(), self.modulus))
    }

    pub fn number(&self, number: Number) -> Option<Adic> {
        let (numerator, denominator) = match number {
            Number::Small(small) => return Some(self.small(small)),
            Number::Big(fraction) => fraction.into_parts(),
        };
        let negative = numerator < IBig::ZERO;
        let magnitude = self.divide(self.natural(numerator.unsigned_abs()), self.natural(denominator))?;
        Some(if negative { self.negate(magnitude) } else { magnitude })
    }

    pub fn negate(&self, a: Adic) -> Adic {
        Adic { unit: self.modulus.neg(a.unit), ..a }
    }

    pub fn add(&self, a: Adic, b: Adic) -> Adic {
        let (low, high) = if a.valuation <= b.valuation { (a, b) } else { (b, a) };
        let gap = high.valuation - low.valuation;
        let digits = i128::from(low.digits).min(gap + i128::from(high.digits)) as u32;
        let shifted = if gap < digits.into() { self.modulus.mul(high.unit, self.powers[gap as usize]) } else { 0 };
        let (sum, known) = (self.modulus.add(low.unit, shifted), self.powers[digits as usize]);
        match if sum < known { sum } else { sum % known } {
            0 => Adic::multiple_of(low.valuation + i128::from(digits)),
            sum => {
                let (lost, unit) = self.split(sum);
                Adic { valuation: low.valuation + i128::from(lost), unit, digits: digits - lost }
            }
        }
    }

    pub fn multiply(&self, a: Adic, b: Adic) -> Option<Adic> {
        let unit = self.modulus.mul(a.unit, b.unit);
        Adic { valuation: a.valuation + b.valuation, unit, digits: a.digits.min(b.digits) }.checked()
    }

    /// With no digits known, the divisor may be 0.
    pub fn divide(&self, a: Adic, b: Adic) -> Option<Adic> {
        let unit = self.modulus.inverse(b.unit).filter(|_| b.digits > 0)?;
        self.multiply(a, Adic { valuation: -b.valuation, unit, digits: b.digits })
    }

    pub fn power(&self, base: Adic, exponent: &IBig) -> Option<Adic> {
        let negative = *exponent < IBig::ZERO;
        if exponent.is_zero() {
            return Some(self.small(1));
        } else if negative && base.digits == 0 {
            return None;
        }
        let times = i128::try_from(exponent).unwrap_or(if negative { -2 * HUGE } else { 2 * HUGE });
        let unit = self.modulus.pow(base.unit, residue(exponent, self.totient));
        Adic { valuation: base.valuation.saturating_mul(times), unit, digits: base.digits }.checked()
    }

    /// When `lazy`, a multiple of p^digits is not worked out further at a high cost.
    pub fn factorial(&self, n: &UBig, lazy: bool) -> Option<Adic> {
        let Ok(n) = u64::try_from(n) else {
            return Some(Adic::multiple_of(i128::try_from(n / self.prime).unwrap_or(HUGE)));
        };
        let valuation = self.factorials.valuation(n);
        if lazy && valuation >= self.powers.len() as u64 - 1 && !self.factorials.is_cheap(n) {
            return Some(Adic::multiple_of(valuation.into()));
        }
        Some(self.full(valuation.into(), self.factorials.unit(n, false)?))
    }

    /// k is at most half of n.
    pub fn binomial(&self, n: &UBig, k: &UBig) -> Option<Adic> {
        let (k, table) = (u64::try_from(k).ok()?, &self.factorials);
        let by_factorials = u64::try_from(n).ok().filter(|&n| table.is_cheap(n) || k > 4096).and_then(|n| {
            let units = [table.unit(n, false)?, table.unit(k, true)?, table.unit(n - k, true)?];
            let valuation = table.valuation(n) - table.valuation(k) - table.valuation(n - k);
            Some(self.full(valuation.into(), self.modulus.product(units)))
        });
        by_factorials.or_else(|| self.divide(self.falling(n, k)?, self.factorial(&k.into(), false)?))
    }

    /// n (n - 1) .. with `count` factors.
    fn falling(&self, n: &UBig, count: u64) -> Option<Adic> {
        let last = self.running.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let last = last.filter(|(top, done, _)| top == n && done.abs_diff(count) < count);
        let (done, from) = last.map_or((0, self.small(1)), |(_, done, product)| (done, product));
        let mut steps = (count <= MAX_FACTORS).then_some(done.min(count)..done.max(count))?;
        let change = steps.try_fold(Adic::ONE, |product, step| self.multiply(product, self.natural(n - step)))?;
        let product = if done <= count { self.multiply(from, change) } else { self.divide(from, change) }?;
        *self.running.lock().unwrap_or_else(PoisonError::into_inner) = Some((n.clone(), count, product));
        Some(product)
    }

    /// Modulo p^`exponent`, which is at most the precision.
    pub fn reduce(&self, a: Adic, exponent: u32) -> Reduced {
        if a.valuation >= exponent.into() {
            Reduced::Residue(0)
        } else if a.valuation < 0 && a.digits > 0 {
            Reduced::NotInvertible
        } else if a.valuation + i128::from(a.digits) < exponent.into() {
            Reduced::Unknown
        } else {
            let (value, wanted) =
                (self.modulus.mul(a.unit, self.powers[a.valuation as usize]), self.powers[exponent as usize]);
            Reduced::Residue(if value < wanted { value } else { value % wanted })
        }
    }
}
