//! Tables and sweeps of Grundy values.

use super::game;
use super::period::{self, Period};
use crate::arith::Buffer;
use crate::error::{Error, Result};
use crate::kernel::{Grundy, Rules};
use crate::ops::{Args, Context, Field, Kind, Operation, Value};

pub const SG_TABLE: Operation = Operation {
    name: "sg-table",
    summary: "The Grundy values of a heap game, and its period if they prove one",
    example: "--game 0.77 --len 200",
    fields: &[
        Field::required("game", Kind::Text, "An octal code"),
        Field::required("len", Kind::Size, "The number of heaps, from heap 0"),
        Field::optional("known", Kind::Naturals, "The first values, taken on trust"),
    ],
    start: |context, args| Box::pin(table(context, args)),
};

pub const SG_SWEEP: Operation = Operation {
    name: "sg-sweep",
    summary: "The largest Grundy value and the proved period of each of many games",
    example: "--games '[\"0.1?\"]' --len 1000",
    fields: &[
        Field::required("games", Kind::Texts, "Games; a ? in a code stands for 0 to 7"),
        Field::required("len", Kind::Size, "The number of heaps, from heap 0"),
    ],
    start: |context, args| Box::pin(sweep(context, args)),
};

/// The tables of the games that a sweep has under way take about this much memory.
const SWEEP_BYTES: usize = 256 << 20;

async fn table(context: Context, mut args: Args) -> Result<Value> {
    let rules = game::parse(&args.required::<String>("game")).map_err(|error| error.at("game"))?;
    let len: u64 = args.required("len");
    context.memory.admit(8.0 * len as f64, "len")?;
    let known = args.optional::<Vec<u64>>("known").unwrap_or_default();
    let known = known.iter().take(len as usize).map(|&value| value as u32).collect();
    let (values, period) = until_periodic(&context, rules, known, len as usize).await?;
    let mut fields = summary(&values, period);
    let mut values = values.to_vec();
    for heap in values.len()..len as usize {
        values.push(values[heap - period.map_or(0, |period| period.length)]);
    }
    fields.insert(0, ("values", Value::Table(values.into())));
    Ok(Value::Object(fields))
}

async fn sweep(context: Context, mut args: Args) -> Result<Value> {
    let len = args.required::<u64>("len") as usize;
    let mut games = Vec::new();
    for pattern in args.required::<Vec<String>>("games") {
        for name in game::expand(&pattern).map_err(|error| error.at("games"))? {
            games.push((game::parse(&name).map_err(|error| error.at("games"))?, name));
        }
        if games.len() > game::MAX_GAMES {
            return Err(Error::limit(format!("games: a sweep takes at most {} games", game::MAX_GAMES)));
        }
    }
    let row = async |(rules, name): &(Rules, String)| {
        let (values, period) = until_periodic(&context, rules.clone(), Vec::new().into(), len).await?;
        Ok(Value::Object([("game", Value::Text(name.clone()))].into_iter().chain(summary(&values, period)).collect()))
    };
    let mut rows = Vec::new();
    for batch in games.chunks((SWEEP_BYTES / 8 / len.max(1024)).max(1)) {
        let pending: Vec<_> = batch.iter().map(&row).collect();
        rows.extend(context.all(pending).await?);
    }
    Ok(Value::List(rows))
}

async fn until_periodic(
    context: &Context,
    rules: Rules,
    mut values: Buffer<u32>,
    len: usize,
) -> Result<(Buffer<u32>, Option<Period>)> {
    loop {
        let period = period::prove(&rules, &values);
        if period.is_some() || values.len() == len {
            return Ok((values, period));
        }
        let len = len.min((values.len() * 3 / 2).max(128));
        context.memory.admit(16.0 * len as f64, "len")?;
        values = context.run(Grundy { rules: rules.clone(), known: values, len }).await?;
    }
}

fn summary(values: &[u32], period: Option<Period>) -> Vec<(&'static str, Value)> {
    let max = values.iter().max();
    vec![
        ("max", max.map(|&max| max as usize).into()),
        ("max_at", values.iter().position(|value| Some(value) == max).into()),
        ("period", period.map(|period| period.length).into()),
        ("preperiod", period.map(|period| period.start).into()),
    ]
}
