//! Impartial games.

mod game;
mod period;
mod tables;

pub use tables::{SG_SWEEP, SG_TABLE};
