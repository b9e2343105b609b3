//! Impartial games.

mod coins;
mod every;
mod game;
mod graph;
mod grid;
mod growth;
mod hackenbush;
mod hexadecimal;
mod mex;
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
