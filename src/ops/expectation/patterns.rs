//! Patterns of letters: how they are spelt, and how they overlap.

use crate::error::{Error, Result};
use crate::ops::entries::Rows;
use crate::ops::graph::Numbering;
use std::collections::HashMap;

const TABULATED_LETTERS: usize = 8;
const TABULATED_LEN: usize = 1 << 12;

fn at_pattern(index: usize) -> impl Fn(Error) -> Error {
    move |error| error.at(format_args!("patterns: at [{index}]"))
}

/// The letters of patterns that are rows of numbers, counted from 0.
pub fn from_rows(rows: &Rows, letters: Numbering) -> Result<Vec<Vec<usize>>> {
    let mut patterns = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let pattern: Result<_> = row.iter().map(|letter| letters.index(letter)).collect();
        patterns.push(pattern.map_err(at_pattern(index))?);
    }
    Ok(patterns)
}

/// The letters of patterns that are strings. Without an alphabet, characters are numbered as they first appear.
pub fn from_texts(texts: &[String], alphabet: Option<&str>, letter_count: usize) -> Result<Vec<Vec<usize>>> {
    let characters = alphabet.map_or_else(|| texts.concat(), String::from);
    let mut numbers = HashMap::new();
    for character in characters.chars() {
        let next = numbers.len();
        numbers.entry(character).or_insert(next);
    }
    if alphabet.is_some() && (characters.chars().count() != letter_count || numbers.len() != letter_count) {
        return Err(Error::invalid(format!(
            "alphabet must have {letter_count} different characters, one for each letter"
        )));
    }
    if numbers.len() > letter_count {
        return Err(Error::invalid(format!(
            "patterns use {} characters, and letters is {letter_count}",
            numbers.len()
        )));
    }
    let letter = |character: char| {
        numbers.get(&character).copied().ok_or_else(|| Error::invalid(format!("{character:?} is not in the alphabet")))
    };
    let mut patterns = Vec::new();
    for (index, text) in texts.iter().enumerate() {
        patterns.push(text.chars().map(letter).collect::<Result<_>>().map_err(at_pattern(index))?);
    }
    Ok(patterns)
}

/// A word with the automaton of Knuth, Morris and Pratt.
pub struct Pattern {
    pub letters: Vec<usize>,
    /// For each length of prefix, its longest proper end that is also a prefix.
    pub borders: Vec<usize>,
}

impl Pattern {
    pub fn new(letters: Vec<usize>) -> Self {
        let mut pattern = Self { letters, borders: vec![0, 0] };
        for index in 1..pattern.letters.len() {
            pattern.borders.push(pattern.advance(pattern.borders[index], pattern.letters[index]));
        }
        pattern
    }

    fn advance(&self, mut matched: usize, letter: usize) -> usize {
        while matched > 0 && self.letters[matched] != letter {
            matched = self.borders[matched];
        }
        matched + usize::from(self.letters[matched] == letter)
    }

    /// Gives the longest end of a text that starts this pattern, or `None` if the text contains it.
    ///
    /// With few letters the automaton's branches could not be predicted, so its steps are tabulated.
    pub fn overlap_finder(&self, letter_count: usize) -> impl Fn(&[usize]) -> Option<usize> {
        let len = self.letters.len();
        let mut table: Vec<[u32; TABULATED_LETTERS]> = Vec::new();
        if letter_count <= TABULATED_LETTERS && len <= TABULATED_LEN {
            for (matched, &letter) in self.letters.iter().enumerate() {
                let mut steps = if matched > 0 { table[self.borders[matched]] } else { Default::default() };
                steps[letter] = matched as u32 + 1;
                table.push(steps);
            }
        }
        move |text| {
            text.iter().try_fold(0, |matched, &letter| {
                let next =
                    table.get(matched).map_or_else(|| self.advance(matched, letter), |steps| steps[letter] as usize);
                (next < len).then_some(next)
            })
        }
    }
}
