//! Reads one field of a job by its kind.

use crate::arith::Modulus;
use crate::error::{Error, Result, excerpt};
use crate::formats::{ArraySource, Target, Token, parse_integer, parse_size, read_moves, scalar_text, string, tokens};
use crate::ops::{Arg, Array, Entries, Kind, MemoryLimit};
use std::path::Path;

pub enum Input<'a> {
    Ready(Arg),
    Array(ArraySource<'a>),
}

impl<'a> Input<'a> {
    pub fn parse(kind: Kind, json: &'a str, job_modulus: Option<Modulus>, folder: &Path) -> Result<Self> {
        let array = |min_rank, max_rank, modulus| {
            ArraySource::parse(json, Target { min_rank, max_rank, modulus }, job_modulus, folder).map(Self::Array)
        };
        Ok(Self::Ready(match kind {
            Kind::Entries { min_rank, max_rank } => return array(min_rank, max_rank, job_modulus),
            Kind::Naturals => return array(1, 1, None),
            Kind::Modulus => Arg::Modulus(job_modulus.expect("this field gave it")),
            Kind::Rows => return array(2, 2, None),
            Kind::IntegerOr(word) => Arg::IntegerOrWord(match scalar_text(json)? {
                text if text == word => None,
                text => Some(
                    parse_integer(&text)
                        .map_err(|error| error.at(format_args!("expected an integer or \"{word}\"")))?,
                ),
            }),
            Kind::Size | Kind::Natural => Arg::Natural(parse_size(&scalar_text(json)?)?),
            Kind::Integer => Arg::Integer(parse_integer(&scalar_text(json)?)?),
            Kind::Text => Arg::Text(string(json)?.into()),
            Kind::Moves => Arg::Moves(read_moves(json)?),
            Kind::Texts => Arg::Texts(strings(json)?),
            Kind::Choice(choices) => {
                let given = string(json)?;
                let choice = choices.iter().find(|&&choice| choice == given);
                Arg::Choice(choice.ok_or_else(|| Error::unknown("value", &given, choices.iter().copied()))?)
            }
        }))
    }

    pub fn weight(&self, kind: Kind) -> f64 {
        match self {
            Self::Array(source) => source.weight(),
            Self::Ready(Arg::Natural(size)) if kind == Kind::Size => 64.0 * *size as f64,
            Self::Ready(_) => 0.0,
        }
    }

    pub fn load(self, kind: Kind, memory: MemoryLimit) -> Result<Arg> {
        match self {
            Self::Ready(arg) => Ok(arg),
            Self::Array(source) if kind == Kind::Naturals => naturals(source.load(memory)?).map(Arg::Naturals),
            Self::Array(source) if kind == Kind::Rows => source.load_rows(memory).map(Arg::Rows),
            Self::Array(source) => source.load(memory).map(Arg::Array),
        }
    }
}

fn naturals(array: Array) -> Result<Vec<u64>> {
    let Entries::Exact(integers) = array.entries else { unreachable!("naturals are not reduced") };
    let natural = |(index, integer): (usize, &dashu_int::IBig)| {
        let outside =
            |_| Error::invalid(format!("at [{index}]: {} is not from 0 to 2^64-1", excerpt(&integer.to_string())));
        u64::try_from(integer).map_err(outside)
    };
    integers.iter().enumerate().map(natural).collect()
}

/// A list of strings, or one alone.
fn strings(json: &str) -> Result<Vec<String>> {
    let item = |token| match token {
        Token::Scalar(json) => Some(string(json).map(String::from)),
        Token::Open => Some(Err(Error::invalid("expected a string, found a list"))),
        Token::Close => None,
    };
    tokens(json).skip(usize::from(json.starts_with('['))).filter_map(item).collect()
}
