//! Text whose lists are in brackets, braces or parentheses: JSON, and what NumPy, Mathematica, MATLAB or Sage print.

use super::delimited::{RowLens, cell_len, is_separator};
use super::preamble::unquoted;
use crate::error::{Error, Result};
use crate::formats::collect::Collector;
use crate::formats::target::{Extent, Target};
use crate::formats::text::{at_line, shown};
use crate::memory::MemoryLimit;
use crate::ops::Form;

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
        return Err(at_line(
            text,
            start,
            Error::invalid(format!("the array has {depth} axes, and at most 3 are possible")),
        ));
    }
    // As in [1 2; 3 4], a matrix may have just one pair of brackets, with its rows on lines or between semicolons.
    let open = start + text[start..].iter().position(|&byte| byte > b' ').expect("a bracket is there");
    let close = text.iter().rposition(|&byte| !is_separator(byte)).expect("a bracket is there");
    let inner = text.get(open + 1..close).filter(|_| depth == 1 && text[close] == closer_of(text[open]));
    let inner = inner.filter(|inner| !inner.iter().any(|byte| CLOSERS.contains(byte)));
    if inner.is_some_and(|inner| target.min_rank > 1 || inner.contains(&b';')) {
        return RowLens::read(&text[..close], open + 1, b';', false, (target, memory), numbers)?
            .into_extent(text, target);
    }

    let mut nest = Nest { open: vec![(0, 0)], lens: vec![Vec::new(); depth + 1], after_item: false };
    let (mut at, mut total) = (start, 0);
    while at < text.len() {
        let mut step = || {
            if text[at] <= b' ' {
                return Ok(1);
            } else if ends_cell(text[at]) {
                return nest.mark(text[at], target).map(|()| 1);
            }
            let rest = &text[at..];
            let cell = || &rest[..cell_len(rest, ends_cell)];
            if nest.open.len() <= depth {
                return Err(Error::invalid(format!("expected a list, found `{}`", shown(cell()))));
            }
            total += 1;
            memory.admit(target.footprint(total as f64), "the array")?;
            nest.count_item();
            numbers
                .push_leading(rest, ends_cell)
                .map_or_else(|| numbers.push_saved(unquoted(cell())).map(|()| cell().len()), Ok)
        };
        at += step().map_err(|error| at_line(text, at, error))?;
    }
    let [(_, outermost)] = nest.open[..] else {
        return Err(at_line(text, close, Error::invalid("the file ends before its brackets are closed")));
    };
    // Rows in brackets of their own need none around them all.
    nest.lens[0].push(outermost);
    Extent::of_lists(nest.lens.split_off(usize::from(outermost == 1)))
}

fn closer_of(opener: u8) -> u8 {
    CLOSERS[OPENERS.iter().position(|&known| known == opener).expect("it is an opener")]
}

struct Nest {
    /// For the file itself and each list that is open: its closing bracket, and its items so far.
    open: Vec<(u8, usize)>,
    /// The lengths of the closed lists at each depth.
    lens: Vec<Vec<usize>>,
    after_item: bool,
}

impl Nest {
    #[inline]
    fn count_item(&mut self) {
        self.open.last_mut().expect("the file is open").1 += 1;
        self.after_item = true;
    }

    /// Takes a bracket, a comma or a semicolon.
    #[inline]
    fn mark(&mut self, byte: u8, target: Target) -> Result<()> {
        let (depth, &(closer, len)) = (self.open.len(), self.open.last().expect("the file is open"));
        let was_after_item = std::mem::take(&mut self.after_item);
        match byte {
            b',' | b';' if was_after_item => {}
            b',' | b';' => return Err(Error::invalid("a cell is empty")),
            b'[' | b'{' | b'(' if depth < self.lens.len() => self.open.push((closer_of(byte), 0)),
            b'[' | b'{' | b'(' => return Err(Error::invalid("expected a number, found a list")),
            _ if byte != closer => return Err(Error::invalid(format!("`{}` closes nothing here", byte as char))),
            _ => {
                let lens = &mut self.lens[depth - 1];
                if let Some(first) =
                    lens.first().filter(|&&first| first != len && target.form != Form::Ragged && !target.is_edges)
                {
                    return Err(Error::invalid(format!(
                        "ragged: this row has length {len}, and the first has {first}"
                    )));
                }
                lens.push(len);
                self.open.pop();
                self.count_item();
            }
        }
        Ok(())
    }
}
