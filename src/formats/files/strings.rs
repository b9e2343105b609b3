//! Files of strings, moves or rules. Each function takes a file's text, and perhaps its path for errors.

use crate::error::{Error, Result};
use crate::formats::text::{lines, shown, utf8};
use crate::ops::given::Texts;
use serde_json::value::RawValue;
use std::path::Path;

pub fn is_json_list(text: &[u8]) -> bool {
    text.trim_ascii_start().starts_with(b"[")
}

/// Whether it holds strings, and not rows of numbers.
pub fn holds_words(text: &[u8], digits_are_strings: bool) -> bool {
    if is_json_list(text) { text.contains(&b'"') } else { digits_are_strings || !text.iter().any(u8::is_ascii_digit) }
}

/// The list, checked to be valid JSON. A blank file is the empty list.
pub fn read_json_list<'a>(text: &'a [u8], path: &Path) -> Result<&'a str> {
    let cause = match serde_json::from_slice::<&RawValue>(text) {
        _ if text.trim_ascii().is_empty() => return Ok("[]"),
        _ if !is_json_list(text) => format!("expected a JSON list, found `{}`", shown(text.trim_ascii())),
        Ok(json) => return Ok(json.get()),
        Err(cause) => format!("malformed JSON: {cause}"),
    };
    Err(Error::invalid(cause).in_file(path))
}

/// A string on each line, perhaps in quotes and with a separator after it.
pub fn read_lines(text: &[u8], path: &Path) -> Result<Texts> {
    let word = |(_, line)| Ok(utf8(line)?.trim().trim_end_matches([',', ';']).trim_matches('"'));
    lines(text).map(word).collect::<Result<Texts>>().map_err(|error| error.in_file(path))
}
