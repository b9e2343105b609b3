//! The mathematics. An operation checks its input, asks for kernel requests, and assembles a value.

mod args;
mod context;
mod counting;
mod det;
mod eval;
mod exact;
mod expectation;
mod games;
mod graph;
mod groups;
mod ring;
mod sequences;
mod solve;
mod spec;
mod value;

pub use args::{Arg, Args, Array, Bound, EdgeOrigin, Edges, Entries, FractionRows, Fractions, Moves, Rows};
pub use context::{Context, Forecast, TableStore};
pub use games::{OwnRules, Rule};
pub use spec::{Field, Form, Kind, Operation, Running};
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
    &eval::EVAL,
    &expectation::MIN_MAX,
    &expectation::COLLECT,
    &expectation::COVER,
    &expectation::PGF,
    &expectation::CONDITIONAL,
    &expectation::GEOMETRIC,
    &expectation::ORDER_STATISTIC,
    &expectation::PATTERN_RACE,
    &expectation::MARKOV,
    &groups::ORBITS,
    &groups::POLYA,
    &groups::CYCLE_INDEX,
    &games::SG_TABLE,
    &games::SG_SWEEP,
    &games::SG_GRID,
    &games::SG_GRAPH,
    &games::GAME_SUM,
    &games::NIM,
    &games::HACKENBUSH,
];

pub fn find(name: &str) -> Result<&'static Operation> {
    let found = OPERATIONS.iter().find(|operation| operation.name == name).copied();
    found.ok_or_else(|| Error::unknown("op", name, OPERATIONS.iter().map(|operation| operation.name)))
}
