//! Splits the rows of a table into cells of any contents. Nothing is copied, so a long row takes no memory.

use csv_core::{ReadFieldResult, ReaderBuilder};

/// So much of a line is enough to find its delimiter.
const SEARCHED_BYTES: usize = 4096;

pub fn unquoted(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner.trim_ascii(),
        bare => bare,
    }
}

pub fn is_quoted(cell: &[u8]) -> bool {
    cell.trim_ascii_start().starts_with(b"\"")
}

/// The length of the cell at the start of `text`, which may be in quotes.
pub fn cell_len(text: &[u8], ends: impl Fn(u8) -> bool) -> usize {
    let quoted = match text {
        [quote @ (b'"' | b'\''), rest @ ..] => rest.iter().position(|byte| byte == quote).map_or(0, |len| len + 2),
        _ => 0,
    };
    text[quoted..].iter().position(|&byte| ends(byte)).map_or(text.len(), |len| quoted + len)
}

/// The semicolon, tab or comma that parts a line's cells, unless only spaces do.
///
/// Beside one of the others, a comma is a decimal comma.
pub fn delimiter_of(line: &[u8]) -> Option<u8> {
    let start = &line[..line.len().min(SEARCHED_BYTES)];
    // The dictionary that ends a NetworkX edge has commas of its own, and so may a comment.
    let own_len = start.windows(2).position(|pair| pair == b"{'" || pair == b" #").unwrap_or(start.len());
    let outside_quotes = || start[..own_len].split(|&byte| byte == b'"').step_by(2);
    let has = |mark: &[u8]| outside_quotes().any(|part| part.windows(mark.len()).any(|window| window == mark));
    [b";".as_slice(), b",\t", b"\t", b","].into_iter().find(|mark| has(mark)).map(|mark| mark[0])
}

pub struct Splitter {
    /// Absent if white space parts the cells.
    csv: Option<Box<csv_core::Reader>>,
}

impl Splitter {
    pub fn new(delimiter: Option<u8>) -> Self {
        Self { csv: delimiter.map(|delimiter| ReaderBuilder::new().delimiter(delimiter).build().into()) }
    }

    /// The cells of the row that starts `text`, as they are written. A quoted one may run over several lines.
    pub fn cells<'a>(&mut self, text: &'a [u8]) -> Cells<'a, '_> {
        if let Some(csv) = &mut self.csv {
            csv.reset();
        }
        Cells { csv: self.csv.as_deref_mut(), rest: text, is_ended: false }
    }
}

pub struct Cells<'a, 's> {
    csv: Option<&'s mut csv_core::Reader>,
    /// The text after the cells so far.
    pub rest: &'a [u8],
    is_ended: bool,
}

impl<'a> Iterator for Cells<'a, '_> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        if self.is_ended {
            return None;
        }
        let Some(csv) = &mut self.csv else { return self.next_word() };
        let text = self.rest;
        // The library unquotes into this. The cell as it is written says more, and is used in its place.
        let mut unused = [0; 64];
        while !self.rest.is_empty() {
            let (outcome, read, _) = csv.read_field(self.rest, &mut unused);
            self.rest = &self.rest[read..];
            if let ReadFieldResult::Field { record_end } = outcome {
                self.is_ended = record_end;
                let len_with_delimiter = text.len() - self.rest.len();
                return Some(&text[..len_with_delimiter.saturating_sub(1)]);
            }
        }
        self.is_ended = true;
        Some(text)
    }
}

impl<'a> Cells<'a, '_> {
    fn next_word(&mut self) -> Option<&'a [u8]> {
        let line_len = |text: &[u8]| memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len());
        let gap_len = self.rest.iter().take_while(|&&byte| byte <= b' ' && byte != b'\n' && byte != b'\r').count();
        self.rest = &self.rest[gap_len..];
        let len = match self.rest {
            [] | [b'\n' | b'\r', ..] | [b'#', b' ', ..] => {
                self.rest = &self.rest[line_len(self.rest)..];
                self.is_ended = true;
                return None;
            }
            // The attributes of a NetworkX edge.
            [b'{', ..] => line_len(self.rest),
            [b'"', ..] => cell_len(self.rest, |byte| byte <= b' '),
            // An apostrophe in a word opens no quotation.
            _ => self.rest.iter().take_while(|&&byte| byte > b' ').count(),
        };
        self.rest.split_off(..len)
    }
}

/// How many cells a row has.
#[derive(Clone, Copy, Default)]
pub struct Width {
    pub all: usize,
    /// Up to the last one that is not empty.
    pub filled: usize,
}

impl Width {
    pub fn of<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut width = Self::default();
        cells.for_each(|cell| width.add(cell));
        width
    }

    pub fn add(&mut self, cell: &[u8]) {
        self.all += 1;
        if !unquoted(cell).is_empty() {
            self.filled = self.all;
        }
    }
}

/// Whether the cells are `first`, `first` + 1 and so on.
pub fn counts_from<'a>(first: usize, cells: impl Iterator<Item = &'a [u8]>) -> bool {
    cells.zip(first..).all(|(cell, number)| unquoted(cell) == itoa::Buffer::new().format(number).as_bytes())
}
