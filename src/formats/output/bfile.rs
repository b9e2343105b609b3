//! The b-files of the OEIS: a line of index and value for each term.

use super::sheet::{Grid, Level, Sheet};
use crate::error::{Error, Result, excerpt};
use crate::expr::Number;
use crate::formats::write::write_bare;
use crate::ops::Value;
use dashu_int::IBig;
use std::io::{self, Write};

/// With an `offset` the terms count up by 1 from it. Otherwise a list's terms keep their own indices, and a triangle
/// is read by rows.
pub fn write(out: &mut impl Write, sheet: &Sheet, offset: Option<&IBig>) -> io::Result<()> {
    let grid = sheet.grid()?;
    match (offset, &grid.levels[..]) {
        (Some(first), _) => write_terms(out, &grid, counting_from(first.clone())),
        (None, []) => Err(no_true_indices("a single value has no index").into()),
        (None, [level]) => write_terms(out, &grid, level.lists[0].keys().map(|key| index_of(key, level))),
        (None, levels) => write_terms(out, &grid, counting_from(first_index_of_rows(levels)?)),
    }
}

fn write_terms(out: &mut impl Write, grid: &Grid, indices: impl Iterator<Item = Result<IBig>>) -> io::Result<()> {
    for (term, index) in grid.scalars().zip(indices) {
        let index = index?;
        if !matches!(*term, Value::Natural(_) | Value::Negative(_) | Value::Residue(..) | Value::Exact(_)) {
            return Err(Error::invalid(format!("a b-file holds only integers, and term {index} is not one")).into());
        }
        write!(out, "{index} ")?;
        write_bare(out, &term)?;
        writeln!(out)?;
    }
    Ok(())
}

fn counting_from(first: IBig) -> impl Iterator<Item = Result<IBig>> {
    std::iter::successors(Some(first), |index| Some(index + IBig::ONE)).map(Ok)
}

fn index_of(key: Number, level: &Level) -> Result<IBig> {
    let not_an_integer = |_| no_true_indices(&format!("{}={} is no integer", level.name, excerpt(&key.to_string())));
    key.clone().into_integer().map_err(not_an_integer)
}

/// The OEIS counts the terms of a triangle from the number of its first row.
fn first_index_of_rows(levels: &[Level]) -> Result<IBig> {
    let rows = &levels[0];
    let Some(first) = consecutive_start(rows)? else {
        return Err(no_true_indices(&format!("the rows' {} does not go up by 1", rows.name)));
    };
    // A lone row is as much a list with indices of its own, so both readings must agree.
    let branching = levels.iter().find(|level| level.lists[0].len() != 1);
    if let Some(level) = branching
        && consecutive_start(level)?.as_ref() != Some(&first)
    {
        return Err(no_true_indices(&format!("the terms could count from {} or by {}", rows.name, level.name)));
    }
    Ok(first)
}

/// The first key of the level's first list, if each of the others is one more than the one before it.
fn consecutive_start(level: &Level) -> Result<Option<IBig>> {
    let mut keys = level.lists[0].keys().map(|key| index_of(key, level));
    let first = keys.next().transpose()?.unwrap_or_default();
    for (key, distance) in keys.zip(1u64..) {
        if key? != &first + distance {
            return Ok(None);
        }
    }
    Ok(Some(first))
}

fn no_true_indices(cause: &str) -> Error {
    Error::invalid(format!("a b-file needs true indices, and {cause}; give `offset` to count the terms from it"))
}
