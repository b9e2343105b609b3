//! The mathematics. An operation checks its input, asks for kernel requests, and assembles a value.

mod args;
mod context;
mod counting;
mod det;
mod exact;
mod games;
mod graph;
mod ring;
mod sequences;
mod spec;
mod value;

pub use args::{Arg, Args, Array, Entries, Moves, Rows};
pub use context::{Context, MemoryLimit};
pub use spec::{Field, Kind, Operation, Running};
pub use value::Value;

use crate::error::{Error, Result};

/// Every operation, in the order of the help.
pub const OPERATIONS: &[&Operation] = &[
    &det::DET,
    &counting::SPANNING_TREES,
    &counting::LGV_GRID,
    &counting::LGV_DAG,
    &sequences::BINOMIAL,
    &sequences::TAYLOR_SHIFT,
    &sequences::CONVOLVE,
    &games::SG_TABLE,
    &games::SG_SWEEP,
    &games::SG_GRID,
    &games::SG_GRAPH,
    &games::GAME_SUM,
    &games::NIM,
    &games::HACKENBUSH,
];

/// Names that are kept for operations to come.
const RESERVED: &[&str] = &[
    "eval",
    "min-max",
    "collect",
    "cover",
    "pgf",
    "conditional",
    "geometric",
    "order-statistic",
    "pattern-race",
    "markov",
    "orbits",
    "polya",
    "cycle-index",
];

pub fn find(name: &str) -> Result<&'static Operation> {
    if let Some(operation) = OPERATIONS.iter().find(|operation| operation.name == name) {
        return Ok(operation);
    }
    if RESERVED.contains(&name) {
        return Err(Error::invalid(format!("op `{name}` is not supported in this version")));
    }
    Err(Error::unknown("op", name, OPERATIONS.iter().map(|operation| operation.name).chain(RESERVED.iter().copied())))
}
