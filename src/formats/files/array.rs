//! Chooses the reader for a file of numbers.

use super::input::InputFile;
use super::{brackets, delimited, market, npy, preamble};
use crate::error::{Error, Result};
use crate::formats::collect::Collector;
use crate::formats::target::Target;
use crate::memory::MemoryLimit;
use crate::ops::{Array, Extent};
use std::path::Path;

/// The first bytes of files that people may take for tables.
const FOREIGN: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "a zip archive, such as .xlsx or .npz"),
    (b"\xd0\xcf\x11\xe0", "an old Excel workbook"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"MATLAB ", "a MATLAB file"),
];

pub fn read_npy(mut file: InputFile, target: Target, memory: MemoryLimit, numbers: impl Collector) -> Result<Array> {
    let len = file.len;
    let array = npy::read(&mut file, len, target, memory, numbers).map_err(|error| error.in_file(file.path))?;
    file.finish()?;
    Ok(Array { extent: flattened(array.extent, target, true), ..array })
}

/// `text` is the contents of `path`.
pub fn read_array(
    text: &[u8],
    path: &Path,
    target: Target,
    memory: MemoryLimit,
    numbers: &mut impl Collector,
) -> Result<Extent> {
    let is_csv = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
    parse_array(text, is_csv, target, memory, numbers).map_err(|error| error.in_file(path))
}

pub(super) fn parse_array(
    text: &[u8],
    is_csv: bool,
    target: Target,
    memory: MemoryLimit,
    numbers: &mut impl Collector,
) -> Result<Extent> {
    if let Some((_, kind)) = FOREIGN.iter().find(|(magic, _)| text.starts_with(magic)) {
        return Err(Error::invalid(format!("it is {kind}; save the array as text, CSV or .npy")));
    }
    if market::recognizes(text) {
        return Ok(flattened(market::read(text, target, memory, numbers)?, target, false));
    }
    let preamble = preamble::read(text, target)?;
    let data = text[preamble.end..].trim_ascii();
    // NumPy and SymPy print a list inside a call, as in array([1, 2]).
    let name_len = data.iter().take_while(|&&byte| byte.is_ascii_alphabetic() || byte == b'.').count();
    let nested = match data[name_len..] {
        [b'(', b'[', .., b')'] if name_len > 0 => {
            let end = text.trim_ascii_end().len();
            brackets::read(&text[..end - 1], end - data.len() + name_len + 1, target, memory, numbers)?
        }
        [b'[' | b'{' | b'(', ..] if name_len == 0 => brackets::read(text, preamble.end, target, memory, numbers)?,
        _ => return Ok(flattened(delimited::read(text, preamble, is_csv, target, memory, numbers)?, target, false)),
    };
    Ok(flattened(nested, target, true))
}

/// One row or one column is a list, unless the file states its axes and the field takes two of them too.
pub(super) fn flattened(extent: Extent, target: Target, states_axes: bool) -> Extent {
    let wants_list = target.min_rank == 1 && !(states_axes && target.max_rank > 1);
    match extent {
        Extent::Shape(shape) if wants_list && shape.len() == 2 && shape.contains(&1) => {
            Extent::Shape(vec![shape[0] * shape[1]])
        }
        extent => extent,
    }
}
