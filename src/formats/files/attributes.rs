//! The dictionary that ends a line of a NetworkX edge list, as in `0 1 {'weight': 3}`.

use super::cells::unquoted;
use crate::error::{Error, Result};
use crate::formats::text::shown;

/// The edge's weight, or `None` if the dictionary holds no number.
pub fn weight(dictionary: &[u8]) -> Result<Option<&[u8]>> {
    let refusal = |cause: &str| Error::invalid(format!("`{}` {cause}", shown(dictionary)));
    let [b'{', inside @ .., b'}'] = dictionary.trim_ascii() else { return Err(refusal("is no whole dictionary")) };
    let mut has_other_number = false;
    for item in split_outside_nesting(inside, b',').filter(|item| !item.trim_ascii().is_empty()) {
        let mut parts = split_outside_nesting(item, b':');
        let (Some(key), Some(value)) = (parts.next(), parts.next()) else { return Err(refusal("is no dictionary")) };
        let value = without_numpy_type(value.trim_ascii());
        if unquoted(key) == b"weight" {
            return Ok(Some(value));
        }
        has_other_number |= value.first().is_some_and(|&first| first.is_ascii_digit() || first == b'-');
    }
    if has_other_number {
        return Err(refusal("has a number that is not called 'weight'; to give each edge 1, give `columns`: [0, 1]"));
    }
    Ok(None)
}

/// The parts between the marks that lie in no string and no brackets.
fn split_outside_nesting(text: &[u8], mark: u8) -> impl Iterator<Item = &[u8]> {
    let mut depth = 0usize;
    let mut quote = None;
    let mut is_escaped = false;
    text.split(move |&byte| {
        match (quote, byte) {
            (Some(open), _) if byte == open && !is_escaped => quote = None,
            (Some(_), _) => {}
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            (None, _) => {}
        }
        is_escaped = byte == b'\\' && !is_escaped;
        byte == mark && depth == 0 && quote.is_none()
    })
}

/// NumPy prints its scalars as in `np.int64(3)`.
fn without_numpy_type(value: &[u8]) -> &[u8] {
    let call = value.strip_prefix(b"np.").and_then(|call| call.strip_suffix(b")"));
    call.and_then(|call| call.splitn(2, |&byte| byte == b'(').nth(1)).unwrap_or(value)
}
