//! Arrays given as `{"random": {"shape": [..], "seed": S}}`.

use super::inline::{Token, tokens};
use super::json::{Object, scalar_text};
use super::number::{parse_integer, parse_size};
use crate::arith::{Modulus, Residues, SplitMix64, residue};
use crate::error::{Error, Result};
use dashu_int::IBig;

pub struct Random {
    pub shape: Vec<usize>,
    stream: SplitMix64,
    min: IBig,
    /// The number of possible values, unless it is 2^64 or more.
    span: Option<Modulus>,
}

impl Random {
    pub fn parse(json: &str, job_modulus: Option<Modulus>) -> Result<Self> {
        let fields = Object::parse(json)?;
        fields.check_names(["shape", "seed", "min", "max"].into_iter())?;
        let size = |json: &str| parse_size(&scalar_text(json)?);
        let mut pieces = tokens(fields.require("shape")?);
        let not_list = || Error::invalid("shape: expected a list of lengths");
        let axis = |token| match token {
            Token::Scalar(json) => Some(size(json).map(|len| len as usize).map_err(|error| error.at("shape"))),
            Token::Open => Some(Err(not_list())),
            Token::Close => None,
        };
        pieces.next().filter(|first| matches!(first, Token::Open)).ok_or_else(not_list)?;
        let shape = pieces.filter_map(axis).collect::<Result<_>>()?;
        let stream = SplitMix64(size(fields.require("seed")?).map_err(|error| error.at("seed"))?);
        let bound = |name| {
            let integer = |json| parse_integer(&scalar_text(json)?);
            fields.get(name).map(integer).transpose().map_err(|error| error.at(name))
        };
        let (min, span) = match (bound("min")?, bound("max")?) {
            (None, None) if job_modulus.is_some() => (IBig::ZERO, job_modulus),
            (Some(min), Some(max)) if min <= max => (min.clone(), u64::try_from(max - min + 1).ok().map(Modulus::new)),
            (Some(_), Some(_)) => return Err(Error::invalid("min is above max")),
            (None, None) => return Err(Error::invalid("without `mod`, give min and max")),
            _ => return Err(Error::invalid("give both min and max")),
        };
        Ok(Self { shape, stream, min, span })
    }

    /// The number of entries, or if there are none, of the empty lists.
    pub fn size(&self) -> f64 {
        self.shape.iter().map(|&len| len.max(1) as f64).product()
    }

    /// What an exact entry takes beyond its fixed size.
    pub fn heap_bytes(&self) -> usize {
        let bytes = size_of_val(self.min.as_sign_words().1);
        if bytes < 16 { 0 } else { bytes + 32 }
    }

    fn offset(&self, index: usize) -> u64 {
        self.span.map_or(self.stream.at(index), |span| span.reduce(self.stream.at(index)))
    }

    pub fn integers(&self) -> impl Iterator<Item = IBig> {
        (0..self.shape.iter().product()).map(|index| &self.min + self.offset(index))
    }

    pub fn residues(&self, modulus: Modulus) -> Residues {
        let (len, min, stream) = (self.shape.iter().product(), residue(&self.min, modulus), self.stream);
        if min == 0 && self.span == Some(modulus) {
            return Residues::from_fn(modulus, len, move |index| modulus.reduce(stream.at(index)));
        }
        Residues::from_fn(modulus, len, |index| modulus.add(min, modulus.reduce(self.offset(index))))
    }
}
