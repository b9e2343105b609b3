//! An operation's inputs, already read and typed.

use super::OwnRules;
use crate::arith::{Modulus, Residues};
use crate::expr::{Formula, Number};
use dashu_int::IBig;
use dashu_ratio::RBig;
use std::sync::Arc;

/// Integers in the ring of a job.
#[derive(Clone, Debug)]
pub enum Entries {
    Reduced(Modulus, Residues),
    Exact(Vec<IBig>),
}

impl Entries {
    pub fn len(&self) -> usize {
        match self {
            Self::Reduced(_, residues) => residues.len(),
            Self::Exact(integers) => integers.len(),
        }
    }
}

/// A rectangular array, row-major.
#[derive(Clone, Debug)]
pub struct Array<T = Entries> {
    pub shape: Vec<usize>,
    pub entries: T,
}

pub type Fractions = Array<Vec<RBig>>;
pub type FractionRows = Rows<RBig>;

impl Array {
    /// As in `2 x 3`.
    pub fn describe_shape(shape: &[usize]) -> String {
        shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" x ")
    }
}

/// Rows of numbers, which may differ in length.
#[derive(Clone, Debug, Default)]
pub struct Rows<T = IBig> {
    pub lens: Vec<usize>,
    pub entries: Vec<T>,
}

impl<T> Rows<T> {
    pub fn len(&self) -> usize {
        self.lens.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        let mut rest = self.entries.as_slice();
        self.lens.iter().map_while(move |&len| rest.split_off(..len))
    }
}

#[derive(Clone, Debug)]
pub struct Edges {
    pub rows: Rows,
    pub origin: EdgeOrigin,
}

#[derive(Clone, Copy, Debug)]
pub enum EdgeOrigin {
    /// Every row is an edge.
    List,
    /// The first row may give the graph's size.
    TextFile,
    /// An undirected graph on so many vertices, counted from 0.
    Graph6(u64),
}

/// Something compiled once for a job, with the values that the job's names have in one cell.
#[derive(Debug)]
pub struct Bound<T> {
    pub compiled: Arc<T>,
    pub values: Vec<Number>,
}

impl<T> Clone for Bound<T> {
    fn clone(&self) -> Self {
        Self { compiled: self.compiled.clone(), values: self.values.clone() }
    }
}

/// For each state of a game its options, each a list of parts.
#[derive(Clone, Debug)]
pub struct Moves {
    /// Where each state's options start in `option_starts`, and then their end.
    state_starts: Vec<usize>,
    option_starts: Vec<usize>,
    parts: Vec<u64>,
}

impl Moves {
    pub fn new() -> Self {
        Self { state_starts: vec![0], option_starts: vec![0], parts: Vec::new() }
    }

    pub fn push_part(&mut self, part: u64) {
        self.parts.push(part);
    }

    pub fn end_option(&mut self) {
        self.option_starts.push(self.parts.len());
    }

    pub fn end_state(&mut self) {
        self.state_starts.push(self.option_starts.len() - 1);
    }

    pub fn states(&self) -> usize {
        self.state_starts.len() - 1
    }

    pub fn options(&self, state: usize) -> impl ExactSizeIterator<Item = &[u64]> + Clone {
        let starts = &self.option_starts[self.state_starts[state]..=self.state_starts[state + 1]];
        starts.windows(2).map(|ends| &self.parts[ends[0]..ends[1]])
    }

    /// The parts of all its options.
    pub fn parts_mut(&mut self, state: usize) -> &mut [u64] {
        &mut self.parts[self.option_starts[self.state_starts[state]]..self.option_starts[self.state_starts[state + 1]]]
    }
}

macro_rules! arguments {
    ($($variant:ident($type:ty),)*) => {
        /// The value of one field.
        #[derive(Clone, Debug)]
        pub enum Arg {
            $($variant($type),)*
        }

        $(impl TryFrom<Arg> for $type {
            type Error = Arg;

            fn try_from(arg: Arg) -> Result<Self, Arg> {
                if let Arg::$variant(value) = arg { Ok(value) } else { Err(arg) }
            }
        })*
    };
}
arguments! {
    Modulus(Modulus),
    Natural(u64),
    Integer(IBig),
    IntegerOrWord(Option<IBig>),
    Rows(Rows),
    Fraction(RBig),
    Fractions(Fractions),
    FractionRows(FractionRows),
    Edges(Edges),
    Moves(Box<Moves>),
    Formula(Bound<Formula>),
    Rules(Bound<OwnRules>),
    Choice(&'static str),
    Text(String),
    Texts(Vec<String>),
    Array(Array),
    Naturals(Vec<u64>),
}

/// The fields that a job gave. Their presence and types have been checked against the operation's definition.
#[derive(Clone, Debug)]
pub struct Args(Vec<(&'static str, Arg)>);

impl Args {
    pub fn with_capacity(fields: usize) -> Self {
        Self(Vec::with_capacity(fields))
    }

    pub fn insert(&mut self, name: &'static str, arg: Arg) {
        self.0.push((name, arg));
    }

    /// A field whose kind allows two types.
    pub fn take(&mut self, name: &str) -> Option<Arg> {
        let index = self.0.iter().position(|&(given, _)| given == name)?;
        Some(self.0.swap_remove(index).1)
    }

    pub fn optional<T: TryFrom<Arg, Error = Arg>>(&mut self, name: &str) -> Option<T> {
        Some(T::try_from(self.take(name)?).expect("the field's kind gives this type"))
    }

    /// A required field whose kind allows two types.
    pub fn either(&mut self, name: &str) -> Arg {
        self.take(name).expect("the field is defined as required")
    }

    pub fn required<T: TryFrom<Arg, Error = Arg>>(&mut self, name: &str) -> T {
        self.optional(name).expect("the field is defined as required")
    }
}
