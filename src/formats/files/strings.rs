//! Files of strings, moves or rules. Each function takes a file's text, and perhaps its path for errors.

use crate::error::{Error, Result};
use crate::formats::text::{lines, utf8};
use crate::ops::given::Texts;
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::path::Path;

pub fn is_json_list(text: &[u8]) -> bool {
    text.trim_ascii_start().starts_with(b"[")
}

/// Whether it holds strings, and not rows of numbers.
pub fn holds_words(text: &[u8], digits_are_strings: bool) -> bool {
    if is_json_list(text) { text.contains(&b'"') } else { digits_are_strings || !text.iter().any(u8::is_ascii_digit) }
}

/// The list, checked to be valid JSON. Other text is the list of its lines, so that its reader says what it expected.
pub fn read_json_list<'a>(text: &'a [u8], path: &Path) -> Result<Cow<'a, str>> {
    if !is_json_list(text) {
        let Texts(lines) = read_lines(text, path)?;
        return Ok(serde_json::json!(*lines).to_string().into());
    }
    match serde_json::from_slice::<&RawValue>(text) {
        Ok(json) => Ok(json.get().into()),
        Err(cause) => Err(Error::invalid(format!("malformed JSON: {cause}")).in_file(path)),
    }
}

/// A string on each line, perhaps in quotes and with a separator after it.
pub fn read_lines(text: &[u8], path: &Path) -> Result<Texts> {
    let word = |(_, line)| Ok(utf8(line)?.trim().trim_end_matches([',', ';']).trim_matches('"'));
    lines(text).map(word).collect::<Result<Texts>>().map_err(|error| error.in_file(path))
}
