//! Text with a row on each line, whose cells are parted by spaces, tabs, commas or semicolons.

use super::preamble::{Preamble, is_comment, is_name, unquoted};
use crate::error::{Error, Result};
use crate::formats::collect::Collector;
use crate::formats::number::parse_size;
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
    let mut row = RowSoFar { len: 0, cells: 0, last_cell: 0 };
    if room > 0
        && let Some(len) = numbers.push_leading(text, is_separator)
    {
        row.add_cell(0, len);
        if ends_row(text[len]) {
            return Ok((row.cells, row.len));
        }
    }
    let mut separators = Separators::default();
    while row.cells <= room {
        let unread = &text[row.len..];
        let gap_len = unread.iter().position(|&byte| !is_separator(byte) || ends_row(byte)).unwrap_or(unread.len());
        let (gap, rest) = unread.split_at(gap_len);
        if has_no_more_cells(rest, row.cells, ends_row) {
            row.len += gap_len + rest.iter().position(|&byte| ends_row(byte)).unwrap_or(rest.len());
            break;
        }

        let cell = &rest[..cell_len(rest, |byte| is_separator(byte) || byte == end)];
        let mut marks = gap.iter().copied().filter(|&byte| byte > b' ');
        let mark = marks.next();
        if marks.next().is_some() || row.cells == 0 && mark.is_some() {
            return Err(Error::invalid(format!("the cell before `{}` is empty", shown(cell))));
        }
        if row.cells > 0 && !separators.surely_part(gap, mark, cell) {
            return Err(ambiguous(&text[row.last_cell..row.len + gap_len + cell.len()]));
        }
        numbers.push_saved(unquoted(cell))?;
        row.add_cell(gap_len, cell.len());

        if row.cells > 1 && gap_len <= 2 && (gap != b" " || !separators.has_tabs) {
            row.read_plain_integers(text, gap, room, numbers);
        }
    }
    Ok((row.cells, row.len))
}

/// Whether what follows so many cells is the row's end or a comment.
#[inline(always)]
fn has_no_more_cells(rest: &[u8], cells: usize, ends_row: impl Fn(u8) -> bool) -> bool {
    let is_end = |rest: &[u8]| rest.first().is_none_or(|&byte| ends_row(byte));
    // NetworkX ends an edge with its attributes.
    let is_bare_edge = cells == 2 && rest.strip_prefix(b"{}").is_some_and(is_end);
    is_end(rest) || is_bare_edge || is_comment(rest) && (cells == 0 || rest.starts_with(b"# "))
}

struct RowSoFar {
    /// The bytes that have been read.
    len: usize,
    cells: usize,
    /// Where the last cell starts.
    last_cell: usize,
}

impl RowSoFar {
    #[inline(always)]
    fn add_cell(&mut self, gap_len: usize, cell_len: usize) {
        self.last_cell = self.len + gap_len;
        self.len = self.last_cell + cell_len;
        self.cells += 1;
    }

    /// The common case: plain integers, each after the same `gap` of one or two bytes. It stops at anything else.
    #[inline(always)]
    fn read_plain_integers(&mut self, text: &[u8], gap: &[u8], room: usize, numbers: &mut impl Collector) {
        let width = gap.len();
        let first = gap[0];
        let last = gap[width - 1];
        // A comma before a padded number, as in 1,000, is left to the checks of the general case.
        let has_same_gap = |a: u8, b: u8, c: u8| {
            a == first && if width == 1 { first != b',' || b != b'0' || !c.is_ascii_digit() } else { b == last }
        };
        while let Some(&[a, b, c]) = text.get(self.len..self.len + 3)
            && has_same_gap(a, b, c)
            && self.cells <= room
            && let Some(len) = numbers.push_leading(&text[self.len + width..], is_separator)
        {
            self.add_cell(width, len);
        }
    }
}

/// What the gaps between one row's cells have been like.
#[derive(Default)]
struct Separators {
    /// Once there has been a gap, its comma or semicolon, or `Some(None)` if it was blank.
    mark: Option<Option<u8>>,
    has_tabs: bool,
    /// A lone space has come before three digits.
    has_space_before_thousands: bool,
}

impl Separators {
    /// Notes a gap with its `mark`, and says whether the row's gaps all part numbers and lie inside none.
    ///
    /// A mix of separators may be decimal commas. A comma before a padded number, or a space before three digits in a
    /// row that has tabs, may mark thousands.
    #[inline(always)]
    fn surely_part(&mut self, gap: &[u8], mark: Option<u8>, next_cell: &[u8]) -> bool {
        self.has_tabs |= gap.contains(&b'\t');
        self.has_space_before_thousands |=
            gap == b" " && next_cell.len() == 3 && next_cell.iter().all(u8::is_ascii_digit);
        let is_mixed = *self.mark.get_or_insert(mark) != mark;
        let is_padded = gap == b"," && matches!(next_cell, [b'0', b'0'..=b'9', ..]);
        !(is_mixed || is_padded || self.has_tabs && self.has_space_before_thousands)
    }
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
pub struct RowLens {
    runs: Vec<Run>,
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
        let (target, memory) = limit;
        let most_numbers = (memory.bytes() as f64 / target.footprint(1.0)) as usize;
        let mut lens = Self::default();
        let mut rows = 0;
        let mut total = 0;
        while at < text.len() {
            let start = at;
            let row = &text[start..];
            let at_row = |error| at_line(text, start, error);
            let label = if has_labels && !is_comment(row) { label_len(row, rows).map_err(at_row)? } else { 0 };
            let (cells, bytes) = read_row(&row[label..], end, most_numbers - total, numbers).map_err(at_row)?;
            total += cells;
            if total > most_numbers {
                memory.admit(target.footprint(total as f64), "the array").map_err(at_row)?;
            }
            at += label + bytes + 1;
            if cells > 0 {
                lens.push(cells, start);
                rows += 1;
            }
        }
        Ok(lens)
    }

    #[inline]
    fn push(&mut self, len: usize, start: usize) {
        match &mut self.runs[..] {
            [_, .., last] if last.len == len => last.rows += 1,
            _ => self.runs.push(Run { len, rows: 1, start }),
        }
    }

    pub fn into_extent(self, text: &[u8], target: Target) -> Result<Extent> {
        let runs = self.runs;
        let Some(first) = runs.first() else { return Ok(Extent::Shape(vec![0])) };
        let Some(odd_index) = runs.iter().position(|run| run.len != first.len) else {
            return Ok(Extent::Shape(vec![runs.iter().map(|run| run.rows).sum(), first.len]));
        };
        if target.form == Form::Ragged || target.is_edges {
            return Ok(Extent::Ragged(runs.iter().flat_map(|run| std::iter::repeat_n(run.len, run.rows)).collect()));
        }
        let odd = &runs[odd_index];
        let first_line = line_at(text, first.start);
        let hint = if odd_index == 1 && first.len <= 2 { "; nor is that line the size of the rest" } else { "" };
        let message = format!("ragged: {} numbers, and line {first_line} has {}{hint}", odd.len, first.len);
        Err(at_line(text, odd.start, Error::invalid(message)))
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
    let Some((&Run { len: first_len, start, .. }, below)) = rows.runs.split_first() else {
        return Err(Error::invalid("holds no numbers; write an empty array as []"));
    };
    if target.is_edges || preamble.has_labels || below.is_empty() {
        // Under a header, an edge that is short of the others has an empty cell.
        return rows.into_extent(text, Target { is_edges: target.is_edges && !preamble.has_header, ..target });
    }
    let first_line = lines(&text[start..]).next().map_or(&[][..], |(_, line)| line);
    let is_surely_table = preamble.has_header || is_csv;
    match FirstRow::judge(first_line, first_len, below, target, is_surely_table) {
        FirstRow::Data => {}
        FirstRow::ListSize(len) => {
            numbers.discard(first_len);
            return Ok(Extent::Shape(vec![len]));
        }
        FirstRow::Heading => {
            numbers.discard(first_len);
            rows.runs.remove(0);
        }
        FirstRow::Ambiguous => {
            let remedy = "remove it if it is, and else put the array in brackets or under a header line";
            let message = format!("`{}` may be the array's size; {remedy}", shown(first_line.trim_ascii()));
            return Err(at_line(text, start, Error::invalid(message)));
        }
    }
    rows.into_extent(text, target)
}

/// What a file's first row of numbers is.
enum FirstRow {
    Data,
    /// The count of all numbers below it, which are one list.
    ListSize(usize),
    /// The sizes of the matrix below it, or the numbers of its columns.
    Heading,
    /// It fits both as the size of what follows and as data.
    Ambiguous,
}

impl FirstRow {
    /// The `line` has `len` numbers. In what `is_surely_table`, a row that can be data is data.
    fn judge(line: &[u8], len: usize, below: &[Run], target: Target, is_surely_table: bool) -> Self {
        let total: usize = below.iter().map(|run| run.len * run.rows).sum();
        let height: usize = below.iter().map(|run| run.rows).sum();
        let width = if let [only] = below { Some(only.len) } else { None };
        // A cell that is no size gets a value that no size has.
        let sizes = || {
            let cells = line.split(|&byte| is_separator(byte)).filter(|cell| !cell.is_empty()).take(len);
            cells.map(|cell| utf8(unquoted(cell)).and_then(parse_size).map_or(usize::MAX, |size| size as usize))
        };
        let is_list_size = target.min_rank == 1 && sizes().eq([total]);
        let is_matrix_size =
            target.max_rank > 1 && (sizes().eq([height]) || width.is_some_and(|width| sizes().eq([height, width])));
        let may_be_size = is_list_size || is_matrix_size;
        let may_be_data = match target.form {
            Form::Ragged => true,
            Form::Rectangular => width == Some(len),
            Form::Square => width == Some(len) && len == height + 1,
        };
        // With index=False, pandas heads the columns 0, 1, 2 and so on.
        let numbers_the_columns = target.form == Form::Square && width == Some(height) && sizes().eq(0..height);

        if may_be_size && may_be_data && target.form != Form::Square && !is_surely_table {
            Self::Ambiguous
        } else if !numbers_the_columns && (may_be_data || !may_be_size) {
            Self::Data
        } else if is_list_size {
            Self::ListSize(total)
        } else {
            Self::Heading
        }
    }
}
