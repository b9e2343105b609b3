//! Tables and sweeps of Grundy values.

use super::game::{self, Game};
use super::period::Period;
use super::solution::{Formula, Solution, admit_table};
use crate::error::{Error, Result};
use crate::ops::{Args, Context, Field, Kind, Operation, Value};

pub const GAME_HELP: &str = "A code such as 0.77 or 0.3F, nim, take-away:K, subtract:1,3,4, squares, grundy, lasker, \
    take-and-break, coins:K, ruler, coin-offsets:1,2/3, or a JSON list of rules for a heap n";

pub const SG_TABLE: Operation = Operation {
    name: "sg-table",
    summary: "The Grundy values of a game, and its period if they prove one",
    example: "--game 0.77 --len 200",
    fields: &[
        Field::required("game", Kind::Game, GAME_HELP),
        Field::required("len", Kind::Size, "The number of heaps, from heap 0"),
        Field::optional("known", Kind::Naturals, "The first values, computed earlier and taken on trust"),
    ],
    start: |context, args| Box::pin(table(context, args)),
};

pub const SG_SWEEP: Operation = Operation {
    name: "sg-sweep",
    summary: "The largest Grundy value and the proved period of each of many games",
    example: "--games '[\"0.1?\",\"subtract-within:3\"]' --len 1000",
    fields: &[
        Field::required(
            "games",
            Kind::Texts,
            "A ? in a code stands for 0 to 7, and subtract-within:K for all subsets of 1..K",
        ),
        Field::required("len", Kind::Size, "The number of heaps, from heap 0"),
    ],
    start: |context, args| Box::pin(sweep(context, args)),
};

/// The tables that a sweep has under way take at most about this much memory.
const SWEEP_BYTES: u64 = 2 << 30;
const SWEEP_GAMES: u64 = 8192;

async fn table(context: Context, mut args: Args) -> Result<Value> {
    let game = Game::read(args.either("game"))?;
    let len: u64 = args.required("len");
    if context.wants("values") {
        admit_table(context.memory(), len.try_into().unwrap_or(usize::MAX)).map_err(|error| error.at("len"))?;
    }
    let known = plausible(&game, args.optional("known").unwrap_or_default(), len as usize)?;
    let solution = Solution::find(&context, &game, known, len).await?;
    let mut fields = summary(&solution, len);
    let values = match solution {
        _ if !context.wants("values") => Vec::new(),
        Solution::Formula(formula) => (0..len).map(|position| formula.value(position.into()) as u32).collect(),
        Solution::Table(mut values, period) => {
            while let Some(Period { start, length }) = period.filter(|_| values.len() < len as usize) {
                let repeated = (values.len() - start) / length * length;
                let first = values.len() - repeated;
                values.extend_from_within(first..first + repeated.min(len as usize - values.len()));
            }
            values
        }
    };
    fields.insert(0, ("values", Value::Table(values.into())));
    Ok(Value::Object(fields))
}

/// The prefix as far as it is needed. A value above its heap's number of options cannot be a mex.
fn plausible(game: &Game, known: Vec<u64>, len: usize) -> Result<Vec<u32>> {
    let rules = game.kernel_rules(len);
    let options = |heap: usize| match &rules {
        Some(rules) => 1 + rules.leave_one.len() + rules.leave_two.len() * heap / 2,
        None => heap.saturating_pow(3).saturating_add(1000),
    };
    let checked = |(heap, &value): (usize, &u64)| match u32::try_from(value) {
        Ok(value)
            if value < 1 << 30
                && (matches!(game, Game::Coins(_) | Game::Own(_)) || value as usize <= options(heap)) =>
        {
            Ok(value)
        }
        _ => Err(Error::invalid(format!("known: at [{heap}]: {value} is too large to be a value of this game"))),
    };
    known.iter().take(len).enumerate().map(checked).collect()
}

async fn sweep(context: Context, mut args: Args) -> Result<Value> {
    let len: u64 = args.required("len");
    let at_games = |error: Error| error.at("games");
    let names = game::expand(&args.required::<Vec<String>>("games")).map_err(at_games)?;
    context.memory().admit(600.0 * names.len() as f64, "games")?;
    names.iter().try_for_each(|name| Game::parse(name).map(drop)).map_err(at_games)?;
    let row = async |context: &Context, name: &String| {
        let solution = Solution::find(context, &Game::parse(name)?, Vec::new(), len).await;
        let fields = summary(&solution.map_err(|error| error.at(format_args!("game {name}")))?, len);
        Ok(Value::Object([("game", Value::Text(name.clone()))].into_iter().chain(fields).collect()))
    };
    let at_once = match context.is_dry_run {
        true => u64::MAX,
        false => (SWEEP_BYTES.min(context.memory().bytes() / 2) / 8 / len.max(1)).clamp(1, SWEEP_GAMES),
    };
    let mut rows = Vec::new();
    for batch in names.chunks(at_once as usize) {
        let context = context.for_steps(rows.len()..rows.len() + batch.len(), names.len());
        let pending: Vec<_> = batch.iter().map(|name| row(&context, name)).collect();
        rows.extend(context.all(pending).await?);
    }
    Ok(Value::List(rows))
}

fn summary(solution: &Solution, len: u64) -> Vec<(&'static str, Value)> {
    let (max_at, period) = match solution {
        Solution::Table(values, period) => {
            let max = values.iter().max();
            let period = period.map(|period| [period.length as u64, period.start as u64]);
            (values.iter().position(|value| Some(value) == max).map(|at| at as u64), period)
        }
        Solution::Formula(formula) => {
            // The test of Guy and Smith, for a period of most + 1 from heap 0.
            let proved = |most: u64| len / 2 > most;
            let period = if let Formula::Cyclic(most) = *formula { proved(most).then(|| [most + 1, 0]) } else { None };
            (len.checked_sub(1).map(|last| first_maximum(*formula, last)), period)
        }
    };
    let natural = |natural: Option<u128>| natural.map_or(Value::Null, Value::natural);
    vec![
        ("max", natural(max_at.map(|at| solution.value(at)))),
        ("max_at", natural(max_at.map(u128::from))),
        ("period", natural(period.map(|[length, _]| length.into()))),
        ("preperiod", natural(period.map(|[_, start]| start.into()))),
    ]
}

fn first_maximum(formula: Formula, last: u64) -> u64 {
    match formula {
        Formula::Linear(_) | Formula::Odious(_) => last,
        Formula::Cyclic(most) => last.min(most),
        Formula::One => 0,
        Formula::Lasker => last - u64::from(last > 0 && last.is_multiple_of(4)),
        Formula::LowestBit => (1 << (last + 1).ilog2()) - 1,
    }
}
