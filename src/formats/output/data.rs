//! CSV and `.npy`.

use super::sheet::{Grid, Sheet, WordRange};
use crate::error::Error;
use crate::formats::write::{to_text, write_bare, write_joined};
use crate::ops::Value;
use npyz::WriterBuilder;
use std::io::{Result, Write};

/// A list is a column, and lists of lists are rows. Objects are rows under a header of their keys.
pub fn write_csv<W: Write>(out: &mut W, value: &Value) -> Result<()> {
    let mut first = value;
    while let Value::List(items) = first
        && let Some(item) = items.first()
    {
        first = item;
    }
    if let Value::Object(members) = first {
        writeln!(out, "{}", members.iter().map(|(key, _)| *key).collect::<Vec<_>>().join(","))?;
    }
    if value.list_len().is_some() {
        value.items().try_for_each(|item| write_rows(out, &item))
    } else {
        write_rows(out, value)
    }
}

fn write_rows<W: Write>(out: &mut W, value: &Value) -> Result<()> {
    match value {
        Value::Object(members) => write_joined(out, members, b",", |out, (_, member)| write_cell(out, member)),
        Value::List(items) if items.iter().any(Value::is_compound) => {
            return items.iter().try_for_each(|item| write_rows(out, item));
        }
        _ if value.is_compound() => write_joined(out, value.items(), b",", |out, item| write_cell(out, &item)),
        _ => write_cell(out, value),
    }?;
    writeln!(out)
}

/// Text is always quoted. It cannot be a formula: a game's name never starts with `=`, `+`, `-` or `@`.
fn write_cell(out: &mut impl Write, value: &Value) -> Result<()> {
    if !value.is_compound() && !matches!(value, Value::Text(_)) {
        return write_bare(out, value);
    }
    write!(out, "\"{}\"", to_text(|text| write_bare(text, value)).replace('"', "\"\""))
}

/// As int64, or as uint64 if a value needs it.
pub fn write_npy(out: &mut impl Write, sheet: &Sheet) -> Result<()> {
    fn write<T: npyz::AutoSerialize>(out: &mut impl Write, grid: &Grid, convert: fn(i128) -> T) -> Result<()> {
        let shape: Vec<u64> = grid.levels.iter().map(|level| level.lists[0].len() as u64).collect();
        let mut writer = npyz::WriteOptions::new().default_dtype().shape(&shape).writer(out).begin_nd()?;
        writer.extend(grid.scalars().filter_map(|scalar| scalar.small_integer()).map(convert))?;
        writer.finish()
    }
    let grid = sheet.grid()?;
    if grid.levels.iter().any(|level| level.lists.iter().any(|list| list.len() != level.lists[0].len())) {
        return Err(Error::invalid("npy holds only rectangular arrays, and this one is ragged").into());
    }
    match WordRange::of_scalars(grid.scalars()) {
        Some(range) if range.most > i64::MAX.into() => write(out, &grid, |integer| integer as u64),
        Some(_) => write(out, &grid, |integer| integer as i64),
        None => Err(Error::invalid("npy holds only integers of 64 bits; give `mod`, or choose a text format").into()),
    }
}
