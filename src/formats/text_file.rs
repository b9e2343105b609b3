//! Arrays in text files: numbers separated by white space, a row on each line.

use super::collect::Collector;
use super::source::Target;
use crate::error::{Error, Result};
use crate::ops::{Array, MemoryLimit};
use std::io::{BufRead, Read};
use std::path::Path;

pub fn read(path: &Path, target: Target, memory: MemoryLimit) -> Result<Array> {
    let io_error = |cause| Error::io(path, cause);
    let mut reader = super::text_reader(std::fs::File::open(path).map_err(io_error)?);
    let mut numbers = Collector::new(target.modulus);
    let (mut line, mut rows, mut first_row) = (Vec::new(), 0, None);
    for line_number in 1.. {
        line.clear();
        if reader.by_ref().take(memory.0 / 4 + 1).read_until(b'\n', &mut line).map_err(io_error)? == 0 {
            break;
        }
        let at_line = |error: Error| error.at(format_args!("{}, line {line_number}", path.display()));
        memory.admit(4.0 * line.len() as f64, "the line").map_err(at_line)?;
        let mut len = 0;
        for token in line.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty()) {
            numbers.push(token).map_err(at_line)?;
            len += 1;
        }
        if len == 0 {
            continue;
        }
        let (first_line, cols) = *first_row.get_or_insert((line_number, len));
        if len != cols {
            return Err(at_line(Error::invalid(format!("ragged: {len} numbers, and line {first_line} has {cols}"))));
        }
        rows += 1;
        memory.admit(target.footprint((rows * cols) as f64), "the array").map_err(at_line)?;
    }
    let cols = first_row.map_or(0, |(_, cols)| cols);
    let shape = if target.min_rank == 1 && rows.min(cols) <= 1 { vec![rows * cols] } else { vec![rows, cols] };
    Ok(Array { shape, entries: numbers.finish() })
}
