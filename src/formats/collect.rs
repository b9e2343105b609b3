//! Gathers an array's numbers in the form that its operation wants, so that no other copy is ever held.

use super::number::{parse_integer, parse_short};
use crate::arith::{Modulus, Residues, residue};
use crate::error::{Error, Result, excerpt};
use crate::ops::Entries;
use dashu_int::IBig;

pub enum Collector {
    Narrow(Modulus, Vec<u32>),
    Wide(Modulus, Vec<u64>),
    Exact(Vec<IBig>),
}

impl Collector {
    pub fn new(modulus: Option<Modulus>) -> Self {
        match modulus {
            Some(modulus) if modulus.is_narrow() => Self::Narrow(modulus, Vec::new()),
            Some(modulus) => Self::Wide(modulus, Vec::new()),
            None => Self::Exact(Vec::new()),
        }
    }

    #[inline]
    pub fn push(&mut self, token: &[u8]) -> Result<()> {
        let long = || match str::from_utf8(token) {
            Ok(text) => parse_integer(text),
            Err(_) => Err(Error::invalid(format!("`{}` is not UTF-8 text", excerpt(&String::from_utf8_lossy(token))))),
        };
        let reduced = |modulus: Modulus| match parse_short(token) {
            Some((false, magnitude)) => Ok(modulus.reduce(magnitude)),
            Some((true, magnitude)) => Ok(modulus.neg(modulus.reduce(magnitude))),
            None => long().map(|integer| residue(&integer, modulus)),
        };
        match self {
            Self::Narrow(modulus, words) => words.push(reduced(*modulus)? as u32),
            Self::Wide(modulus, words) => words.push(reduced(*modulus)?),
            Self::Exact(integers) => integers.push(match parse_short(token) {
                Some((negative, magnitude)) => {
                    if negative {
                        -IBig::from(magnitude)
                    } else {
                        magnitude.into()
                    }
                }
                None => long()?,
            }),
        }
        Ok(())
    }

    pub fn finish(self) -> Entries {
        match self {
            Self::Narrow(modulus, words) => Entries::Reduced(modulus, Residues::Narrow(words.into())),
            Self::Wide(modulus, words) => Entries::Reduced(modulus, Residues::Wide(words.into())),
            Self::Exact(integers) => Entries::Exact(integers),
        }
    }
}
