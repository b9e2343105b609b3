//! Sums of games: the winner under three conventions, and a winning move.

use super::game::Game;
use super::graph::{self, StateGraph};
use super::solution::Solution;
use super::tables::GAME_HELP;
use super::{every, moves, winner};
use crate::error::{Error, Result};
use crate::ops::graph::BASE;
use crate::ops::{Args, Context, Field, Kind, Operation, Value};

pub const GAME_SUM: Operation = Operation {
    name: "game-sum",
    summary: "Who wins a sum of positions, and with which move",
    example: "--game 0.77 --positions '[4,7,11]'",
    fields: &[
        Field::optional("game", Kind::Game, GAME_HELP),
        Field { required: false, ..graph::MOVES },
        Field::required("positions", Kind::Naturals, "Each component's heap, or its state in moves"),
        Field::optional(
            "convention",
            Kind::Choice(&["normal", "anti", "every"]),
            "anti: the player to move wins once all values are 0; every: a turn moves in all components that can",
        ),
        BASE,
    ],
    start: |context, args| Box::pin(game_sum(context, args)),
};

enum Arena {
    Heaps(Game, Solution),
    Graph(StateGraph),
}

async fn game_sum(context: Context, mut args: Args) -> Result<Value> {
    let convention = args.optional("convention").unwrap_or("normal");
    let mut positions: Vec<u64> = args.required("positions");
    let refuse_splits = |can_split: bool| match can_split && convention != "normal" {
        true => {
            Err(Error::invalid(format!("convention: `{convention}` is not decided for a game whose moves can split")))
        }
        false => Ok(()),
    };
    let arena = match (args.take("game"), args.optional("moves")) {
        (Some(given), None) => {
            let game = Game::read(given)?;
            if args.optional::<u64>("base").is_some_and(|base| base != 0) {
                return Err(Error::invalid("base applies to the states of `moves`, not to heaps"));
            }
            refuse_splits(game.can_split())?;
            let len = positions.iter().max().map_or(0, |last| last.saturating_add(1));
            let solution = Solution::find(&context, &game, Vec::new(), len).await;
            Arena::Heaps(game, solution.map_err(|error| error.at("positions"))?)
        }
        (None, Some(moves)) => {
            let graph = StateGraph::solve(moves, &mut args)?;
            refuse_splits(graph.steps.is_none())?;
            positions = graph.states.indices("positions", &positions)?.into_iter().map(|state| state as u64).collect();
            Arena::Graph(graph)
        }
        _ => return Err(Error::invalid("give either game or moves")),
    };

    let values: Vec<u128> = positions.iter().map(|&position| arena.value(position)).collect();
    let total = values.iter().fold(0, |xor, value| xor ^ value);
    Ok(Value::Object(match convention {
        "anti" => vec![winner((total != 0) == values.iter().any(|&value| value > 1))],
        "every" => vec![winner(arena.steps(&positions, &context)?.into_iter().max().unwrap_or(0) % 2 == 1)],
        _ => vec![
            winner(total != 0),
            ("grundy", Value::natural(total)),
            context.member("move", || arena.winning_move(&positions, total, &context))?,
        ],
    }))
}

impl Arena {
    fn value(&self, position: u64) -> u128 {
        match self {
            Self::Heaps(_, solution) => solution.value(position),
            Self::Graph(graph) => graph.values[position as usize].into(),
        }
    }

    fn steps(&self, positions: &[u64], context: &Context) -> Result<Vec<u128>> {
        match self {
            Self::Heaps(game, solution) => every::steps(game, solution, positions, context.memory()),
            Self::Graph(graph) => {
                let steps = graph.steps.as_ref().expect("no option splits");
                Ok(positions.iter().map(|&state| steps[state as usize].into()).collect())
            }
        }
    }

    /// A move may also raise a component's value, so each one is tried.
    fn winning_move(&self, positions: &[u64], total: u128, context: &Context) -> Result<Value> {
        let mut tried = std::collections::HashSet::new();
        for (component, &position) in
            positions.iter().enumerate().filter(|&(_, position)| total != 0 && tried.insert(position))
        {
            let target = self.value(position) ^ total;
            let parts = match self {
                Self::Heaps(game, solution) => moves::least(game, solution, position, target, context.memory())?,
                Self::Graph(graph) => graph.least_move(position as usize, target),
            };
            if let Some(parts) = parts {
                let to = Value::List(parts.into_iter().map(Value::Natural).collect());
                return Ok(Value::Object(vec![("component", Value::Natural(component as u64)), ("to", to)]));
            }
        }
        Ok(Value::Null)
    }
}
