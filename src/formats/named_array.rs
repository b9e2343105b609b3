//! An array that `let`, or a layout, names for a job's expressions.

use super::json::Object;
use super::load::Setting;
use super::source::{GivenField, Loaded, Source};
use super::written::Written;
use crate::error::{Error, Result, excerpt};
use crate::expr::Table;
use crate::memory::MemoryLimit;
use crate::ops::{Argument, Field, Kind};
use std::sync::Arc;

/// What every such array is read as.
pub static LET: Field = Field::optional(
    "let",
    Kind::Table { max_rank: Table::MAX_RANK },
    "Arrays that the job's expressions can read, as a[i] or a[i][j], from 0",
);

#[derive(Clone)]
pub struct NamedArray<'a> {
    pub name: Arc<str>,
    /// Among the arrays of the job's names.
    pub slot: usize,
    pub given: GivenField<'a>,
    /// It mentions a name of the job's `for`.
    pub varies_by_cell: bool,
}

/// The names and the arrays of a `let`, not yet read.
pub type WrittenArrays<'a> = Vec<(String, Written<'a>)>;

impl<'a> NamedArray<'a> {
    pub fn new(name: &str, slot: usize, source: Source<'a>) -> Self {
        Self { name: name.into(), slot, given: GivenField { field: &LET, source }, varies_by_cell: false }
    }

    /// The members of a JSON `let`.
    pub fn members(json: &'a str) -> Result<WrittenArrays<'a>> {
        if !json.starts_with('{') {
            return Err(Error::invalid(format!(r#"expected names, as in {{"a": [1, 2]}}, found `{}`"#, excerpt(json))));
        }
        let members = Object::parse(json)?.without_nulls();
        Ok(members.members().map(|(name, json)| (name.into(), Written::Json(json))).collect())
    }

    pub fn load(&self, setting: Setting, memory: MemoryLimit) -> Result<Arc<Table>> {
        match self.given.load(setting, memory).map_err(|error| error.at(&self.name).at(LET.name))? {
            Loaded::One(Argument::Values(values)) => Ok(values.into_table()),
            _ => unreachable!("its kind is a table"),
        }
    }
}
