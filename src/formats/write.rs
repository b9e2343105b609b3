//! Values as JSON and as plain text.

use crate::ops::Value;
use std::io::{Result, Write};

/// Readers that use doubles are exact up to here; larger numbers go in strings.
const LARGEST_BARE: u64 = 1 << 53;

pub fn write_string(out: &mut impl Write, text: &str) -> Result<()> {
    Ok(serde_json::to_writer(out, text)?)
}

#[inline]
fn write_word(out: &mut impl Write, word: u64, quoted: bool) -> Result<()> {
    let mut digits = itoa::Buffer::new();
    if quoted { write!(out, "\"{}\"", digits.format(word)) } else { out.write_all(digits.format(word).as_bytes()) }
}

#[inline]
fn write_joined<W: Write, T>(
    out: &mut W,
    items: impl IntoIterator<Item = T>,
    separator: &[u8],
    mut write: impl FnMut(&mut W, T) -> Result<()>,
) -> Result<()> {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        if index > 0 {
            out.write_all(separator)?;
        }
        write(out, item)
    })
}

pub fn write_json<W: Write>(out: &mut W, value: &Value) -> Result<()> {
    match value {
        Value::Null => return out.write_all(b"null"),
        Value::Natural(natural) => return write_word(out, *natural, *natural > LARGEST_BARE),
        Value::Residue(modulus, residue) => return write_word(out, *residue, modulus.get() > LARGEST_BARE),
        Value::Exact(integer) => return write!(out, "\"{integer}\""),
        Value::Text(text) => return write_string(out, text),
        Value::Object(members) => {
            out.write_all(b"{")?;
            write_joined(out, members, b",", |out, (key, member)| {
                write!(out, "\"{key}\":")?;
                write_json(out, member)
            })?;
            return out.write_all(b"}");
        }
        Value::Residues(..) | Value::Table(_) | Value::List(_) => out.write_all(b"[")?,
    }
    write_joined(out, value.items(), b",", |out, item| write_json(out, &item))?;
    out.write_all(b"]")
}

/// A scalar or a flat list on a line, a matrix a row a line, an object a `key: value` line for each key.
pub fn write_plain<W: Write>(out: &mut W, value: &Value) -> Result<()> {
    match value {
        Value::Object(members) => members.iter().try_for_each(|(key, member)| {
            let gap = if is_nested(member) {
                "\n"
            } else if member.list_len() == Some(0) {
                ""
            } else {
                " "
            };
            write!(out, "{key}:{gap}")?;
            write_plain(out, member)
        }),
        Value::List(items) if is_nested(value) => {
            // A blank line parts items that take several lines.
            let is_block = |item: &Value| is_nested(item) || matches!(item, Value::Object(_));
            write_joined(out, items, if items.iter().any(is_block) { b"\n" } else { b"" }, write_plain)
        }
        _ if value.list_len().is_some() => {
            write_joined(out, value.items(), b" ", |out, item| write_bare(out, &item))?;
            out.write_all(b"\n")
        }
        _ => write_bare(out, value).and_then(|()| out.write_all(b"\n")),
    }
}

fn is_nested(value: &Value) -> bool {
    let is_compound = |item: &Value| item.list_len().is_some() || matches!(item, Value::Object(_));
    matches!(value, Value::List(items) if items.iter().any(is_compound))
}

#[inline]
fn write_bare(out: &mut impl Write, scalar: &Value) -> Result<()> {
    match scalar {
        Value::Natural(word) | Value::Residue(_, word) => write_word(out, *word, false),
        Value::Exact(integer) => write!(out, "{integer}"),
        Value::Text(text) => out.write_all(text.as_bytes()),
        _ => write_json(out, scalar),
    }
}
