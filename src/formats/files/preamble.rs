//! The lines before a text file's numbers: comments, titles and a header row.

use crate::error::{Error, Result};
use crate::formats::text::lines;

/// Words that stand where a number is missing, and so are no header.
const NOT_NAMES: [&str; 11] =
    ["nan", "inf", "infinity", "na", "n/a", "null", "none", "true", "false", "nil", "missing"];

#[derive(Clone, Copy, Default)]
pub struct Preamble {
    /// Where the first line of data starts.
    pub end: usize,
    pub has_header: bool,
    /// The header's first cell is empty, as pandas and R write it over a column of row labels.
    pub has_labels: bool,
    /// Where the header starts, if its names show that its first two columns are not an edge's ends, in order.
    pub not_ends: Option<usize>,
}

pub fn unquoted(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner.trim_ascii(),
        bare => bare,
    }
}

/// Whether a cell is a heading or a label. A mistyped number is not.
pub fn is_name(cell: &[u8]) -> bool {
    let is_missing = NOT_NAMES.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()));
    let starts_with_letter =
        String::from_utf8_lossy(cell).starts_with(|first: char| first.is_alphabetic() || first == '_');
    starts_with_letter && !is_missing
}

/// A spreadsheet's error, such as `#N/A`, is not a comment; nor are the hashes of a cell that was too narrow.
pub fn is_comment(line: &[u8]) -> bool {
    const ERRORS: [&[u8]; 9] = [b"N/A", b"DIV/", b"VALUE!", b"REF!", b"NAME?", b"NUM!", b"NULL!", b"SPILL!", b"#####"];
    line.strip_prefix(b"#").is_some_and(|rest| !ERRORS.iter().any(|error| rest.starts_with(error)))
}

pub fn read(text: &[u8]) -> Result<Preamble> {
    let mut preamble = Preamble::default();
    for (start, line) in lines(text).filter(|(_, line)| !is_comment(line.trim_ascii_start())) {
        // The start of a line is enough to see that it is data.
        if matches!(line.trim_ascii_start()[0], b'0'..=b'9' | b'-' | b'[' | b'{' | b'(') {
            return Ok(Preamble { end: start, ..preamble });
        }
        let is_delimited = line.iter().any(|byte| b",;\t".contains(byte));
        let separates = |byte: &u8| b",;\t".contains(byte) || !is_delimited && *byte == b' ';
        let cells: Vec<&[u8]> = line.split(separates).map(unquoted).collect();
        let filled = || cells.iter().filter(|cell| !cell.is_empty());
        let counts_columns = filled().zip(0usize..).all(|(cell, index)| *cell == index.to_string().as_bytes());
        let has_corner = cells[0].is_empty() && line.iter().any(|byte| b",;".contains(byte) || !line.starts_with(b" "));
        // A lone pair of quotes is how a column's empty cell is saved.
        if filled().next().is_none() && line.trim_ascii() != b"\"\"" {
            continue;
        } else if filled().next().is_none() || !(filled().all(|cell| is_name(cell)) || has_corner && counts_columns) {
            return Ok(Preamble { end: start, ..preamble });
        }
        (preamble.has_header, preamble.has_labels) = (true, has_corner);
        let is_one_of =
            |cell: &[u8], names: &str| names.split(' ').any(|name| cell.eq_ignore_ascii_case(name.as_bytes()));
        let is_swapped = filled().take(1).any(|cell| is_one_of(cell, "to target dst dest"));
        let is_other = filled().take(2).any(|cell| is_one_of(cell, "w weight cost id index"));
        preamble.not_ends = (is_swapped || is_other).then_some(start);
    }
    match lines(text).find(|(_, line)| !is_comment(line.trim_ascii_start())).filter(|_| preamble.has_header) {
        // With no data under them, the words are better reported as what they are.
        Some((start, _)) => Ok(Preamble { end: start, ..Preamble::default() }),
        None => Err(Error::invalid("holds no numbers; write an empty array as []")),
    }
}
