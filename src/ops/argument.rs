//! Field values on their way from a front end, which knows operations only by their definitions, into the structs.

use super::array::{Array, Storage};
use super::given::{Edges, Expression, HeapGame, Moves, Texts, Values};
use crate::arith::{Modulus, have_residues};
use dashu_int::IBig;
use dashu_ratio::RBig;

/// The value of one field. Its clones share what is large.
#[derive(Clone, Debug)]
pub enum Argument {
    Flag(bool),
    Natural(u64),
    Integer(IBig),
    Fraction(RBig),
    /// One of the words that the field's kind lists.
    Word(&'static str),
    Text(String),
    Texts(Texts),
    Array(Array),
    Values(Values),
    Edges(Edges),
    Moves(Moves),
    Expression(Expression),
    Game(HeapGame),
}

impl Argument {
    /// Its memory, if it can be large.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Array(array) => array.bytes(),
            Self::Values(values) => values.bytes(),
            Self::Edges(edges) => edges.bytes(),
            Self::Moves(moves) => moves.bytes(),
            Self::Texts(texts) => texts.bytes(),
            _ => 0,
        }
    }

    /// Whether the denominators of an array or a fraction all have inverses.
    pub fn has_residues(&self, modulus: Modulus) -> bool {
        match self {
            Self::Array(array) => array.storage.has_residues(modulus),
            Self::Fraction(fraction) => have_residues([fraction], modulus),
            _ => true,
        }
    }

    pub fn is_reduced(&self) -> bool {
        matches!(self, Self::Array(array) if matches!(array.storage.listed(), Storage::Residues(..)))
    }
}

/// The type of a field in an operation's public struct.
pub trait FromArgument: Sized {
    /// `None` if the argument is of another kind.
    fn from_argument(argument: Argument) -> Option<Self>;

    /// Its memory, if it can be large.
    fn bytes(&self) -> usize {
        0
    }
}

macro_rules! one_variant {
    ($($variant:ident => $type:ty $(: $bytes:expr)?,)*) => {$(
        impl FromArgument for $type {
            fn from_argument(argument: Argument) -> Option<Self> {
                if let Argument::$variant(value) = argument { Some(value) } else { None }
            }

            $(fn bytes(&self) -> usize {
                $bytes(self)
            })?
        }
    )*};
}
one_variant! {
    Flag => bool,
    Natural => u64,
    Integer => IBig,
    Fraction => RBig,
    Text => String,
    Texts => Texts: |texts: &Texts| texts.0.iter().map(|text| size_of::<String>() + text.len().max(16)).sum(),
    Array => Array: |array: &Array| array.storage.bytes(),
    Values => Values: Values::table_bytes,
    Edges => Edges: |edges: &Edges| edges.rows.storage.bytes(),
    Moves => Moves: |moves: &Moves| moves.0.bytes(),
    Expression => Expression,
    Game => HeapGame,
}

/// The fields that a job gave. The front end has checked their presence, and read each by its kind.
#[derive(Clone, Debug, Default)]
pub struct Arguments(Vec<(&'static str, Argument)>);

impl Arguments {
    pub fn insert(&mut self, name: &'static str, argument: Argument) {
        self.0.push((name, argument));
    }

    pub fn get(&self, name: &str) -> Option<&Argument> {
        self.0.iter().find(|(given, _)| *given == name).map(|(_, argument)| argument)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|&(name, _)| name)
    }

    pub fn remove(&mut self, name: &str) -> Option<Argument> {
        let index = self.0.iter().position(|&(given, _)| given == name)?;
        let (_, argument) = self.0.swap_remove(index);
        Some(argument)
    }

    pub fn optional<T: FromArgument>(&mut self, name: &str) -> Option<T> {
        Some(T::from_argument(self.remove(name)?).expect("the field's kind gives this type"))
    }

    pub fn required<T: FromArgument>(&mut self, name: &str) -> T {
        self.optional(name).expect("the field is defined as required")
    }
}
