//! Arrays in text files: numbers separated by white space, a row on each line.

use super::collect::Collector;
use super::source::Target;
use crate::error::{Error, Result};
use crate::ops::MemoryLimit;
use std::io::{BufRead, Read};
use std::path::Path;

/// Reads a rectangular array, and returns its shape.
pub fn read(path: &Path, target: Target, memory: MemoryLimit, numbers: &mut impl Collector) -> Result<Vec<usize>> {
    let mut first_row = None;
    let lens = read_rows(path, target, memory, numbers, |line_number, len| {
        match *first_row.get_or_insert((line_number, len)) {
            (first_line, cols) if cols != len => {
                Err(Error::invalid(format!("ragged: {len} numbers, and line {first_line} has {cols}")))
            }
            _ => Ok(()),
        }
    })?;
    let (rows, cols) = (lens.len(), lens.first().copied().unwrap_or(0));
    Ok(if target.min_rank == 1 && rows.min(cols) <= 1 { vec![rows * cols] } else { vec![rows, cols] })
}

/// Returns the length of each line that is not blank. `check_row` sees each line's number and length.
pub fn read_rows(
    path: &Path,
    target: Target,
    memory: MemoryLimit,
    numbers: &mut impl Collector,
    mut check_row: impl FnMut(usize, usize) -> Result<()>,
) -> Result<Vec<usize>> {
    let io_error = |cause| Error::io(path, cause);
    let mut reader = super::text_reader(std::fs::File::open(path).map_err(io_error)?);
    let (mut line, mut lens, mut total) = (Vec::new(), Vec::new(), 0);
    for line_number in 1.. {
        line.clear();
        if reader.by_ref().take(memory.0 / 4 + 1).read_until(b'\n', &mut line).map_err(io_error)? == 0 {
            break;
        }
        let at_line = |error: Error| error.at(format_args!("{}, line {line_number}", path.display()));
        memory.admit(4.0 * line.len() as f64, "the line").map_err(at_line)?;
        // Some spreadsheets end their lines with a lone carriage return.
        for row in line.split(|&byte| byte == b'\r') {
            let before = total;
            for token in row.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty()) {
                numbers.push(token).map_err(at_line)?;
                total += 1;
                if total % (1 << 16) == 0 {
                    memory.admit(target.footprint(total as f64), "the array").map_err(at_line)?;
                }
            }
            if total > before {
                check_row(line_number, total - before).map_err(at_line)?;
                lens.push(total - before);
            }
        }
    }
    if lens.is_empty() {
        return Err(Error::invalid(format!("{} holds no numbers; write an empty array as []", path.display())));
    }
    Ok(lens)
}
