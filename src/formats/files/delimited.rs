//! Text with a row on each line, whose cells are parted by spaces, tabs, commas or semicolons.

use super::preamble::{Preamble, is_comment, is_name, unquoted};
use crate::error::{Error, Result};
use crate::formats::collect::Collector;
use crate::formats::parse_size;
use crate::formats::target::{Extent, Target};
use crate::formats::text::{at_line, line_at, lines, shown, utf8};
use crate::memory::MemoryLimit;
use crate::ops::Form;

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
    if room > 0
        && let Some(len) = numbers.push_leading(text, is_separator)
    {
        (at, count) = (len, 1);
        if ends_row(text[at]) {
            return Ok((count, at));
        }
    }
    while count <= room {
        let gap = &text[at..];
        let gap = &gap[..gap.iter().position(|&byte| !is_separator(byte) || ends_row(byte)).unwrap_or(gap.len())];
        at += gap.len();
        let rest = &text[at..];
        // NetworkX ends an edge with its attributes.
        let is_bare_edge = count == 2
            && rest.strip_prefix(b"{}").is_some_and(|after| after.first().is_none_or(|&byte| ends_row(byte)));
        if rest.first().is_none_or(|&byte| ends_row(byte))
            || is_bare_edge
            || is_comment(rest) && (count == 0 || rest.starts_with(b"# "))
        {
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

/// Consecutive rows of one length.
struct Run {
    len: usize,
    rows: usize,
    /// Where the first of them starts.
    start: usize,
}

/// The lengths of a text's rows. The first row is a run of its own, since it may not be data.
#[derive(Default)]
pub struct RowLens(Vec<Run>);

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
        let (mut runs, mut rows, mut total, (target, memory)) = (Vec::<Run>::new(), 0, 0, limit);
        let most = (memory.bytes() as f64 / target.footprint(1.0)) as usize;
        while at < text.len() {
            let (start, rest) = (at, &text[at..]);
            let mut read = || {
                let label = if has_labels && !is_comment(rest) { label_len(rest, rows)? } else { 0 };
                let (count, len) = read_row(&rest[label..], end, most - total, numbers)?;
                if total + count > most {
                    memory.admit(target.footprint((total + count) as f64), "the array")?;
                }
                Ok((count, label + len))
            };
            let (len, bytes) = read().map_err(|error| at_line(text, start, error))?;
            (at, total, rows) = (at + bytes + 1, total + len, rows + usize::from(len > 0));
            match &mut runs[..] {
                _ if len == 0 => {}
                [_, .., last] if last.len == len => last.rows += 1,
                _ => runs.push(Run { len, rows: 1, start }),
            }
        }
        Ok(Self(runs))
    }

    pub fn into_extent(self, text: &[u8], target: Target) -> Result<Extent> {
        let Self(runs) = self;
        match (runs.iter().position(|run| run.len != runs[0].len), runs.first()) {
            (_, None) => Ok(Extent::Shape(vec![0])),
            (None, Some(first)) => Ok(Extent::Shape(vec![runs.iter().map(|run| run.rows).sum(), first.len])),
            _ if target.form == Form::Ragged || target.is_edges => {
                Ok(Extent::Ragged(runs.iter().flat_map(|run| std::iter::repeat_n(run.len, run.rows)).collect()))
            }
            (Some(other), Some(first)) => {
                let hint = if other == 1 && first.len <= 2 { "; nor is that line the size of the rest" } else { "" };
                let (other, line) = (&runs[other], line_at(text, first.start));
                let error =
                    Error::invalid(format!("ragged: {} numbers, and line {line} has {}{hint}", other.len, first.len));
                Err(at_line(text, other.start, error))
            }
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
    let Some((&Run { len: first_len, start, .. }, rest)) = rows.0.split_first() else {
        return Err(Error::invalid("holds no numbers; write an empty array as []"));
    };
    if target.is_edges || preamble.has_labels || rest.is_empty() {
        // Under a header, an edge that is short of the others has an empty cell.
        return rows.into_extent(text, Target { is_edges: target.is_edges && !preamble.has_header, ..target });
    }
    let (first_line, total) =
        (lines(&text[start..]).next().map_or(&[][..], |line| line.1), rest.iter().map(|run| run.len * run.rows).sum());
    let (height, width) = (rest.iter().map(|run| run.rows).sum(), (rest.len() == 1).then_some(rest[0].len));
    let first = || {
        let cells = first_line.split(|&byte| is_separator(byte)).filter(|cell| !cell.is_empty()).take(first_len);
        cells.map(|cell| utf8(unquoted(cell)).and_then(parse_size).map_or(usize::MAX, |size| size as usize))
    };
    let is_list_size = target.min_rank == 1 && first().eq([total]);
    let is_matrix_size =
        target.max_rank > 1 && (first().eq([height]) || width.is_some_and(|width| first().eq([height, width])));
    let may_be_data = match target.form {
        Form::Ragged => true,
        Form::Rectangular => width == Some(first_len),
        Form::Square => width == Some(first_len) && first_len == height + 1,
    };
    // With index=False, pandas heads the columns 0, 1, 2 and so on.
    let is_header = target.form == Form::Square && width == Some(height) && first().eq(0..height);
    if (is_list_size || is_matrix_size) && may_be_data && target.form != Form::Square && !preamble.has_header && !is_csv
    {
        let remedy = "remove it if it is, and else put the array in brackets or under a header line";
        let error = Error::invalid(format!("`{}` may be the array's size; {remedy}", shown(first_line.trim_ascii())));
        return Err(at_line(text, start, error));
    }
    if is_header || (is_list_size || is_matrix_size) && !may_be_data {
        numbers.discard(first_len);
        if is_list_size {
            return Ok(Extent::Shape(vec![total]));
        }
        rows.0.remove(0);
    }
    rows.into_extent(text, target)
}
