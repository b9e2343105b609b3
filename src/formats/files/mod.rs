//! Arrays in files, as people and programs save them. A file's kind is told from its contents.

mod brackets;
mod delimited;
mod graph6;
mod market;
mod npy;
mod preamble;
#[cfg(test)]
mod tests;

pub use graph6::{Graph6, read_graph6};

use super::collect::Collector;
use super::target::{Extent, Target};
use super::text::{lines, read_text, utf8};
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use std::path::Path;

/// The first bytes of files that people may take for tables.
const FOREIGN: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "a zip archive, such as .xlsx or .npz"),
    (b"\xd0\xcf\x11\xe0", "an old Excel workbook"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"MATLAB ", "a MATLAB file"),
];

pub fn read_array(path: &Path, target: Target, memory: MemoryLimit, numbers: &mut impl Collector) -> Result<Extent> {
    // The decoder leaves alone what has no byte-order mark, so a binary file comes through as it is.
    let bytes = read_text(Some(path), memory)?;
    let is_csv = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
    parse_array(&bytes, is_csv, target, memory, numbers).map_err(|error| error.in_file(path))
}

fn parse_array(
    bytes: &[u8],
    is_csv: bool,
    target: Target,
    memory: MemoryLimit,
    numbers: &mut impl Collector,
) -> Result<Extent> {
    if let Some((_, kind)) = FOREIGN.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(Error::invalid(format!("it is {kind}; save the array as text, CSV or .npy")));
    }
    let (extent, is_nested) = if bytes.starts_with(npy::MAGIC) {
        (npy::read(bytes, target, memory, numbers)?, true)
    } else if market::recognizes(bytes) {
        (market::read(bytes, target, memory, numbers)?, false)
    } else {
        let preamble = preamble::read(bytes, target)?;
        // NumPy and SymPy print a list inside a call, as in array([1, 2]).
        let data = bytes[preamble.end..].trim_ascii();
        let name = data.iter().take_while(|&&byte| byte.is_ascii_alphabetic() || byte == b'.').count();
        match data[name..] {
            [b'(', b'[', .., b')'] if name > 0 => {
                let end = bytes.trim_ascii_end().len();
                (brackets::read(&bytes[..end - 1], end - data.len() + name + 1, target, memory, numbers)?, true)
            }
            [b'[' | b'{' | b'(', ..] if name == 0 => {
                (brackets::read(bytes, preamble.end, target, memory, numbers)?, true)
            }
            _ => (delimited::read(bytes, preamble, is_csv, target, memory, numbers)?, false),
        }
    };
    // One row or one column is a list, unless the file says that it has two axes and the field takes that too.
    Ok(match extent {
        Extent::Shape(shape)
            if target.min_rank == 1
                && shape.len() == 2
                && shape.contains(&1)
                && !(is_nested && target.max_rank > 1) =>
        {
            Extent::Shape(vec![shape[0] * shape[1]])
        }
        extent => extent,
    })
}

/// Whether a file holds strings, and not rows of numbers. Lines of digits are strings if there is an alphabet.
pub fn holds_words(path: &Path, has_alphabet: bool, memory: MemoryLimit) -> Result<bool> {
    let text = read_text(Some(path), memory)?;
    let is_json = text.trim_ascii_start().starts_with(b"[");
    Ok(if is_json { text.contains(&b'"') } else { has_alphabet || !text.iter().any(u8::is_ascii_digit) })
}

/// A file of JSON as it is, or else its lines as a JSON list of strings.
pub fn read_words(path: &Path, memory: MemoryLimit) -> Result<String> {
    let text = read_text(Some(path), memory)?;
    let json = || {
        if text.trim_ascii_start().starts_with(b"[") {
            let json = serde_json::from_slice::<&serde_json::value::RawValue>(&text);
            return json
                .map(|json| json.get().into())
                .map_err(|cause| Error::invalid(format!("malformed JSON: {cause}")));
        }
        let word = |(_, line)| Ok(utf8(line)?.trim().trim_end_matches([',', ';']).trim_matches('"'));
        Ok(serde_json::json!(lines(&text).map(word).collect::<Result<Vec<&str>>>()?).to_string())
    };
    json().map_err(|error| error.in_file(path))
}
