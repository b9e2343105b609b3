//! Games given state by state.

use super::Mex;
use super::every::steps_from;
use crate::error::Result;
use crate::ops::graph::{BASE, Numbering, topological_order};
use crate::ops::{Args, Context, Field, Kind, Moves, Operation, Value};

pub const MOVES: Field = Field::required(
    "moves",
    Kind::Moves,
    "For each state its options: a state, or a list of the states that it splits into",
);

pub const SG_GRAPH: Operation = Operation {
    name: "sg-graph",
    summary: "The Grundy value of each state of a game, and its steps under Every-SG",
    example: "--moves '[[],[0],[0,1],[2,[1,1]]]'",
    fields: &[MOVES, BASE],
    start: |context, args| Box::pin(sg_graph(context, args)),
};

async fn sg_graph(_: Context, mut args: Args) -> Result<Value> {
    let graph = StateGraph::solve(args.required("moves"), &mut args)?;
    let steps = graph.steps.map(|steps| ("steps", Value::Table(steps.into())));
    Ok(Value::Object([("values", Value::Table(graph.values.into()))].into_iter().chain(steps).collect()))
}

pub struct StateGraph {
    pub states: Numbering,
    /// With parts counted from 0.
    moves: Box<Moves>,
    pub values: Vec<u32>,
    /// Absent if some option splits.
    pub steps: Option<Vec<u32>>,
}

impl StateGraph {
    pub fn solve(mut moves: Box<Moves>, args: &mut Args) -> Result<Self> {
        let count = moves.states();
        let states = Numbering::new(args, count)?;
        for state in 0..count {
            for part in moves.parts_mut(state) {
                *part = states.index(&(*part).into()).map_err(|error| error.at(format_args!("moves: at [{state}]")))?
                    as u64;
            }
        }
        let arcs = (0..count).flat_map(|state| moves.options(state).flatten().map(move |&part| (part as usize, state)));
        let order = topological_order(states, arcs).map_err(|error| error.at("moves"))?;

        let splits = (0..count).any(|state| moves.options(state).any(|parts| parts.len() > 1));
        let (mut values, mut steps, mut mex) = (vec![0; count], vec![0; count], Mex::default());
        for state in order {
            let xor = |parts: &[u64]| parts.iter().fold(0, |xor, &part| xor ^ values[part as usize]);
            let steps_of = |parts: &[u64]| parts.first().map_or(0, |&part| steps[part as usize]);
            steps[state] = steps_from(moves.options(state).map(|parts| (xor(parts).into(), steps_of(parts))));
            values[state] = mex.of(moves.options(state).len(), moves.options(state).map(xor));
        }
        Ok(Self { states, moves, values, steps: (!splits).then_some(steps) })
    }

    /// The lexicographically least option with this value, numbered as in the job.
    pub fn least_move(&self, state: usize, target: u128) -> Option<Vec<u64>> {
        let wins =
            |parts: &&[u64]| parts.iter().fold(0, |xor, &part| xor ^ u128::from(self.values[part as usize])) == target;
        let listed = |parts: &[u64]| {
            let mut parts: Vec<u64> = parts.iter().map(|part| part + self.states.base).collect();
            parts.sort_unstable();
            parts
        };
        self.moves.options(state).filter(wins).map(listed).min()
    }
}
