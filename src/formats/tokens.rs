//! An array that lies among the tokens of a contest's input.

use super::collect::Collector;
use super::target::{Extent, Target};
use super::text::{at_line, shown, utf8, words};
use super::written::Text;
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use std::ops::Range;

#[derive(Clone)]
pub struct Tokens<'a> {
    /// The whole input, for the sake of line numbers.
    pub(super) text: &'a [u8],
    /// It holds exactly the tokens that the shape needs.
    pub(super) span: Range<usize>,
    pub(super) shape: Vec<usize>,
    /// Its place among the arrays whose entries take turns, and their number.
    pub(super) turn: usize,
    pub(super) turns: usize,
    /// Each token is a row, with a digit for each entry.
    pub(super) digits: bool,
}

/// The end of the `count`-th word from `at`, which is not inside one; or else how many words there are.
pub fn skip_words(text: &[u8], mut at: usize, count: usize) -> Result<usize, usize> {
    const BLOCK: usize = 128;
    let mut left = count;
    // Counting where words end vectorises. The last few are then found one by one.
    while left > BLOCK
        && let Some(block) = text.get(at..at + BLOCK + 1)
    {
        let ends =
            block[..BLOCK].iter().zip(&block[1..]).map(|(&byte, &next)| u8::from((byte > b' ') & (next <= b' ')));
        left -= usize::from(ends.sum::<u8>());
        at += BLOCK;
    }
    for word in words(text, at).take(left) {
        left -= 1;
        at = word.end;
    }
    if left == 0 { Ok(at) } else { Err(count - left) }
}

impl<'a> Tokens<'a> {
    pub(super) fn size(&self) -> f64 {
        self.shape.iter().map(|&len| len as f64).product()
    }

    fn own_words(&self) -> impl Iterator<Item = Range<usize>> {
        words(&self.text[..self.span.end], self.span.start).skip(self.turn).step_by(self.turns)
    }

    /// Its tokens, for a field that does not take them as an array of numbers.
    pub(super) fn texts(&self, memory: MemoryLimit) -> Result<Vec<Text<'a>>> {
        if self.digits {
            return Err(Error::invalid("`digits` is for arrays of numbers"));
        }
        memory.admit(64.0 * self.shape.iter().map(|&len| len.max(1) as f64).product::<f64>(), "the array")?;
        let text = |word: Range<usize>| match utf8(&self.text[word.clone()]) {
            Ok(token) => Ok(Text::Plain(token.into())),
            Err(error) => Err(at_line(self.text, word.start, error)),
        };
        self.own_words().map(text).collect()
    }

    pub(super) fn read(&self, target: Target, memory: MemoryLimit, numbers: &mut impl Collector) -> Result<Extent> {
        target.admit(&self.shape, memory)?;
        let text = self.text;
        let mut at = self.span.start;
        if self.digits || self.turns > 1 {
            self.own_words().try_for_each(|word| self.push(word, numbers))?;
            at = self.span.end;
        }
        while at < self.span.end {
            if text[at] <= b' ' {
                at += 1;
            } else if let Some(len) = numbers.push_leading(&text[at..], |next| next <= b' ') {
                at += len + 1;
            } else {
                let word = words(text, at).next().expect("a word starts here");
                at = word.end;
                self.push(word, numbers)?;
            }
        }
        Ok(Extent::Shape(self.shape.clone()))
    }

    fn push(&self, word: Range<usize>, numbers: &mut impl Collector) -> Result<()> {
        let token = &self.text[word.clone()];
        let width = self.shape[self.shape.len() - 1];
        let outcome = if !self.digits {
            numbers.push_saved(token)
        } else if token.len() == width && token.iter().all(u8::is_ascii_digit) {
            for digit in token {
                numbers.push_word(false, (digit - b'0').into());
            }
            Ok(())
        } else {
            Err(Error::invalid(format!("`{}` is not a row of {width} digits", shown(token))))
        };
        outcome.map_err(|error| at_line(self.text, word.start, error))
    }
}
