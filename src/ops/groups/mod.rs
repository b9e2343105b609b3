//! Permutation groups: their orbits, their cycle types, and colourings up to symmetry.

mod chain;
mod colorings;
mod cycles;
mod group;
mod named;
mod operations;
mod totals;

pub use operations::{CycleClass, CycleIndex, GroupOrbits, Orbits, Polya};
