//! Gathers an array's numbers in the form that its operation wants, so that no other copy is ever held.

use super::number::{check_saved_digits, leading_word, parse_fraction, parse_integer, parse_short};
use super::text::utf8;
use crate::arith::{Modulus, Residues, prefer_huge_pages, residue};
use crate::error::Result;
use crate::expr::Number;
use crate::ops::Storage;
use dashu_int::IBig;
use dashu_ratio::RBig;

pub trait Collector {
    fn push_word(&mut self, negative: bool, magnitude: u64);
    fn push_number(&mut self, number: Number) -> Result<()>;
    /// Takes back the first numbers, which turned out not to be data.
    fn discard(&mut self, count: usize);
    /// Makes room for so many more numbers.
    fn reserve(&mut self, count: usize);
    fn finish(self) -> Storage;

    /// What it reduces its numbers by.
    fn modulus(&self) -> Option<Modulus> {
        None
    }

    fn parse(text: &str) -> Result<Number> {
        parse_integer(text).map(Number::from)
    }

    /// May refuse a token that is too long to be parsed within the memory.
    fn admit_token(&self, _token: &[u8]) -> Result<()> {
        Ok(())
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
        self.admit_token(token)?;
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

impl Collector for Vec<RBig> {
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

    fn reserve(&mut self, count: usize) {
        self.reserve_exact(count);
    }

    fn finish(self) -> Storage {
        Storage::Fractions(self)
    }

    fn parse(text: &str) -> Result<Number> {
        parse_fraction(text).map(Number::from)
    }
}

/// Collects integers as narrowly as it can: reduced if there is a modulus, and else in words until one does not fit.
pub enum Integers {
    Narrow(Modulus, Vec<u32>),
    Wide(Modulus, Vec<u64>),
    Signed(Vec<i64>),
    Long(Vec<IBig>),
}

/// Evaluates an expression on the vector of an [`Integers`], whatever its type.
macro_rules! with_vector {
    ($integers:expr, $vector:ident => $body:expr) => {
        match $integers {
            Integers::Narrow(_, $vector) => $body,
            Integers::Wide(_, $vector) => $body,
            Integers::Signed($vector) => $body,
            Integers::Long($vector) => $body,
        }
    };
}

impl Integers {
    pub fn new(modulus: Option<Modulus>) -> Self {
        /// Small arrays are then allocated once.
        const ROOM: usize = 16;
        match modulus {
            Some(modulus) if modulus.is_narrow() => Self::Narrow(modulus, Vec::with_capacity(ROOM)),
            Some(modulus) => Self::Wide(modulus, Vec::with_capacity(ROOM)),
            None => Self::Signed(Vec::new()),
        }
    }

    #[inline(never)]
    fn push_integer(&mut self, integer: IBig) {
        match self {
            Self::Narrow(modulus, words) => words.push(residue(&integer, *modulus) as u32),
            Self::Wide(modulus, words) => words.push(residue(&integer, *modulus)),
            Self::Long(integers) => integers.push(integer),
            Self::Signed(words) => match i64::try_from(&integer) {
                Ok(word) => words.push(word),
                Err(_) => *self = Self::Long(words.iter().copied().map(IBig::from).chain([integer]).collect()),
            },
        }
    }
}

impl Collector for Integers {
    #[inline(always)]
    fn push_word(&mut self, negative: bool, magnitude: u64) {
        let reduced = |modulus: &Modulus| {
            let residue = if magnitude < modulus.get() { magnitude } else { modulus.reduce(magnitude) };
            if negative { modulus.neg(residue) } else { residue }
        };
        match self {
            Self::Narrow(modulus, words) => words.push(reduced(modulus) as u32),
            Self::Wide(modulus, words) => words.push(reduced(modulus)),
            Self::Signed(words) if let Ok(word) = i64::try_from(magnitude) => {
                words.push(if negative { -word } else { word })
            }
            Self::Signed(_) | Self::Long(_) => self.push_integer(signed(negative, magnitude)),
        }
    }

    fn push_number(&mut self, number: Number) -> Result<()> {
        self.push_integer(number.into_integer()?);
        Ok(())
    }

    fn discard(&mut self, count: usize) {
        with_vector!(self, vector => drop(vector.drain(..count)));
    }

    fn reserve(&mut self, count: usize) {
        with_vector!(self, vector => {
            vector.reserve_exact(count);
            prefer_huge_pages(vector.spare_capacity_mut());
        });
    }

    fn finish(self) -> Storage {
        match self {
            Self::Narrow(modulus, words) => Storage::Residues(modulus, Residues::Narrow(words.into())),
            Self::Wide(modulus, words) => Storage::Residues(modulus, Residues::Wide(words.into())),
            Self::Signed(words) => Storage::Signed(words),
            Self::Long(integers) => Storage::Integers(integers),
        }
    }

    fn modulus(&self) -> Option<Modulus> {
        if let Self::Narrow(modulus, _) | Self::Wide(modulus, _) = self { Some(*modulus) } else { None }
    }
}
