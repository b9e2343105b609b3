//! A game given state by state.

use crate::error::Result;
use crate::ops::field::Kind;
use crate::ops::input::{Input, Preparation};
use std::sync::Arc;

/// For each state of a game, its options. Its clones share them.
///
/// It is made from a `Vec<Vec<u64>>`, in which each option is one state, or from a `Vec<Vec<Vec<u64>>>`, in which each
/// option lists the states that the game splits into.
#[derive(Clone, Debug)]
pub struct Moves(pub(crate) Arc<MoveLists>);

impl From<Vec<Vec<u64>>> for Moves {
    fn from(states: Vec<Vec<u64>>) -> Self {
        let mut lists = MoveLists::new();
        for options in states {
            for state in options {
                lists.push_part(state);
                lists.end_option();
            }
            lists.end_state();
        }
        Self(lists.into())
    }
}

impl From<Vec<Vec<Vec<u64>>>> for Moves {
    fn from(states: Vec<Vec<Vec<u64>>>) -> Self {
        let mut lists = MoveLists::new();
        for options in states {
            for parts in options {
                lists.parts.extend(parts);
                lists.end_option();
            }
            lists.end_state();
        }
        Self(lists.into())
    }
}

/// All parts of all options in one array.
#[derive(Clone, Debug)]
pub struct MoveLists {
    /// Where each state's options start in `option_starts`, and then their end.
    state_starts: Vec<usize>,
    /// Where each option's parts start in `parts`, and then their end.
    option_starts: Vec<usize>,
    parts: Vec<u64>,
}

impl MoveLists {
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

    pub fn bytes(&self) -> usize {
        size_of::<u64>() * (self.state_starts.len() + self.option_starts.len() + self.parts.len())
    }

    pub fn options(&self, state: usize) -> impl ExactSizeIterator<Item = &[u64]> + Clone {
        let starts = &self.option_starts[self.state_starts[state]..=self.state_starts[state + 1]];
        starts.windows(2).map(|ends| &self.parts[ends[0]..ends[1]])
    }

    /// The parts of all options of a state.
    pub fn parts_mut(&mut self, state: usize) -> &mut [u64] {
        let first = self.option_starts[self.state_starts[state]];
        let end = self.option_starts[self.state_starts[state + 1]];
        &mut self.parts[first..end]
    }
}

impl Input for MoveLists {
    type Given = Moves;
    const KIND: Kind = Kind::Moves;

    fn prepare(moves: Moves, preparation: &mut Preparation) -> Result<Self> {
        preparation.reserve(moves.0.bytes())?;
        Ok(Arc::unwrap_or_clone(moves.0))
    }
}
