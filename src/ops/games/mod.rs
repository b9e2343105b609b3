//! Impartial games.

mod coins;
mod every;
mod game;
mod graph;
mod grid;
mod growth;
mod hackenbush;
mod hexadecimal;
mod moves;
mod nim;
mod own;
mod period;
mod player;
mod solution;
mod sum;
mod tables;

pub use graph::{SgGraph, StateValues};
pub use grid::SgGrid;
pub use hackenbush::{Hackenbush, HackenbushValue};
pub use nim::{Nim, NimOutcome, NimVariant};
pub use player::Player;
pub use sum::{Convention, GameSum, SumOutcome, WinningMove};
pub use tables::{GrundyTable, SgSweep, SgTable, SweptGame};

/// Finds the least natural number that is not among some options, reusing its memory.
#[derive(Default)]
struct Mex {
    seen: Vec<bool>,
}

impl Mex {
    /// `count` is at least the number of distinct options.
    fn of(&mut self, count: usize, options: impl IntoIterator<Item = u32>) -> u32 {
        self.seen.clear();
        self.seen.resize(count + 1, false);
        options.into_iter().for_each(|option| self.seen[count.min(option as usize)] |= (option as usize) < count);
        self.seen.iter().take_while(|&&seen| seen).count() as u32
    }
}
