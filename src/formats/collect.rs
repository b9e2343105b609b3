//! Gathers an array's numbers in the form that its operation wants, so that no other copy is ever held.

use super::number::{check_saved_digits, leading_word, parse_fraction, parse_integer, parse_short};
use super::random::Random;
use super::text::utf8;
use crate::arith::{Modulus, Residues, residue};
use crate::error::Result;
use crate::expr::Number;
use crate::ops::Entries;
use dashu_int::IBig;
use dashu_ratio::RBig;

pub trait Collector {
    type Output;

    fn push_word(&mut self, negative: bool, magnitude: u64);
    fn push_number(&mut self, number: Number) -> Result<()>;
    /// Takes back the first numbers, which turned out not to be data.
    fn discard(&mut self, count: usize);
    fn finish(self) -> Self::Output;
    /// In place of pushing and finishing.
    fn generate(self, random: &Random) -> Self::Output;

    /// What it reduces its numbers by.
    fn modulus(&self) -> Option<Modulus> {
        None
    }

    fn parse(text: &str) -> Result<Number> {
        parse_integer(text).map(Number::from)
    }

    #[inline]
    fn push(&mut self, token: &[u8]) -> Result<()> {
        let Some((negative, magnitude)) = parse_short(token) else {
            return self.push_number(Self::parse(utf8(token)?)?);
        };
        self.push_word(negative, magnitude);
        Ok(())
    }

    /// For a token that a program may have written from a float.
    fn push_saved(&mut self, token: &[u8]) -> Result<()> {
        check_saved_digits(token)?;
        self.push(token)
    }

    /// The inner loop of reading: takes a short integer from the start of `text`, if a byte that `ends` it follows.
    #[inline(always)]
    fn push_leading(&mut self, text: &[u8], ends: impl Fn(u8) -> bool) -> Option<usize> {
        let sign = usize::from(text.first() == Some(&b'-'));
        let (magnitude, len) = leading_word(&text[sign..]).filter(|&(_, len)| ends(text[sign + len]))?;
        self.push_word(sign == 1, magnitude);
        Some(sign + len)
    }
}

#[inline]
fn signed(negative: bool, magnitude: u64) -> IBig {
    if negative { -IBig::from(magnitude) } else { magnitude.into() }
}

impl Collector for Vec<IBig> {
    type Output = Self;

    #[inline]
    fn push_word(&mut self, negative: bool, magnitude: u64) {
        Vec::push(self, signed(negative, magnitude));
    }

    fn push_number(&mut self, number: Number) -> Result<()> {
        number.into_integer().map(|integer| Vec::push(self, integer))
    }

    fn discard(&mut self, count: usize) {
        self.drain(..count);
    }

    fn finish(self) -> Self {
        self
    }

    fn generate(self, random: &Random) -> Self {
        random.integers().collect()
    }
}

impl Collector for Vec<RBig> {
    type Output = Self;

    #[inline]
    fn push_word(&mut self, negative: bool, magnitude: u64) {
        Vec::push(self, signed(negative, magnitude).into());
    }

    fn push_number(&mut self, number: Number) -> Result<()> {
        Vec::push(self, number.into_fraction());
        Ok(())
    }

    fn discard(&mut self, count: usize) {
        self.drain(..count);
    }

    fn finish(self) -> Self {
        self
    }

    fn generate(self, random: &Random) -> Self {
        random.integers().map(RBig::from).collect()
    }

    fn parse(text: &str) -> Result<Number> {
        parse_fraction(text).map(Number::from)
    }
}

/// Collects integers in the ring of a job.
pub enum InRing {
    Narrow(Modulus, Vec<u32>),
    Wide(Modulus, Vec<u64>),
    Exact(Vec<IBig>),
}

impl InRing {
    pub fn new(modulus: Option<Modulus>) -> Self {
        /// Small arrays are then allocated once.
        const ROOM: usize = 16;
        match modulus {
            Some(modulus) if modulus.is_narrow() => Self::Narrow(modulus, Vec::with_capacity(ROOM)),
            Some(modulus) => Self::Wide(modulus, Vec::with_capacity(ROOM)),
            None => Self::Exact(Vec::new()),
        }
    }
}

impl Collector for InRing {
    type Output = Entries;

    #[inline(always)]
    fn push_word(&mut self, negative: bool, magnitude: u64) {
        let reduced = |modulus: &Modulus| {
            let residue = if magnitude < modulus.get() { magnitude } else { modulus.reduce(magnitude) };
            if negative { modulus.neg(residue) } else { residue }
        };
        match self {
            Self::Narrow(modulus, words) => words.push(reduced(modulus) as u32),
            Self::Wide(modulus, words) => words.push(reduced(modulus)),
            Self::Exact(integers) => integers.push_word(negative, magnitude),
        }
    }

    fn push_number(&mut self, number: Number) -> Result<()> {
        match self {
            Self::Exact(integers) => integers.push_number(number),
            Self::Narrow(modulus, _) | Self::Wide(modulus, _) => {
                let reduced = residue(&number.into_integer()?, *modulus);
                self.push_word(false, reduced);
                Ok(())
            }
        }
    }

    fn discard(&mut self, count: usize) {
        match self {
            Self::Narrow(_, words) => drop(words.drain(..count)),
            Self::Wide(_, words) => drop(words.drain(..count)),
            Self::Exact(integers) => integers.discard(count),
        }
    }

    fn finish(self) -> Entries {
        match self {
            Self::Narrow(modulus, words) => Entries::Reduced(modulus, Residues::Narrow(words.into())),
            Self::Wide(modulus, words) => Entries::Reduced(modulus, Residues::Wide(words.into())),
            Self::Exact(integers) => Entries::Exact(integers),
        }
    }

    fn generate(self, random: &Random) -> Entries {
        match self.modulus() {
            Some(modulus) => Entries::Reduced(modulus, random.residues(modulus)),
            None => Entries::Exact(random.integers().collect()),
        }
    }

    fn modulus(&self) -> Option<Modulus> {
        if let Self::Narrow(modulus, _) | Self::Wide(modulus, _) = self { Some(*modulus) } else { None }
    }
}
