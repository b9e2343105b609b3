//! Gathers an array's numbers in the form that its operation wants, so that no other copy is ever held.

use super::number::{parse_fraction, parse_integer, parse_short};
use super::random::Random;
use crate::arith::{Modulus, Residues, residue};
use crate::error::{Error, Result, excerpt};
use crate::ops::Entries;
use dashu_int::IBig;
use dashu_ratio::RBig;

pub trait Collector {
    type Output;

    fn push(&mut self, token: &[u8]) -> Result<()>;
    fn finish(self) -> Self::Output;
    /// In place of pushing and finishing.
    fn generate(self, random: &Random) -> Self::Output;
}

fn text(token: &[u8]) -> Result<&str> {
    str::from_utf8(token)
        .map_err(|_| Error::invalid(format!("`{}` is not UTF-8 text", excerpt(&String::from_utf8_lossy(token)))))
}

#[inline]
fn short_integer(token: &[u8]) -> Option<IBig> {
    parse_short(token).map(|(negative, magnitude)| if negative { -IBig::from(magnitude) } else { magnitude.into() })
}

impl Collector for Vec<IBig> {
    type Output = Self;

    #[inline]
    fn push(&mut self, token: &[u8]) -> Result<()> {
        Vec::push(self, short_integer(token).map_or_else(|| parse_integer(text(token)?), Ok)?);
        Ok(())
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
    fn push(&mut self, token: &[u8]) -> Result<()> {
        Vec::push(
            self,
            short_integer(token).map_or_else(|| parse_fraction(text(token)?), |integer| Ok(integer.into()))?,
        );
        Ok(())
    }

    fn finish(self) -> Self {
        self
    }

    fn generate(self, random: &Random) -> Self {
        random.integers().map(RBig::from).collect()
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
        match modulus {
            Some(modulus) if modulus.is_narrow() => Self::Narrow(modulus, Vec::new()),
            Some(modulus) => Self::Wide(modulus, Vec::new()),
            None => Self::Exact(Vec::new()),
        }
    }
}

impl Collector for InRing {
    type Output = Entries;

    #[inline]
    fn push(&mut self, token: &[u8]) -> Result<()> {
        let reduced = |modulus: Modulus| match parse_short(token) {
            Some((false, magnitude)) => Ok(modulus.reduce(magnitude)),
            Some((true, magnitude)) => Ok(modulus.neg(modulus.reduce(magnitude))),
            None => text(token).and_then(parse_integer).map(|integer| residue(&integer, modulus)),
        };
        match self {
            Self::Narrow(modulus, words) => words.push(reduced(*modulus)? as u32),
            Self::Wide(modulus, words) => words.push(reduced(*modulus)?),
            Self::Exact(integers) => Collector::push(integers, token)?,
        }
        Ok(())
    }

    fn finish(self) -> Entries {
        match self {
            Self::Narrow(modulus, words) => Entries::Reduced(modulus, Residues::Narrow(words.into())),
            Self::Wide(modulus, words) => Entries::Reduced(modulus, Residues::Wide(words.into())),
            Self::Exact(integers) => Entries::Exact(integers),
        }
    }

    fn generate(self, random: &Random) -> Entries {
        match self {
            Self::Narrow(modulus, _) | Self::Wide(modulus, _) => Entries::Reduced(modulus, random.residues(modulus)),
            Self::Exact(_) => Entries::Exact(random.integers().collect()),
        }
    }
}
