//! Text with a row on each line, whose cells are parted by spaces, tabs, commas or semicolons.

use super::preamble::{Preamble, is_comment, is_name, unquoted};
use crate::error::{Error, Result};
use crate::formats::collect::Collector;
use crate::formats::parse_size;
use crate::formats::source::{Extent, Target};
use crate::formats::text::{at_line, line_at, lines, shown, utf8};
use crate::ops::{Form, MemoryLimit};

pub fn is_separator(byte: u8) -> bool {
    byte <= b' ' || byte == b',' || byte == b';'
}

/// The length of the cell at the start of `text`, which may be in quotes.
pub fn cell_len(text: &[u8], ends: impl Fn(u8) -> bool) -> usize {
    let quoted = match text {
        [quote @ (b'"' | b'\''), rest @ ..] => rest.iter().position(|byte| byte == quote).map_or(0, |len| len + 2),
        _ => 0,
    };
    text[quoted..].iter().position(|&byte| ends(byte)).map_or(text.len(), |len| quoted + len)
}

fn ambiguous(around: &[u8]) -> Error {
    let cause = "a comma or a space may lie inside a number here; use one kind of separator, and write numbers plainly";
    Error::invalid(format!("at `{}`: {cause}", shown(around)))
}

/// Collects the cells of the row at the start of `text`. Returns their number and the row's length in bytes.
///
/// `room` is how many more numbers there is memory for, and the row also stops at `end`.
pub fn read_row(text: &[u8], end: u8, room: usize, numbers: &mut impl Collector) -> Result<(usize, usize)> {
    let ends_row = |byte: u8| byte == b'\n' || byte == b'\r' || byte == end;
    let (mut at, mut count, mut separator, mut last_cell) = (0, 0, None, 0);
    // Where the row has tabs, a lone space before three digits is more likely a mark of thousands.
    let (mut has_tabs, mut has_thousands) = (false, false);
    while count <= room {
        let gap = &text[at..];
        let gap = &gap[..gap.iter().position(|&byte| !is_separator(byte) || ends_row(byte)).unwrap_or(gap.len())];
        at += gap.len();
        let rest = &text[at..];
        if rest.first().is_none_or(|&byte| ends_row(byte)) || rest.starts_with(b"# ") {
            at += rest.iter().position(|&byte| byte == b'\n' || byte == b'\r' || byte == end).unwrap_or(rest.len());
            break;
        }
        let mut marks = gap.iter().copied().filter(|&byte| byte > b' ');
        let (mark, cell) = (marks.next(), &rest[..cell_len(rest, |byte| is_separator(byte) || byte == end)]);
        if marks.next().is_some() || count == 0 && mark.is_some() {
            return Err(Error::invalid(format!("the cell before `{}` is empty", shown(cell))));
        }
        has_tabs |= count > 0 && gap.contains(&b'\t');
        has_thousands |= count > 0 && gap == b" " && cell.len() == 3 && cell.iter().all(u8::is_ascii_digit);
        let is_padded = gap == b"," && matches!(cell, [b'0', b'0'..=b'9', ..]);
        if count > 0 && *separator.get_or_insert(mark) != mark || is_padded || has_tabs && has_thousands {
            return Err(ambiguous(&text[last_cell..at + cell.len()]));
        }
        numbers.push_saved(unquoted(cell))?;
        (last_cell, at, count) = (at, at + cell.len(), count + 1);

        // The common case: more plain integers, each after the same gap as the last.
        if count > 1 && gap.len() <= 2 && (gap != b" " || !has_tabs) {
            let (first, last, width) = (gap[0], gap[gap.len() - 1], gap.len());
            while let Some(&[a, b, c]) = text.get(at..at + 3)
                && a == first
                && (if width == 1 { first != b',' || b != b'0' || !c.is_ascii_digit() } else { b == last })
                && count <= room
                && let Some(len) = numbers.push_leading(&text[at + width..], is_separator)
            {
                (last_cell, at, count) = (at + width, at + width + len, count + 1);
            }
        }
    }
    Ok((count, at))
}

/// The rows of a text, and where they start.
#[derive(Default)]
pub struct RowLens {
    pub lens: Vec<usize>,
    starts: Vec<usize>,
}

impl RowLens {
    /// Reads from `at` on. Rows end with their lines, or at `end`.
    pub fn read(
        text: &[u8],
        mut at: usize,
        end: u8,
        has_labels: bool,
        limit: (Target, MemoryLimit),
        numbers: &mut impl Collector,
    ) -> Result<Self> {
        let (mut rows, mut total, (target, memory)) = (Self::default(), 0, limit);
        let most = (memory.0 as f64 / target.footprint(1.0)) as usize;
        while at < text.len() {
            let (start, rest) = (at, &text[at..]);
            let mut read = || {
                if is_comment(
                    &rest[..rest.iter().position(|&byte| byte != b' ').map_or(0, |at| rest.len().min(at + 2))],
                ) {
                    return Ok((0, memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())));
                }
                let label = if has_labels { label_len(rest, rows.lens.len())? } else { 0 };
                let (count, len) = read_row(&rest[label..], end, most - total, numbers)?;
                memory.admit(target.footprint((total + count) as f64), "the array")?;
                Ok((count, label + len))
            };
            let (count, len) = read().map_err(|error| at_line(text, start, error))?;
            (at, total) = (at + len + 1, total + count);
            if count > 0 {
                rows.lens.push(count);
                rows.starts.push(start);
            }
        }
        Ok(rows)
    }

    pub fn into_extent(self, text: &[u8], target: Target) -> Result<Extent> {
        let Self { lens, starts } = self;
        match lens.iter().position(|&len| len != lens[0]) {
            Some(row) if target.form != Form::Ragged && !target.is_edges => {
                let (len, first_len, first_line) = (lens[row], lens[0], line_at(text, starts[0]));
                let hint = if row == 1 && first_len <= 2 { "; nor is that line the size of the rest" } else { "" };
                let error =
                    Error::invalid(format!("ragged: {len} numbers, and line {first_line} has {first_len}{hint}"));
                Err(at_line(text, starts[row], error))
            }
            _ => Extent::of_lists(vec![vec![lens.len()], lens]),
        }
    }
}

/// The length of a row's label with its separator. A label is a name or the row's number.
fn label_len(row: &[u8], index: usize) -> Result<usize> {
    let len = cell_len(row, |byte| b",;\t\r\n".contains(&byte));
    let label = unquoted(&row[..len]);
    let is_number = [index, index + 1].iter().any(|number| label == number.to_string().as_bytes());
    match row.get(len) {
        Some(b',' | b';' | b'\t') if is_number || is_name(label) => Ok(len + 1),
        _ if label.is_empty() => Ok(0),
        _ => Err(Error::invalid(format!("the header's first cell is empty, but `{}` is no row label", shown(label)))),
    }
}

pub fn read(
    text: &[u8],
    preamble: Preamble,
    is_csv: bool,
    target: Target,
    memory: MemoryLimit,
    numbers: &mut impl Collector,
) -> Result<Extent> {
    let mut rows = RowLens::read(text, preamble.end, b'\n', preamble.has_labels, (target, memory), numbers)?;
    let Some((&first_len, rest)) = rows.lens.split_first() else {
        return Err(Error::invalid("holds no numbers; write an empty array as []"));
    };
    if target.is_edges || preamble.has_labels || rest.is_empty() {
        return rows.into_extent(text, target);
    }
    let (first_line, total) = (lines(&text[rows.starts[0]..]).next().map_or(&[][..], |line| line.1), rest.iter().sum());
    let width = Some(rest[0]).filter(|&width| rest.iter().all(|&len| len == width));
    let first = || {
        let cells = first_line.split(|&byte| is_separator(byte)).filter(|cell| !cell.is_empty()).take(first_len);
        cells.map(|cell| utf8(unquoted(cell)).and_then(parse_size).map_or(usize::MAX, |size| size as usize))
    };
    let is_list_size = target.min_rank == 1 && first().eq([total]);
    let is_matrix_size =
        target.max_rank > 1 && (first().eq([rest.len()]) || width.is_some_and(|width| first().eq([rest.len(), width])));
    let may_be_data = match target.form {
        Form::Ragged => true,
        Form::Rectangular => width == Some(first_len),
        Form::Square => width == Some(first_len) && first_len == rest.len() + 1,
    };
    // With index=False, pandas heads the columns 0, 1, 2 and so on.
    let is_header = target.form == Form::Square && width == Some(rest.len()) && first().eq(0..rest.len());
    if (is_list_size || is_matrix_size) && may_be_data && target.form != Form::Square && !preamble.has_header && !is_csv
    {
        let remedy = "remove it if it is, and else put the array in brackets or under a header line";
        let error = Error::invalid(format!("`{}` may be the array's size; {remedy}", shown(first_line.trim_ascii())));
        return Err(at_line(text, rows.starts[0], error));
    }
    if is_header || (is_list_size || is_matrix_size) && !may_be_data {
        numbers.discard(first_len);
        if is_list_size {
            return Ok(Extent::Shape(vec![total]));
        }
        rows.lens.remove(0);
        rows.starts.remove(0);
    }
    rows.into_extent(text, target)
}
