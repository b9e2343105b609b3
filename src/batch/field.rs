//! Reads one field of a job by its kind.

use crate::arith::Modulus;
use crate::error::{Error, Result, excerpt};
use crate::formats::{
    ArraySource, InRing, Target, Token, parse_fraction, parse_integer, parse_size, read_moves, scalar_text, string,
    tokens,
};
use crate::ops::{Arg, Kind, MemoryLimit};
use dashu_int::IBig;
use dashu_ratio::RBig;
use std::path::Path;

pub enum Input<'a> {
    Ready(Arg),
    /// With the kind that it turned out to be, and the job's modulus.
    Array(ArraySource<'a>, Kind, Option<Modulus>),
}

impl<'a> Input<'a> {
    pub fn parse(kind: Kind, json: &'a str, modulus: Option<Modulus>, folder: &Path) -> Result<Self> {
        let array = |min_rank, max_rank, entry_bytes| {
            let source = ArraySource::parse(json, Target { min_rank, max_rank, entry_bytes }, modulus, folder)?;
            Ok(Self::Array(source, kind, modulus))
        };
        let as_kind = |kind| Self::parse(kind, json, modulus, folder);
        let starts_with_string = || matches!(tokens(json).nth(1), Some(Token::Scalar(first)) if first.starts_with('"'));
        Ok(Self::Ready(match kind {
            Kind::Entries { min_rank, max_rank } => {
                return array(min_rank, max_rank, modulus.map_or(size_of::<IBig>(), Modulus::word_bytes));
            }
            Kind::Naturals => return array(1, 1, size_of::<IBig>()),
            Kind::Rows => return array(2, 2, size_of::<IBig>()),
            Kind::Fractions { rank } => return array(rank, rank, size_of::<RBig>()),
            Kind::FractionRows => return array(2, 2, size_of::<RBig>()),
            Kind::CountOrFractions if json.starts_with(['[', '{']) => return as_kind(Kind::Fractions { rank: 1 }),
            Kind::TextsOrRows if json.starts_with('[') && starts_with_string() => return as_kind(Kind::Texts),
            Kind::TextsOrRows => return as_kind(Kind::Rows),
            Kind::Modulus => Arg::Modulus(modulus.expect("this field gave it")),
            Kind::Size | Kind::Natural | Kind::CountOrFractions => Arg::Natural(parse_size(&scalar_text(json)?)?),
            Kind::Integer => Arg::Integer(parse_integer(&scalar_text(json)?)?),
            Kind::Fraction => Arg::Fraction(parse_fraction(&scalar_text(json)?)?),
            Kind::IntegerOr(word) => Arg::IntegerOrWord(match scalar_text(json)? {
                text if text == word => None,
                text => Some(
                    parse_integer(&text)
                        .map_err(|error| error.at(format_args!("expected an integer or \"{word}\"")))?,
                ),
            }),
            Kind::Text => Arg::Text(string(json)?.into()),
            Kind::Texts => Arg::Texts(strings(json)?),
            Kind::Moves => Arg::Moves(read_moves(json)?),
            Kind::Choice(choices) => {
                let given = string(json)?;
                let choice = choices.iter().find(|&&choice| choice == given);
                Arg::Choice(choice.ok_or_else(|| Error::unknown("value", &given, choices.iter().copied()))?)
            }
        }))
    }

    pub fn weight(&self, kind: Kind) -> f64 {
        match self {
            Self::Array(source, ..) => source.weight(),
            Self::Ready(Arg::Natural(size)) if kind == Kind::Size => 64.0 * *size as f64,
            Self::Ready(_) => 0.0,
        }
    }

    pub fn load(self, memory: MemoryLimit) -> Result<Arg> {
        match self {
            Self::Ready(arg) => Ok(arg),
            Self::Array(source, Kind::Naturals, _) => {
                naturals(&source.load(Vec::<IBig>::new(), memory)?.entries).map(Arg::Naturals)
            }
            Self::Array(source, Kind::Rows, _) => source.load_rows(memory).map(Arg::Rows),
            Self::Array(source, Kind::FractionRows, _) => source.load_rows(memory).map(Arg::FractionRows),
            Self::Array(source, Kind::Fractions { .. }, _) => {
                source.load(Vec::<RBig>::new(), memory).map(Arg::Fractions)
            }
            Self::Array(source, _, modulus) => source.load(InRing::new(modulus), memory).map(Arg::Array),
        }
    }
}

fn naturals(integers: &[IBig]) -> Result<Vec<u64>> {
    let natural = |(index, integer): (usize, &IBig)| {
        let outside =
            |_| Error::invalid(format!("at [{index}]: {} is not from 0 to 2^64-1", excerpt(&integer.to_string())));
        u64::try_from(integer).map_err(outside)
    };
    integers.iter().enumerate().map(natural).collect()
}

/// A list of strings, or one alone.
fn strings(json: &str) -> Result<Vec<String>> {
    if !json.starts_with('[') {
        return Ok(vec![string(json)?.into()]);
    }
    let item = |token| match token {
        Token::Scalar(json) => Some(string(json).map(String::from)),
        Token::Open => Some(Err(Error::invalid("expected a string, found a list"))),
        Token::Close => None,
    };
    tokens(json).skip(1).filter_map(item).collect()
}
