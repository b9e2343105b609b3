//! A value seen as a function of its ranges and indices.

use crate::error::{Error, Result};
use crate::expr::{Axis, Number, Outline};
use crate::ops::Value;
use std::borrow::Cow;

/// What is known of a cell's list beyond its items.
#[derive(Clone, Copy, Default)]
pub struct Series {
    /// The index of its first item, if it is a slice.
    pub first: u64,
    /// Its proved preperiod and period, counted as in the whole list.
    pub period: Option<(u64, u64)>,
}

pub struct Sheet<'a> {
    pub value: &'a Value,
    /// The job's ranges, which are the value's outer axes.
    pub names: Vec<&'a str>,
    pub outline: &'a Outline,
    /// One for each cell.
    pub series: Vec<Series>,
    /// Whether the cells' lists go by heap.
    pub is_game: bool,
}

/// The lists at one depth, in order.
pub(super) struct Level<'a> {
    pub name: &'a str,
    pub lists: Vec<List<'a>>,
}

pub(super) struct List<'a> {
    pub value: &'a Value,
    axis: Option<&'a Axis>,
    pub series: Series,
}

impl List<'_> {
    pub fn len(&self) -> usize {
        self.value.list_len().expect("it is a list")
    }

    /// What the range's name, or the index, is at each item.
    pub fn keys(&self) -> impl Iterator<Item = Number> {
        let indices = (self.series.first..).take(if self.axis.is_none() { self.len() } else { 0 });
        self.axis.into_iter().flat_map(Axis::values).chain(indices.map(Number::from))
    }

    /// If it repeats from early enough on, the number of items before that shows, and the period.
    pub fn repetition(&self) -> Option<(usize, usize)> {
        let (start, period) = self.series.period?;
        let needed = (start.saturating_sub(self.series.first) + period) as usize;
        (needed <= self.len()).then_some((needed, period as usize))
    }
}

/// A sheet whose scalars all lie equally deep.
pub(super) struct Grid<'a> {
    pub levels: Vec<Level<'a>>,
    root: &'a Value,
}

impl<'a> Sheet<'a> {
    pub(super) fn grid(&self) -> Result<Grid<'a>> {
        let (mut levels, mut values) = (Vec::<Level>::new(), vec![self.value]);
        while values.iter().any(|value| value.is_compound()) {
            if let Some(Value::Object(members)) = values.iter().find(|value| matches!(value, Value::Object(_))) {
                let keys = members.iter().map(|(key, _)| *key).collect::<Vec<_>>().join(", ");
                return Err(Error::invalid(format!("this format holds no objects; `pick` one of {keys}")));
            }
            let inner = levels.len().checked_sub(self.names.len());
            let name = match inner {
                None => self.names[levels.len()],
                Some(0) if self.is_game => "heap",
                Some(inner) => ["i", "j"].get(inner).unwrap_or(&"index"),
            };
            let list = |(index, &value): (usize, &&'a Value)| List {
                value,
                axis: self.outline.0.get(levels.len()).map(|axes| &axes[index]),
                series: self.series.get(index).copied().filter(|_| inner == Some(0)).unwrap_or_default(),
            };
            let is_flat =
                |value: &&Value| matches!(value, Value::Residues(..) | Value::Table(_)) && value.list_len() != Some(0);
            let items =
                || values.iter().flat_map(|value| if let Value::List(items) = value { &items[..] } else { &[] });
            let deeper = items().any(Value::is_compound);
            if !values.iter().all(|value| value.is_compound()) || deeper && values.iter().any(is_flat) {
                return Err(Error::invalid("this format cannot mix lists with single values"));
            }
            levels.push(Level { name, lists: values.iter().enumerate().map(list).collect() });
            values = if deeper { items().collect() } else { Vec::new() };
        }
        Ok(Grid { levels, root: self.value })
    }
}

impl<'a> Grid<'a> {
    /// With `once`, a repeating list gives only its start and one period.
    pub fn scalars(&self, once: bool) -> impl Iterator<Item = Cow<'a, Value>> + Clone {
        let lists = self.levels.last().map_or(&[][..], |level| &level.lists);
        let items = lists.iter().flat_map(move |list| {
            list.value.items().take(list.repetition().filter(|_| once).map_or(usize::MAX, |(needed, _)| needed))
        });
        items.chain(self.levels.is_empty().then_some(Cow::Borrowed(self.root)))
    }
}

/// The least and the greatest of some integers and 0, if a signed or an unsigned word holds them all.
pub(super) fn word_range(mut integers: impl Iterator<Item = Option<i128>>) -> Option<(i128, i128)> {
    let (least, most) =
        integers.try_fold((0, 0), |(least, most), integer| Some((integer?.min(least), integer?.max(most))))?;
    (least >= i64::MIN.into() && most <= if least < 0 { i64::MAX.into() } else { u64::MAX.into() })
        .then_some((least, most))
}
