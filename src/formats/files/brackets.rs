//! Text whose lists are in brackets, braces or parentheses: JSON, and what NumPy, Mathematica, MATLAB or Sage print.

use super::cells::{cell_len, unquoted};
use super::lens::{Row, RowLens};
use super::rows::{Rows, extent_of, is_separator};
use crate::error::{Error, Result};
use crate::formats::collect::Collector;
use crate::formats::target::{Extent, Target};
use crate::formats::text::{at_line, shown};
use crate::memory::MemoryLimit;

const OPENERS: &[u8] = b"[{(";
const CLOSERS: &[u8] = b"]})";

fn ends_cell(byte: u8) -> bool {
    is_separator(byte) || matches!(byte, b'[' | b']' | b'{' | b'}' | b'(' | b')')
}

/// `text[start..]` begins with an opening bracket.
pub fn read(
    text: &[u8],
    start: usize,
    target: Target,
    memory: MemoryLimit,
    numbers: &mut impl Collector,
) -> Result<Extent> {
    let depth = text[start..].iter().filter(|&&byte| byte > b' ').take_while(|byte| OPENERS.contains(byte)).count();
    if depth > 3 {
        let error = Error::invalid(format!("the array has {depth} axes, and at most 3 are possible"));
        return Err(at_line(text, start, error));
    }
    let first = start + text[start..].iter().position(|&byte| byte > b' ').expect("a bracket is there");
    let last = text.iter().rposition(|&byte| !is_separator(byte)).expect("a bracket is there");
    // As in [1 2; 3 4], a matrix may have just one pair of brackets, with its rows on lines or between semicolons.
    if depth == 1
        && text[last] == closer_of(text[first])
        && let Some(inside) = text.get(first + 1..last)
        && !inside.iter().any(|byte| CLOSERS.contains(byte))
        && (target.min_rank > 1 || inside.contains(&b';'))
    {
        let rows = Rows::read(&text[..last], first + 1, b';', target, memory, numbers)?;
        return extent_of(rows.into_lens(), text);
    }

    let mut nest = Nest::new(depth, target, memory);
    let mut at = start;
    while at < text.len() {
        at += nest.read_token(&text[at..], numbers).map_err(|error| at_line(text, at, error))?;
    }
    if nest.open.len() > 1 {
        return Err(at_line(text, last, Error::invalid("the file ends before its brackets are closed")));
    }
    nest.into_extent()
}

fn closer_of(opener: u8) -> u8 {
    CLOSERS[OPENERS.iter().position(|&known| known == opener).expect("it is an opener")]
}

/// Lists inside lists, as far as they have been read. The file itself counts as the list at depth 0.
struct Nest {
    /// How many brackets are open around each number.
    number_depth: usize,
    /// The lists that are open, outermost first.
    open: Vec<OpenList>,
    /// The lengths of the closed lists at each depth.
    lens: Vec<RowLens>,
    is_after_item: bool,
    numbers_read: usize,
    target: Target,
    memory: MemoryLimit,
}

#[derive(Clone, Copy)]
struct OpenList {
    closer: u8,
    /// Its items so far.
    len: usize,
}

impl Nest {
    fn new(number_depth: usize, target: Target, memory: MemoryLimit) -> Self {
        let file = OpenList { closer: 0, len: 0 };
        let lens =
            (0..=number_depth).map(|depth| RowLens::new(depth == number_depth && target.may_be_ragged())).collect();
        Self { number_depth, open: vec![file], lens, is_after_item: false, numbers_read: 0, target, memory }
    }

    /// Takes the space, the punctuation or the number that starts `rest`, and returns its length.
    #[inline(always)]
    fn read_token(&mut self, rest: &[u8], numbers: &mut impl Collector) -> Result<usize> {
        if rest[0] <= b' ' {
            return Ok(1);
        }
        if ends_cell(rest[0]) {
            self.read_punctuation(rest[0])?;
            return Ok(1);
        }
        let cell = || &rest[..cell_len(rest, ends_cell)];
        if self.open.len() <= self.number_depth {
            return Err(Error::invalid(format!("expected a list, found `{}`", shown(cell()))));
        }
        self.numbers_read += 1;
        self.admit()?;
        self.count_item();
        if let Some(len) = numbers.push_leading(rest, ends_cell) {
            return Ok(len);
        }
        let cell = cell();
        numbers.push_saved(unquoted(cell))?;
        Ok(cell.len())
    }

    #[inline(always)]
    fn admit(&self) -> Result<()> {
        self.lens[self.number_depth].admit(self.numbers_read, self.target, self.memory)
    }

    #[inline]
    fn count_item(&mut self) {
        self.open.last_mut().expect("the file is open").len += 1;
        self.is_after_item = true;
    }

    /// Takes a bracket, a comma or a semicolon.
    #[inline]
    fn read_punctuation(&mut self, byte: u8) -> Result<()> {
        let was_after_item = std::mem::take(&mut self.is_after_item);
        match byte {
            b',' | b';' if was_after_item => Ok(()),
            b',' | b';' => Err(Error::invalid("a cell is empty")),
            b'[' | b'{' | b'(' => self.open_list(byte),
            _ => self.close_list(byte),
        }
    }

    #[inline]
    fn open_list(&mut self, opener: u8) -> Result<()> {
        if self.open.len() > self.number_depth {
            return Err(Error::invalid("expected a number, found a list"));
        }
        self.open.push(OpenList { closer: closer_of(opener), len: 0 });
        Ok(())
    }

    #[inline]
    fn close_list(&mut self, byte: u8) -> Result<()> {
        let depth = self.open.len() - 1;
        let OpenList { closer, len } = self.open[depth];
        if byte != closer {
            return Err(Error::invalid(format!("`{}` closes nothing here", byte as char)));
        }
        if let Some(Row { len: first, .. }) = self.lens[depth].first
            && first != len
            && !self.target.may_be_ragged()
        {
            return Err(Error::invalid(format!("ragged: this row has length {len}, and the first has {first}")));
        }
        self.lens[depth].push(Row { len, start: 0 });
        self.open.pop();
        self.count_item();
        self.admit()
    }

    /// Rows in brackets of their own need none around them all: if the file holds several lists, it is an axis too.
    fn into_extent(mut self) -> Result<Extent> {
        let outermost_lists = self.open[0].len;
        if outermost_lists == 1 {
            self.lens.remove(0);
        } else {
            self.lens[0].push(Row { len: outermost_lists, start: 0 });
        }
        if let Some(shape) = self.lens.iter().map(RowLens::width).collect() {
            return Ok(Extent::Shape(shape));
        }
        let uneven = || Error::invalid("ragged: its lists differ in length");
        let [_, rows] = <[RowLens; 2]>::try_from(self.lens).map_err(|_| uneven())?;
        rows.into_extent().map_err(|_| uneven())
    }
}
