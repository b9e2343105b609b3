//! Reads one field of a job by its kind.

use super::job::file_of;
use crate::arith::Modulus;
use crate::error::{Error, Result, excerpt};
use crate::formats::{
    ArraySource, Graph6, InRing, Origin, Setting, Target, Token, holds_words, parse_fraction, parse_integer,
    parse_size, read_graph6, read_moves, read_words, scalar_text, string, tokens,
};
use crate::memory::MemoryLimit;
use crate::ops::{Arg, EdgeOrigin, Edges, Field, Kind};
use dashu_int::IBig;
use dashu_ratio::RBig;
use std::borrow::Cow;
use std::path::PathBuf;

pub enum Input<'a> {
    Ready(Arg),
    Array(ArraySource<'a>),
    /// A file of strings or of moves.
    Words(PathBuf),
}

pub enum Loaded {
    Arg(Arg),
    /// Several, each of which gets an answer.
    Graphs(Vec<Graph6>),
}

impl<'a> Input<'a> {
    pub fn parse(field: &Field, json: Cow<'a, str>, setting: Setting) -> Result<Self> {
        let starts_with_string =
            || matches!(tokens(&json).nth(1), Some(Token::Scalar(first)) if first.starts_with('"'));
        if matches!(field.kind, Kind::Texts | Kind::Moves)
            && let Some(file) = file_of(&json, setting.folder)
        {
            return Ok(Self::Words(file));
        }
        Ok(Self::Ready(match field.kind {
            Kind::Modulus => Arg::Modulus(setting.modulus.expect("this field gave it")),
            Kind::Size | Kind::Natural => Arg::Natural(parse_size(&scalar_text(&json)?)?),
            Kind::CountOrFractions if !json.starts_with(['[', '{']) => Arg::Natural(parse_size(&scalar_text(&json)?)?),
            Kind::Integer => Arg::Integer(parse_integer(&scalar_text(&json)?)?),
            Kind::Fraction => Arg::Fraction(parse_fraction(&scalar_text(&json)?)?),
            Kind::IntegerOr(word) => Arg::IntegerOrWord(match scalar_text(&json)? {
                text if text == word => None,
                text => Some(
                    parse_integer(&text)
                        .map_err(|error| error.at(format_args!("expected an integer or \"{word}\"")))?,
                ),
            }),
            Kind::Text | Kind::Game => Arg::Text(string(&json)?.into()),
            Kind::Formula => return Err(Error::invalid("a formula cannot come from the input")),
            Kind::Texts | Kind::Moves => words(field.kind, &json)?,
            Kind::TextsOrRows if json.starts_with('[') && starts_with_string() => words(field.kind, &json)?,
            Kind::Choice(choices) => {
                let given = string(&json)?;
                let choice = choices.iter().find(|&&choice| choice == given);
                Arg::Choice(choice.ok_or_else(|| Error::unknown("value", &given, choices.iter().copied()))?)
            }
            _ => return Self::array(field, Origin::parse(json, setting)?, setting.modulus),
        }))
    }

    pub fn array(field: &Field, origin: Origin<'a>, modulus: Option<Modulus>) -> Result<Self> {
        let (min_rank, max_rank, entry_bytes) = match field.kind {
            Kind::Entries { min_rank, max_rank } => {
                (min_rank, max_rank, modulus.map_or(size_of::<IBig>(), Modulus::word_bytes))
            }
            Kind::Naturals => (1, 1, size_of::<IBig>()),
            Kind::Rows | Kind::Edges | Kind::TextsOrRows => (2, 2, size_of::<IBig>()),
            Kind::Fractions { rank } => (rank, rank, size_of::<RBig>()),
            Kind::CountOrFractions => (1, 1, size_of::<RBig>()),
            Kind::FractionRows | Kind::Moves => (2, 2, size_of::<RBig>()),
            _ => return Err(Error::invalid("expected strings, and a formula gives numbers")),
        };
        let target = Target { min_rank, max_rank, entry_bytes, form: field.form, is_edges: field.kind == Kind::Edges };
        Ok(Self::Array(ArraySource { origin, target }))
    }

    pub fn weight(&self, kind: Kind) -> f64 {
        match self {
            Self::Array(source) => source.weight(),
            Self::Words(file) => file.metadata().map_or(0, |file| 8 * file.len()) as f64,
            Self::Ready(Arg::Natural(size)) if kind == Kind::Size => 64.0 * *size as f64,
            Self::Ready(_) => 0.0,
        }
    }

    /// `has_alphabet` tells a file of patterns such as 0110 from a file of numbers.
    pub fn load(self, kind: Kind, modulus: Option<Modulus>, has_alphabet: bool, memory: MemoryLimit) -> Result<Loaded> {
        let source = match self {
            Self::Ready(arg) => return Ok(Loaded::Arg(arg)),
            Self::Words(file) => return words(kind, &read_words(&file, memory)?).map(Loaded::Arg),
            Self::Array(source) => source,
        };
        let file = if let Origin::File(file) = &source.origin { Some(file) } else { None };
        Ok(Loaded::Arg(match (kind, file) {
            (Kind::TextsOrRows, Some(file)) if holds_words(file, has_alphabet, memory)? => {
                words(kind, &read_words(file, memory)?)?
            }
            (Kind::Edges, _) => match file.map(|file| read_graph6(file, memory)).transpose()? {
                Some(Some(mut graphs)) if graphs.len() == 1 => Arg::Edges(graphs.remove(0).edges()),
                Some(Some(graphs)) => return Ok(Loaded::Graphs(graphs)),
                _ => {
                    let is_text =
                        file.is_some_and(|file| !file.extension().is_some_and(|it| it == "npy" || it == "json"));
                    Arg::Edges(Edges {
                        origin: if is_text { EdgeOrigin::TextFile } else { EdgeOrigin::List },
                        rows: source.load_rows(memory)?,
                    })
                }
            },
            (Kind::Naturals, _) => Arg::Naturals(naturals(&source.load(Vec::<IBig>::new(), memory)?.entries)?),
            (Kind::Rows | Kind::TextsOrRows, _) => Arg::Rows(source.load_rows(memory)?),
            (Kind::Moves, _) => {
                let rows = source.load_rows::<IBig>(memory)?;
                let options = rows.iter().map(naturals).collect::<Result<Vec<_>>>()?;
                words(kind, &serde_json::json!(options).to_string())?
            }
            (Kind::FractionRows, _) => Arg::FractionRows(source.load_rows(memory)?),
            (Kind::Fractions { .. } | Kind::CountOrFractions, _) => {
                Arg::Fractions(source.load(Vec::<RBig>::new(), memory)?)
            }
            _ => Arg::Array(source.load(InRing::new(modulus), memory)?),
        }))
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

/// Moves, a list of strings, or one string alone.
fn words(kind: Kind, json: &str) -> Result<Arg> {
    if kind == Kind::Moves {
        return Ok(Arg::Moves(read_moves(json)?.into()));
    } else if !json.starts_with('[') {
        return Ok(Arg::Texts(vec![string(json)?.into()]));
    }
    let item = |token| match token {
        Token::Scalar(json) => Some(string(json).map(String::from)),
        Token::Open => Some(Err(Error::invalid("expected a string, found a list"))),
        Token::Close => None,
    };
    tokens(json).skip(1).filter_map(item).collect::<Result<_>>().map(Arg::Texts)
}
