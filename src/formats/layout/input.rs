//! Cuts an input into jobs by its layout. Arrays are only located here, and read when their jobs start.

use super::tokens::{Tokens, skip_words};
use super::{Item, Layout};
use crate::error::{Error, Result};
use crate::expr::{Expr, Number};
use crate::formats::text::{at_line, shown, utf8, words};
use crate::formats::{parse_fraction, parse_size};
use crate::memory::MemoryLimit;
use crate::ops::{Field, Kind};
use serde_json::json;

/// What the input gives one job.
#[derive(Clone, Default)]
pub struct Record<'a> {
    /// Of the layout's names.
    pub values: Vec<Number>,
    pub fields: Vec<(&'static Field, Filled<'a>)>,
    /// The byte at which its own tokens start.
    pub start: usize,
}

#[derive(Clone)]
pub enum Filled<'a> {
    Json(String),
    Array(Tokens<'a>),
}

struct Cursor<'a, 'b> {
    layout: &'b Layout,
    text: &'a [u8],
    at: usize,
    memory: MemoryLimit,
    records: Vec<Record<'a>>,
}

impl Layout {
    /// Every token must be accounted for.
    pub fn cut<'a>(&self, text: &'a [u8], memory: MemoryLimit) -> Result<Vec<Record<'a>>> {
        let mut cursor = Cursor { layout: self, text, at: 0, memory, records: Vec::new() };
        cursor.sequence(&self.items, Record::default())?;
        match words(text, cursor.at).next() {
            Some(word) => {
                let error =
                    Error::invalid(format!("`{}` is left over after the layout's end", shown(&text[word.clone()])));
                Err(at_line(text, word.start, error))
            }
            None => Ok(cursor.records),
        }
    }
}

impl<'a> Cursor<'a, '_> {
    fn next_start(&self) -> Option<usize> {
        words(self.text, self.at).next().map(|word| word.start)
    }

    fn ended(&self, where_: impl std::fmt::Display) -> Error {
        at_line(self.text, self.text.trim_ascii_end().len(), Error::invalid(format!("the input ends {where_}")))
    }

    fn token<T>(&mut self, name: &str, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let word = words(self.text, self.at).next().ok_or_else(|| self.ended(format_args!("before `{name}`")))?;
        self.at = word.end;
        utf8(&self.text[word.clone()]).and_then(read).map_err(|error| at_line(self.text, word.start, error.at(name)))
    }

    fn size(&self, expr: &Expr, values: &[Number], of: &str) -> Result<usize> {
        let natural = |size: Number| {
            let refusal = || {
                Error::invalid(format!("{} is not a whole number from 0 to 2^64-1", shown(size.to_string().as_bytes())))
            };
            size.natural().map(|size| size as usize).ok_or_else(refusal)
        };
        expr.exact(values)
            .and_then(natural)
            .map_err(|error| at_line(self.text, self.at, error.at(format_args!("the size of {of}"))))
    }

    fn sequence(&mut self, items: &[Item], mut record: Record<'a>) -> Result<()> {
        record.start = self.next_start().unwrap_or(self.at);
        for item in items {
            match item {
                Item::Scalar { name, field, slot } => {
                    let is_used = slot.is_some_and(|slot| self.layout.names.is_used(slot));
                    self.token(name, |token| {
                        let number =
                            || parse_size(token).map(Number::from).or_else(|_| parse_fraction(token).map(Number::from));
                        record
                            .values
                            .extend(slot.map(|_| if is_used { number() } else { Ok(Number::ZERO) }).transpose()?);
                        record.fields.extend(field.map(|field| (field, Filled::Json(json!(token).to_string()))));
                        Ok(())
                    })?;
                }
                Item::Word { field, words } => {
                    let word = self.token(field.name, |token| {
                        let refusal = || {
                            Error::invalid(format!(
                                "`{}` is not from 0 to {}",
                                shown(token.as_bytes()),
                                words.len() - 1
                            ))
                        };
                        parse_size(token).ok().and_then(|index| words.get(index as usize)).ok_or_else(refusal)
                    })?;
                    record.fields.push((field, Filled::Json(json!(word).to_string())));
                }
                Item::Arrays { fields, sizes, digits } => self.arrays(fields, sizes, *digits, &mut record)?,
                Item::Repeat { body, count } => {
                    let count =
                        count.as_ref().map(|count| self.size(count, &record.values, "the repeat")).transpose()?;
                    for done in 0..count.unwrap_or(usize::MAX) {
                        let before = self.at;
                        match (self.next_start(), count) {
                            (None, None) => break,
                            (None, Some(count)) => {
                                return Err(self.ended(format_args!("after {done} of {count} repeats")));
                            }
                            _ => self.sequence(body, record.clone())?,
                        }
                        if self.at == before {
                            return Err(at_line(self.text, before, Error::invalid("a repeat reads no token")));
                        }
                    }
                }
            }
        }
        if !items.iter().any(|item| matches!(item, Item::Repeat { .. })) {
            self.records.push(record);
        }
        self.memory.admit(1024.0 * self.records.len() as f64, "so many jobs in one input")
    }

    fn arrays(
        &mut self,
        fields: &[Option<&'static Field>],
        sizes: &[Expr],
        digits: bool,
        record: &mut Record<'a>,
    ) -> Result<()> {
        let name = fields.iter().flatten().next().map_or("_", |field| field.name);
        let shape = sizes.iter().map(|size| self.size(size, &record.values, name)).collect::<Result<Vec<_>>>()?;
        let axes = if digits && !shape.contains(&0) { &shape[..shape.len() - 1] } else { &shape };
        let count = axes.iter().fold(fields.len(), |count, &len| count.saturating_mul(len));
        let start = self.at;
        self.at = skip_words(self.text, start, count)
            .map_err(|found| self.ended(format_args!("in `{name}`, after {found} of its {count} tokens")))?;
        for (turn, field) in fields.iter().enumerate().filter_map(|(turn, field)| Some((turn, (*field)?))) {
            let tokens = Tokens {
                text: self.text,
                span: start..self.at,
                shape: shape.clone(),
                turn: (turn, fields.len()),
                digits,
            };
            let is_json = matches!((field.kind, shape.len()), (Kind::Texts | Kind::TextsOrRows, 1) | (Kind::Moves, _));
            record.fields.push((
                field,
                if is_json { Filled::Json(tokens.to_json(self.memory)?) } else { Filled::Array(tokens) },
            ));
        }
        Ok(())
    }
}
