//! `pick`: a path to a part of a value, as in `values[2..5]`.

use crate::error::{Error, Result, excerpt};
use crate::expr::{Names, Parser};
use crate::formats::Series;
use crate::ops::Value;
use std::sync::Arc;

#[derive(Default)]
pub struct Pick {
    steps: Vec<Step>,
    /// The value goes to a file, which wants to know a slice's start and a game's period.
    keeps_series: bool,
}

enum Step {
    /// Of a list of objects, it takes that member of each.
    Key(Arc<str>),
    Index(u64),
    /// Inclusive.
    Slice(u64, Option<u64>),
}

impl Pick {
    pub fn parse(text: &str) -> Result<Self> {
        let (mut parser, mut steps) = (Parser::new(text)?, Vec::new());
        let index = |parser: &mut Parser| {
            let (start, number) = (parser.clone(), parser.expression(&Names::default())?.exact(&[])?);
            number.natural().ok_or_else(|| {
                start.here(Error::invalid(format!("{} is no index; they count from 0", excerpt(&number.to_string()))))
            })
        };
        while steps.is_empty() || !parser.at_end() {
            if parser.eat("[") {
                let first = if parser.sees("..") { 0 } else { index(&mut parser)? };
                steps.push(match parser.eat("..") {
                    true => Step::Slice(first, (!parser.sees("]")).then(|| index(&mut parser)).transpose()?),
                    false => Step::Index(first),
                });
                parser.expect("]")?;
            } else if parser.eat(".") || steps.is_empty() {
                steps.push(Step::Key(parser.name().ok_or_else(|| parser.expected("a key or `[`"))?.into()));
            } else {
                return Err(parser.expected("`.` or `[`"));
            }
        }
        Ok(Self { steps, keeps_series: false })
    }

    /// For a game's table, nothing picked means its values.
    pub fn for_output(mut self, is_game: bool) -> Self {
        self.steps.extend((is_game && self.steps.is_empty()).then(|| Step::Key("values".into())));
        Self { keeps_series: true, ..self }
    }

    /// The one key of the whole value that is needed.
    pub fn key(&self) -> Option<Arc<str>> {
        if let Some(Step::Key(key)) = self.steps.first() { Some(key.clone()) } else { None }
    }

    pub fn select(&self, value: Value) -> Result<Value> {
        self.steps.iter().try_fold(value, |value, step| step.apply(value)).map_err(|error| error.at("pick"))
    }

    /// Selects, and for a file wraps the part in what [`take_series`] takes off.
    pub fn apply(&self, value: Value) -> Result<Value> {
        if !self.keeps_series {
            return self.select(value);
        }
        let slices = self
            .steps
            .iter()
            .rev()
            .map_while(|step| if let Step::Slice(first, _) = step { Some(*first) } else { None });
        let is_heaps = self.key().as_deref() == Some("values") && slices.clone().count() + 1 == self.steps.len();
        let [start, period] =
            ["preperiod", "period"].map(|key| value.member(key).filter(|_| is_heaps).cloned().unwrap_or(Value::Null));
        let (items, first) = (self.select(value)?, slices.sum());
        if first == 0 && period == Value::Null {
            return Ok(items);
        }
        Ok(Value::Object(vec![
            ("first", Value::Natural(first)),
            ("preperiod", start),
            ("period", period),
            ("items", items),
        ]))
    }
}

/// Unwraps a cell that [`Pick::apply`] has wrapped.
pub fn take_series(cell: &mut Value) -> Series {
    let natural = |key| cell.member(key)?.small_integer().map(|integer| integer as u64);
    let Some(first) = natural("first") else { return Series::default() };
    let series = Series { first, period: natural("preperiod").zip(natural("period")) };
    if let Value::Object(members) = cell
        && let Some((_, items)) = members.pop()
    {
        *cell = items;
    }
    series
}

impl Step {
    fn apply(&self, value: Value) -> Result<Value> {
        let outside = |index, len| Error::invalid(format!("[{index}] is past the end of a list of {len}"));
        match (self, value.list_len().map(|len| len as u64), value) {
            (Self::Key(key), _, Value::Object(mut members)) => {
                match members.iter().position(|(name, _)| **name == **key) {
                    Some(at) => Ok(members.swap_remove(at).1),
                    None => Err(Error::unknown("key", key, members.iter().map(|(name, _)| *name))),
                }
            }
            (Self::Key(_), _, Value::List(items)) => {
                items.into_iter().map(|item| self.apply(item)).collect::<Result<_>>().map(Value::List)
            }
            // There is no winning move to take a part of.
            (.., Value::Null) => Ok(Value::Null),
            (Self::Key(key), ..) => Err(Error::invalid(format!("the value has no keys, and so no `{}`", excerpt(key)))),
            (_, _, Value::Object(members)) => {
                let keys: Vec<&str> = members.iter().map(|(name, _)| *name).collect();
                Err(Error::invalid(format!("the value is no list; its keys are {}", keys.join(", "))))
            }
            (_, None, _) => Err(Error::invalid("the value is no list")),
            (&Self::Index(index), Some(len), list) => {
                list.item(index as usize).map(std::borrow::Cow::into_owned).ok_or_else(|| outside(index, len))
            }
            (&Self::Slice(_, Some(last)), Some(len), _) if last >= len => Err(outside(last, len)),
            (&Self::Slice(first, _), Some(len), _) if first > len => Err(outside(first, len)),
            (&Self::Slice(first, last), Some(len), list) => {
                Ok(list.slice(first as usize..last.map_or(len, |last| first.max(last + 1)) as usize))
            }
        }
    }
}
