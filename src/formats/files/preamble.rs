//! The lines before a text file's numbers: comments, titles and a header row.

use crate::error::{Error, Result};
use crate::formats::target::Target;
use crate::formats::text::{at_line, lines};
use crate::ops::Form;

/// Words that stand where a number is missing, and so are no header.
const NOT_NAMES: &str = "nan inf infinity na n/a null none true false nil missing";

#[derive(Clone, Copy, Default)]
pub struct Preamble {
    /// Where the first line of data starts.
    pub end: usize,
    pub has_header: bool,
    /// The header's first cell is empty, as pandas and R write it over a column of row labels.
    pub has_labels: bool,
}

pub fn unquoted(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner.trim_ascii(),
        bare => bare,
    }
}

fn is_one_of(cell: &[u8], words: &str) -> bool {
    words.split(' ').any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether a cell is a heading or a label. A mistyped number is not, nor is LibreOffice's `Err:502`.
pub fn is_name(cell: &[u8]) -> bool {
    let starts_with_letter =
        String::from_utf8_lossy(cell).starts_with(|first: char| first.is_alphabetic() || first == '_');
    starts_with_letter && !is_one_of(cell, NOT_NAMES) && !cell.starts_with(b"Err:")
}

/// A spreadsheet's error, such as `#N/A` or `#WERT!`, is not a comment; nor are the hashes of a narrow cell.
pub fn is_comment(line: &[u8]) -> bool {
    let Some(rest) = line.strip_prefix(b"#") else { return line.starts_with(b"(*") };
    let cell = &rest[..rest.iter().position(|byte| b",;\t\r\n".contains(byte)).unwrap_or(rest.len())];
    let is_prose = cell.iter().any(|byte| byte.is_ascii_lowercase() || *byte == b' ');
    is_prose || !cell.iter().any(|byte| byte.is_ascii_uppercase() || *byte == b'#')
}

/// Parted by commas, semicolons and tabs, or by spaces if the line has none of those.
fn cells(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let is_delimited = line.iter().any(|byte| b",;\t".contains(byte));
    let line = if is_delimited { line } else { line.trim_ascii() };
    let pieces = line.split(move |byte| b",;\t".contains(byte) || !is_delimited && *byte == b' ');
    pieces.filter(move |piece| is_delimited || !piece.is_empty()).map(unquoted)
}

/// The cells that are not empty.
fn filled(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    cells(line).filter(|cell| !cell.is_empty())
}

/// Whether the cells are `first`, `first` + 1 and so on.
fn counts_from<'a>(first: usize, cells: impl Iterator<Item = &'a [u8]>) -> bool {
    cells.zip(first..).all(|(cell, number)| cell == number.to_string().as_bytes())
}

/// The header is the last line of names before the data.
pub fn read(text: &[u8], target: Target) -> Result<Preamble> {
    let mut header = None;
    for (start, line) in uncommented_lines(text, 0) {
        let next_line = || uncommented_lines(text, start + line.len()).next().map(|(_, line)| line);
        let is_heading = !holds_call(line) && (numbers_the_columns(line, next_line) || holds_only_names(line));
        if is_heading {
            if filled(line).next().is_some() {
                header = Some((start, line));
            }
            continue;
        }
        let Some((header_start, header)) = header else { return Ok(Preamble { end: start, ..Preamble::default() }) };
        let rows = uncommented_lines(text, start).map(|(_, line)| line);
        let has_labels = check_header(header, rows, target).map_err(|error| at_line(text, header_start, error))?;
        return Ok(Preamble { end: start, has_header: true, has_labels });
    }
    match uncommented_lines(text, 0).next() {
        // With no data under them, the words are taken as data, so that the error shows one of them.
        Some((start, _)) if header.is_some() => Ok(Preamble { end: start, ..Preamble::default() }),
        _ => Err(Error::invalid("holds no numbers; write an empty array as []")),
    }
}

/// The lines from a byte on that are neither blank nor comments, each with the byte where it starts.
fn uncommented_lines(text: &[u8], from: usize) -> impl Iterator<Item = (usize, &[u8])> + Clone {
    let all = lines(&text[from..]).map(move |(start, line)| (from + start, line));
    all.filter(|(_, line)| !is_comment(line.trim_ascii_start()))
}

/// Whether the line begins like `array([` or `Matrix([`.
fn holds_call(line: &[u8]) -> bool {
    line.windows(2).take(20).any(|pair| pair == b"([")
}

fn holds_only_names(line: &[u8]) -> bool {
    let starts_like_data = matches!(line.trim_ascii_start()[0], b'0'..=b'9' | b'-' | b'[' | b'{' | b'(');
    // A lone pair of quotes is how a column's empty cell is saved.
    !starts_like_data && filled(line).all(is_name) && line.trim_ascii() != b"\"\""
}

/// pandas heads the columns 0, 1, 2 and so on, and pushes that line to the right of its row labels.
fn numbers_the_columns<'a>(line: &[u8], next_line: impl FnOnce() -> Option<&'a [u8]>) -> bool {
    let indent = |line: &[u8]| line.iter().take_while(|byte| b" \t,;".contains(byte)).count();
    let is_pushed_right = indent(line) > 1 || indent(line) == 1 && line[0] != b' ';
    let has_label = |row: &[u8]| indent(row) == 0 && filled(row).count() == filled(line).count() + 1;
    is_pushed_right && counts_from(0, filled(line)) && next_line().is_some_and(has_label)
}

/// Says whether the rows have labels, and refuses a header that shows that they would be misread.
fn check_header<'a>(header: &[u8], rows: impl Iterator<Item = &'a [u8]> + Clone, target: Target) -> Result<bool> {
    let ends_are_swapped = filled(header).take(1).any(|cell| is_one_of(cell, "to target dst dest"));
    let ends_are_not_first = filled(header).take(2).any(|cell| is_one_of(cell, "w weight cost id index"));
    if target.is_edges && (ends_are_swapped || ends_are_not_first) {
        return Err(Error::invalid("the columns of edges must be from, to and weight, in that order"));
    }
    if cells(header).next().is_some_and(<[u8]>::is_empty) {
        // Indenting all lines alike makes no column.
        return Ok(rows.clone().next().is_some_and(|row| !row.starts_with(b"\t")));
    }
    let is_one_short = rows.clone().next().is_some_and(|row| filled(row).count() == filled(header).count() + 1);
    let first_cells = || rows.clone().filter_map(|row| filled(row).next());
    if is_one_short && target.form != Form::Square && (counts_from(0, first_cells()) || counts_from(1, first_cells())) {
        let cause = "the header is one cell short and the rows start with their numbers, which may be labels or data";
        return Err(Error::invalid(format!("{cause}; remove the labels, or else this line")));
    }
    Ok(false)
}
