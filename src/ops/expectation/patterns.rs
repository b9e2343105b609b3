//! Which of several patterns appears first in random letters, and when: Conway's equations on their overlaps.

use super::distribution::Distribution;
use super::{Problem, answer, never};
use crate::error::{Error, Result};
use crate::ops::exact::bit_length;
use crate::ops::graph::{BASE, Numbering};
use crate::ops::ring::Ring;
use crate::ops::solve::{System, solve};
use crate::ops::{Arg, Args, Context, Field, Form, Kind, Operation, Value};
use dashu_int::IBig;
use rayon::prelude::*;

pub const PATTERN_RACE: Operation = Operation {
    name: "pattern-race",
    summary: "The expected draws until one of some patterns appears, and each one's chance to be first",
    example: "--letters 2 --patterns '[\"HHH\",\"THH\"]'",
    fields: &[
        Field::required(
            "letters",
            Kind::CountOrFractions,
            "The letters' probabilities, or a count of equally likely ones",
        ),
        Field::required("patterns", Kind::TextsOrRows, "Lists of letters, or strings; none may contain another")
            .in_form(Form::Ragged),
        Field::optional("alphabet", Kind::Text, "The characters of the letters, in order; not needed with a count"),
        BASE,
        Field::MODULUS,
    ],
    start: |context, args| Box::pin(pattern_race(context, args)),
};

struct Race {
    /// With a count of letters, there are no weights, and each counts as 1.
    letters: Distribution,
    /// Those that can appear, with their indices among all `count`.
    patterns: Vec<(usize, Pattern)>,
    count: usize,
    /// For each two of those, the longest end of the second that starts the first.
    overlaps: Vec<Vec<usize>>,
}

async fn pattern_race(context: Context, mut args: Args) -> Result<Value> {
    let modulus = args.optional("mod");
    let (letters, letter_count) = match args.either("letters") {
        Arg::Natural(count) => {
            (Distribution { weights: Vec::new(), total: count.into(), is_residues: false }, count as usize)
        }
        Arg::Fractions(chances) => {
            let letters =
                Distribution::new(&chances.entries, modulus, context.memory()).map_err(|error| error.at("letters"))?;
            (letters, chances.entries.len())
        }
        _ => unreachable!("the field's kind gives one of these"),
    };
    let numbering = Numbering::new(&mut args, letter_count)?;
    let words = read_patterns(&mut args, numbering, letters.weights.is_empty())?;
    if let Some(at) = words.iter().position(Vec::is_empty) {
        return Err(Error::invalid(format!("patterns: at [{at}]: a pattern cannot be empty")));
    }
    context.memory().admit(64.0 * (words.len() as f64).powi(2), "patterns")?;
    let all: Vec<Pattern> = words.into_iter().map(Pattern::new).collect();
    let overlaps_of = |(index, pattern): (usize, &Pattern)| {
        let overlap = |(other, text): (usize, &Pattern)| match other == index {
            true => Ok(pattern.letters.len()),
            false => pattern
                .overlap(&text.letters)
                .ok_or_else(|| Error::invalid(format!("patterns: [{other}] contains [{index}]"))),
        };
        all.iter().enumerate().map(overlap).collect()
    };
    let overlaps: Vec<Result<Vec<usize>>> = all.par_iter().enumerate().map(overlaps_of).collect();
    let overlaps = overlaps.into_iter().collect::<Result<Vec<_>>>()?;

    let possible = |letter: &usize| letters.weights.get(*letter).is_none_or(|weight| !weight.is_zero());
    let count = all.len();
    let patterns: Vec<_> =
        all.into_iter().enumerate().filter(|(_, pattern)| pattern.letters.iter().all(possible)).collect();
    if patterns.is_empty() {
        return Err(never("patterns: none of them can be drawn"));
    }
    let overlaps = patterns.iter().map(|(i, _)| patterns.iter().map(|(j, _)| overlaps[*i][*j]).collect()).collect();
    answer(&context, Race { letters, patterns, count, overlaps }, modulus).await
}

fn read_patterns(args: &mut Args, letters: Numbering, equally_likely: bool) -> Result<Vec<Vec<usize>>> {
    let at = |index: usize| move |error: Error| error.at(format_args!("patterns: at [{index}]"));
    let texts = match args.either("patterns") {
        Arg::Texts(texts) => texts,
        Arg::Rows(rows) => {
            let read = |(index, row): (usize, &[IBig])| {
                row.iter().map(|letter| letters.index(letter)).collect::<Result<_>>().map_err(at(index))
            };
            return rows.iter().enumerate().map(read).collect();
        }
        _ => unreachable!("the field's kind gives one of these"),
    };
    let given = args.optional::<String>("alphabet");
    let mut alphabet = std::collections::HashMap::new();
    for letter in given.iter().chain(texts.iter().filter(|_| given.is_none())).flat_map(|text| text.chars()) {
        let next = alphabet.len();
        alphabet.entry(letter).or_insert(next);
    }
    match &given {
        Some(given) if given.chars().count() != letters.count || alphabet.len() != letters.count => {
            return Err(Error::invalid(format!(
                "alphabet must have {} different characters, one for each letter",
                letters.count
            )));
        }
        None if !equally_likely => return Err(Error::invalid("give alphabet, to say which character is which letter")),
        None if alphabet.len() > letters.count => {
            return Err(Error::invalid(format!(
                "patterns use {} characters, and letters is {}",
                alphabet.len(),
                letters.count
            )));
        }
        _ => {}
    }
    let letter = |letter: char| {
        alphabet.get(&letter).copied().ok_or_else(|| Error::invalid(format!("{letter:?} is not in the alphabet")))
    };
    texts
        .iter()
        .enumerate()
        .map(|(index, text)| text.chars().map(letter).collect::<Result<_>>().map_err(at(index)))
        .collect()
}

/// A word with the automaton of Knuth, Morris and Pratt.
struct Pattern {
    letters: Vec<usize>,
    /// For each length of prefix, its longest proper end that is also a prefix.
    borders: Vec<usize>,
}

impl Pattern {
    fn new(letters: Vec<usize>) -> Self {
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

    /// The longest end of `text` that starts this pattern; `None` if the text contains it.
    fn overlap(&self, text: &[usize]) -> Option<usize> {
        text.iter()
            .try_fold(0, |matched, &letter| Some(self.advance(matched, letter)).filter(|&len| len < self.letters.len()))
    }
}

impl Problem for Race {
    fn has_residues(&self) -> bool {
        self.letters.is_residues
    }

    /// For each pattern, the mean is the sum over winners of their chance times the sum, over overlaps of the winner's
    /// end with the pattern's start, of 1 / P(overlap). The unknowns are those chances and then the mean.
    async fn compute<R: Ring>(&self, context: &Context, ring: R) -> Result<Value> {
        let order = self.patterns.len() + 1;
        if ring.modulus().is_none() {
            let longest = self.patterns.iter().map(|(_, pattern)| pattern.letters.len()).max().unwrap_or(0) as f64;
            let bits = longest * bit_length(std::slice::from_ref(&self.letters.total)) as f64;
            context.memory().admit(bits / 8.0 * (longest + (order * order) as f64), "the exact equations")?;
        }
        let (weights, total) = (self.letters.weights_in(ring), ring.element(&self.letters.total));
        let mut matrix = Vec::with_capacity(order * order);
        for ((_, pattern), overlaps) in self.patterns.iter().zip(&self.overlaps) {
            // Times the product of the pattern's weights, 1 / P(first k letters) is total^k times the later weights.
            let mut terms = vec![ring.small(1); pattern.letters.len() + 1];
            for (k, &letter) in pattern.letters.iter().enumerate().rev() {
                terms[k] =
                    weights.get(letter).map_or_else(|| terms[k + 1].clone(), |weight| ring.mul(&terms[k + 1], weight));
            }
            let (own_weight, mut power) = (std::mem::take(&mut terms[0]), ring.small(1));
            for k in 1..terms.len() {
                power = ring.mul(&power, &total);
                terms[k] = ring.add(&ring.mul(&terms[k], &power), &terms[pattern.borders[k]]);
            }
            matrix.extend(overlaps.iter().map(|&len| terms[len].clone()).chain([ring.neg(&own_weight)]));
        }
        matrix.extend((0..order).map(|col| ring.small(u8::from(col + 1 < order))));
        let sides = (0..order).map(|row| ring.small(u8::from(row + 1 == order))).collect();
        let (solution, denominator) = solve(context, ring, System { order, matrix, sides }).await?;

        let mut chances = vec![R::Element::default(); self.count];
        self.patterns.iter().zip(&solution).for_each(|((index, _), chance)| chances[*index] = chance.clone());
        Ok(Value::Object(vec![
            context.member("mean", || ring.quotient((solution[order - 1].clone(), denominator.clone())))?,
            context.member("win", || ring.quotients(chances, &denominator))?,
        ]))
    }
}
