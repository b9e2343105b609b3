//! `header` and `columns`: what a job says of a table that the file alone cannot settle.

use crate::error::{Error, Result};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct TableOptions {
    /// Whether the first line is something other than data.
    pub header: Option<bool>,
    /// The columns to read, in this order.
    pub columns: Option<Vec<Column>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Column {
    Name(String),
    /// Counted from 0, row labels included.
    Index(usize),
}

impl TableOptions {
    /// Of the columns that are chosen by name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().flatten().filter_map(|column| match column {
            Column::Name(name) => Some(name.as_str()),
            Column::Index(_) => None,
        })
    }

    /// Whether the job says that there is a header, or implies it by naming a column.
    pub fn has_header(&self) -> bool {
        self.header == Some(true) || self.names().next().is_some()
    }

    /// For a file of another `kind` than rows on lines. An option that had no effect would hide a mistake.
    pub fn refuse_for(&self, kind: &str) -> Result<()> {
        if self.header == Some(true) || self.columns.is_some() {
            return Err(Error::invalid(format!("`header` and `columns` are for rows on lines, and this is {kind}")));
        }
        Ok(())
    }
}
