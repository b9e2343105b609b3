//! Files of strings, moves or rules. Each function takes a file's text.

use super::cells::{Splitter, delimiter_of, unquoted};
use super::options::{Column, TableOptions};
use crate::error::{Error, Result};
use crate::formats::text::{at_line, lines, shown, utf8};
use crate::memory::MemoryLimit;
use crate::ops::given::Texts;
use serde_json::value::RawValue;
use std::borrow::Cow;

/// What a string takes beside its letters, while a list of them is collected.
const STRING_BYTES: f64 = 96.0;
/// What a number or a list in a game's moves takes.
const MOVE_BYTES: f64 = 16.0;

pub fn is_json_list(text: &[u8]) -> bool {
    text.trim_ascii_start().starts_with(b"[")
}

/// Whether it holds strings, and not rows of numbers.
pub fn holds_words(text: &[u8], options: &TableOptions, digits_are_strings: bool) -> bool {
    if is_json_list(text) {
        return text.contains(&b'"');
    }
    let Ok(mut words) = words(text, options) else { return false };
    digits_are_strings || words.all(|word| word.is_ok_and(|word| !word.bytes().any(|byte| byte.is_ascii_digit())))
}

/// Refuses a JSON list of strings or moves that would not fit in memory.
pub fn admit_json(text: &[u8], memory: MemoryLimit) -> Result<()> {
    let items = memchr::memchr2_iter(b',', b'[', text).count() as f64;
    let strings = memchr::memchr_iter(b'"', text).count() as f64 / 2.0;
    memory.admit(MOVE_BYTES * items + STRING_BYTES * strings + text.len() as f64, "the list")
}

/// The list, checked to be valid JSON. An empty file is an empty list.
pub fn read_json_list(text: &[u8]) -> Result<Cow<'_, str>> {
    if text.trim_ascii().is_empty() {
        return Ok("[]".into());
    }
    if !is_json_list(text) {
        return Err(Error::invalid(format!("expected a JSON list, found `{}`", shown(text.trim_ascii()))));
    }
    match serde_json::from_slice::<&RawValue>(text) {
        Ok(json) => Ok(json.get().into()),
        Err(cause) => Err(Error::invalid(format!("malformed JSON: {cause}"))),
    }
}

/// A string on each line, or in one column of a table.
pub fn read_words(text: &[u8], options: &TableOptions, memory: MemoryLimit) -> Result<Texts> {
    memory.admit(STRING_BYTES * lines(text).count() as f64 + text.len() as f64, "the list")?;
    words(text, options)?.collect()
}

/// Any word could be data here, so there is a header only if the job says so.
fn words<'a>(text: &'a [u8], options: &TableOptions) -> Result<impl Iterator<Item = Result<&'a str>> + use<'a>> {
    let first_line = lines(text).next().map_or(&[][..], |(_, line)| line);
    let mut splitter = Splitter::new(delimiter_of(first_line));
    let column = match options.columns.as_deref() {
        None => None,
        Some([Column::Index(index)]) => Some(*index),
        Some([Column::Name(name)]) => {
            let found = splitter.cells(first_line).position(|cell| unquoted(cell) == name.as_bytes());
            Some(found.ok_or_else(|| Error::invalid(format!("the header has no column `{name}`")))?)
        }
        Some(_) => return Err(Error::invalid("strings come from one column, and `columns` has several")),
    };
    let mut word = move |line: &'a [u8]| {
        let Some(column) = column else { return Ok(utf8(line)?.trim().trim_end_matches([',', ';']).trim_matches('"')) };
        let cell = splitter.cells(line).nth(column).map(unquoted).filter(|cell| !cell.is_empty());
        utf8(cell.ok_or_else(|| Error::invalid(format!("the cell in column {column} (from 0) is empty")))?)
    };
    let rows = lines(text).skip(options.has_header().into());
    Ok(rows.map(move |(start, line)| word(line).map_err(|error| at_line(text, start, error))))
}
