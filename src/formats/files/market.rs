//! Matrix Market files. They are read here, since the libraries for them pass numbers through floats or words.

use crate::error::{Error, Result};
use crate::expr::Number;
use crate::formats::collect::Collector;
use crate::formats::number::{check_saved_digits, parse_size};
use crate::formats::target::{Extent, Target};
use crate::formats::text::{at_line, lines, shown, utf8};
use crate::memory::MemoryLimit;
use dashu_ratio::RBig;

const BANNER: &[u8] = b"%%MatrixMarket";

pub fn recognizes(text: &[u8]) -> bool {
    text.trim_ascii_start().get(..BANNER.len()).is_some_and(|start| start.eq_ignore_ascii_case(BANNER))
}

struct Banner {
    is_sparse: bool,
    /// Its entries are places alone, each holding 1.
    is_pattern: bool,
    /// If only the lower triangle is stored, the factor that gives the upper one.
    mirror: Option<i8>,
}

impl Banner {
    fn parse(line: &[u8], target: Target) -> Result<Self> {
        let lowered = utf8(line)?.to_lowercase();
        let unknown = || {
            Error::invalid(format!(
                "`{}` is not a kind of matrix that is read",
                shown(line[BANNER.len()..].trim_ascii())
            ))
        };
        let [_, "matrix", format @ ("array" | "coordinate"), field, symmetry] =
            lowered.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Err(unknown());
        };
        let (is_sparse, is_pattern) = (format == "coordinate", field == "pattern");
        let is_known = matches!(field, "integer" | "unsigned-integer" | "real" | "double") || is_pattern && is_sparse;
        let mirror = match symmetry {
            _ if !is_known => {
                return Err(unknown());
            }
            "general" => None,
            "symmetric" | "hermitian" => Some(1),
            "skew-symmetric" => Some(-1),
            _ => return Err(unknown()),
        };
        if is_sparse && target.is_edges {
            return Err(Error::invalid("a coordinate file is a graph's matrix; give it as `adjacency`"));
        }
        Ok(Self { is_sparse, is_pattern, mirror })
    }
}

fn cells(line: &[u8]) -> Vec<&[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|cell| !cell.is_empty()).collect()
}

fn size(cell: &[u8]) -> Result<usize> {
    Ok(parse_size(utf8(cell)?)? as usize)
}

pub fn read<C: Collector>(text: &[u8], target: Target, memory: MemoryLimit, numbers: &mut C) -> Result<Extent> {
    let mut all = lines(text);
    let (start, banner) = all.next().expect("the banner is a line");
    let banner = Banner::parse(banner.trim_ascii(), target).map_err(|error| at_line(text, start, error))?;
    let mut data = all.filter(|(_, line)| !line.trim_ascii_start().starts_with(b"%"));
    let (start, sizes) = data.next().ok_or_else(|| Error::invalid("it has no line of sizes"))?;
    let read_sizes = || {
        let (rows, cols, stored) =
            match (&cells(sizes).into_iter().map(size).collect::<Result<Vec<_>>>()?[..], banner.is_sparse) {
                (&[rows, cols, stored], true) => (rows, cols, Some(stored)),
                (&[rows, cols], false) => (rows, cols, None),
                _ => return Err(Error::invalid(format!("`{}` is not its sizes", shown(sizes)))),
            };
        if banner.mirror.is_some() && rows != cols {
            return Err(Error::invalid("a symmetric matrix is square"));
        }
        target.admit(&[rows, cols], memory)?;
        let dense = banner
            .mirror
            .map_or(rows * cols, |sign| (rows * rows).saturating_add_signed(sign as isize * rows as isize) / 2);
        memory.admit(64.0 * stored.unwrap_or(dense) as f64, "its entries")?;
        Ok((rows, cols, stored.unwrap_or(dense)))
    };
    let (rows, cols, stored) = read_sizes().map_err(|error| at_line(text, start, error))?;

    let top = |col: usize| banner.mirror.map_or(0, |sign| col + usize::from(sign < 0));
    let mut column_major = (0..cols).flat_map(|col| (top(col)..rows).map(move |row| (row, col)));
    let (mut entries, mut count) = (Vec::<(usize, Number)>::new(), 0);
    let mut sides = [false; 2];
    for (start, line) in data {
        let mut entry = || {
            let index = |cell, len| match size(cell)? {
                index if (1..=len).contains(&index) => Ok(index - 1),
                index => Err(Error::invalid(format!("the index {index} is not from 1 to {len}"))),
            };
            let ((row, col), value) = match (&cells(line)[..], banner.is_sparse, banner.is_pattern) {
                _ if count == stored => {
                    return Err(Error::invalid(format!("there are more than the {stored} entries stated")));
                }
                (&[row, col], true, true) => ((index(row, rows)?, index(col, cols)?), &b"1"[..]),
                (&[row, col, value], true, false) => ((index(row, rows)?, index(col, cols)?), value),
                (&[value], false, _) => (column_major.next().expect("fewer than all are read"), value),
                _ => return Err(Error::invalid(format!("`{}` is not one entry", shown(line)))),
            };
            let value = check_saved_digits(value).and_then(|()| C::parse(utf8(value)?))?;
            if let Some(sign) = banner.mirror.filter(|_| row != col) {
                sides[usize::from(row < col)] = true;
                entries.push((col * cols + row, if sign < 0 { value.clone().negated() } else { value.clone() }));
            }
            entries.push((row * cols + col, value));
            if sides == [true; 2] {
                Err(Error::invalid("a symmetric file stores one triangle, and this has both"))
            } else {
                Ok(())
            }
        };
        entry().map_err(|error| at_line(text, start, error))?;
        count += 1;
    }
    if count < stored {
        return Err(at_line(
            text,
            text.trim_ascii_end().len(),
            Error::invalid(format!("it ends after {count} of {stored} entries")),
        ));
    }
    // Entries at one place add up, as in SciPy.
    entries.sort_by_key(|&(place, _)| place);
    let mut runs = entries.chunk_by(|a, b| a.0 == b.0).peekable();
    for place in 0..rows * cols {
        match runs.next_if(|run| run[0].0 == place) {
            Some(run) => numbers.push_number(
                run.iter().fold(RBig::ZERO, |sum, (_, value)| sum + value.clone().into_fraction()).into(),
            )?,
            None => numbers.push_word(false, 0),
        }
    }
    Ok(Extent::Shape(vec![rows, cols]))
}
