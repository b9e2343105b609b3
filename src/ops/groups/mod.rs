//! Permutation groups: their orbits, their cycle types, and colourings up to symmetry.

mod chain;
mod colorings;
mod group;
mod named;
mod totals;

use super::graph::BASE;
use super::{Args, Context, Field, Kind, Operation, Value};
use crate::error::{Error, Result};
use dashu_int::UBig;
use group::Group;
use std::collections::BTreeMap;

/// Pairs of a cycle length and how many cycles have it, by ascending length.
type CycleType = Vec<(u64, u64)>;

const GROUP: Field =
    Field::optional("group", Kind::Text, "cyclic:N, dihedral:N, symmetric:N, graph:N (S_N on pairs) or torus:A,B");
const GENERATORS: Field =
    Field::optional("generators", Kind::Rows, "Permutations, as lists of images, in place of group");

pub const ORBITS: Operation = Operation {
    name: "orbits",
    summary: "A permutation group's order, orbits and stabiliser orders",
    example: "--generators '[[1,0,2,3],[0,2,1,3]]'",
    fields: &[GROUP, GENERATORS, BASE],
    start: |context, args| Box::pin(orbits(context, args)),
};

pub const POLYA: Operation = Operation {
    name: "polya",
    summary: "The number of colourings up to symmetry",
    example: "--group dihedral:6 --colors 3",
    fields: &[
        GROUP,
        GENERATORS,
        Field::optional("colors", Kind::Integer, "The number of colours"),
        Field::optional("counts", Kind::Naturals, "How often each colour is used, in place of colors"),
        BASE,
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(polya(context, args)),
};

pub const CYCLE_INDEX: Operation = Operation {
    name: "cycle-index",
    summary: "How many elements of a permutation group have each cycle type",
    example: "--group graph:4",
    fields: &[GROUP, GENERATORS, BASE],
    start: |context, args| Box::pin(cycle_index(context, args)),
};

async fn orbits(context: Context, mut args: Args) -> Result<Value> {
    let (group, base) = Group::read(&mut args, context.memory())?;
    let order = context.member("order", || Ok(Value::Exact(group.order()?.into())))?;
    let mut orbits = Vec::new();
    if context.wants("orbits") || context.wants("stabilizer_orders") {
        context.memory().admit(128.0 * group.degree() as f64, "listing the orbits")?;
        orbits = group.orbits();
    }
    let listed =
        |orbit: &Vec<usize>| Value::List(orbit.iter().map(|&point| Value::Natural(point as u64 + base)).collect());
    let stabilizers = |order: UBig| orbits.iter().map(|orbit| Value::Exact((&order / orbit.len()).into())).collect();
    Ok(Value::Object(vec![
        order,
        ("orbits", Value::List(orbits.iter().map(listed).collect())),
        context.member("stabilizer_orders", || group.order().map(stabilizers).map(Value::List))?,
    ]))
}

async fn polya(context: Context, mut args: Args) -> Result<Value> {
    let ((group, _), modulus) = (Group::read(&mut args, context.memory())?, args.optional("mod"));
    let count = match (args.optional::<dashu_int::IBig>("colors"), args.optional::<Vec<u64>>("counts")) {
        (Some(colors), None) => {
            let colors = UBig::try_from(colors).map_err(|_| Error::invalid("colors cannot be negative"))?;
            group.estimate_classes(&context).await;
            colorings::with_colors(&group, &colors, modulus)?
        }
        (None, Some(counts)) => colorings::with_counts(&group, counts, modulus, context.memory())?,
        _ => return Err(Error::invalid("give either colors or counts")),
    };
    Ok(Value::integer(count.into(), modulus))
}

async fn cycle_index(context: Context, mut args: Args) -> Result<Value> {
    let (group, _) = Group::read(&mut args, context.memory())?;
    group.estimate_classes(&context).await;
    let mut classes: BTreeMap<CycleType, UBig> = BTreeMap::new();
    let mut bytes = 0;
    group.for_each_class(&mut |cycles, count| {
        bytes += 512 + 256 * cycles.len();
        *classes.entry(cycles.clone()).or_default() += count;
        context.memory().admit(bytes as f64, "the cycle index")
    })?;
    let row = |(cycles, count): (CycleType, UBig)| {
        let pairs = cycles.into_iter().map(|pair| Value::List(<[u64; 2]>::from(pair).map(Value::Natural).into()));
        Value::Object(vec![("cycles", Value::List(pairs.collect())), ("count", Value::Exact(count.into()))])
    };
    Ok(Value::List(classes.into_iter().map(row).collect()))
}

/// Sorts pairs of a length and a count, joins those of equal length, and drops empty ones.
fn normalize(cycles: &mut CycleType) {
    cycles.retain(|&(_, count)| count > 0);
    cycles.sort_unstable();
    cycles.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
        next.0 == kept.0
    });
}
