//! The one definition of an operation, from which its job fields, flags and help all come.

use super::{Args, Context, Value};
use crate::error::Result;
use std::pin::Pin;

/// An operation under way. It is polled without a runtime, and waits only for kernels.
pub type Running = Pin<Box<dyn Future<Output = Result<Value>> + Send>>;

pub struct Operation {
    pub name: &'static str,
    pub summary: &'static str,
    /// Flags that make a complete command.
    pub example: &'static str,
    pub fields: &'static [Field],
    pub start: fn(Context, Args) -> Running,
}

pub struct Field {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
    pub help: &'static str,
    pub form: Form,
    /// It has no effect unless this other field is one of these words.
    pub needs: Option<(&'static str, &'static [&'static str])>,
}

/// How the rows of an array must relate, which tells a file's size line or header from its data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Rectangular,
    Square,
    Ragged,
}

/// The type of a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Modulus,
    /// A natural number that the job's memory grows with.
    Size,
    Natural,
    /// An integer of any size.
    Integer,
    /// An integer, or this word.
    IntegerOr(&'static str),
    Choice(&'static [&'static str]),
    /// A string that the operation parses.
    Text,
    Texts,
    /// A game's name, or a list of rules.
    Game,
    Formula,
    /// A rectangular array with a number of axes in this range, reduced by `mod` if there is one.
    Entries {
        min_rank: usize,
        max_rank: usize,
    },
    /// A list of natural numbers.
    Naturals,
    /// Rows of integers, which may differ in length. They are never reduced.
    Rows,
    /// Rows that are the edges of a graph.
    Edges,
    /// The options of each state of a game.
    Moves,
    /// An exact number, as in 0.25 or "1/6".
    Fraction,
    Fractions {
        rank: usize,
    },
    FractionRows,
    CountOrFractions,
    TextsOrRows,
}

impl Field {
    pub const MODULUS: Self = Self::optional(
        "mod",
        Kind::Modulus,
        "The modulus, from 1 to 2^64-1, as in 998244353, 1e9+7 or 2^61-1; without it the answer is exact",
    );

    pub const fn required(name: &'static str, kind: Kind, help: &'static str) -> Self {
        Self { name, kind, required: true, help, form: Form::Rectangular, needs: None }
    }

    pub const fn optional(name: &'static str, kind: Kind, help: &'static str) -> Self {
        Self { required: false, ..Self::required(name, kind, help) }
    }

    pub const fn in_form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    pub const fn only_with(self, field: &'static str, words: &'static [&'static str]) -> Self {
        Self { needs: Some((field, words)), ..self }
    }
}

impl Kind {
    pub const SEQUENCE: Self = Self::Entries { min_rank: 1, max_rank: 1 };

    /// Whether a flag gives this as JSON or `@FILE`, and not as a bare word.
    pub fn is_array(self) -> bool {
        !matches!(
            self,
            Self::Modulus
                | Self::Size
                | Self::Natural
                | Self::Integer
                | Self::IntegerOr(_)
                | Self::Fraction
                | Self::Choice(_)
                | Self::Text
                | Self::Game
                | Self::Formula
        )
    }
}
