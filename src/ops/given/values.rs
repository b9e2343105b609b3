//! Lists that stay exact under any modulus, and are reduced when that is safe.

use crate::error::{Error, Result};
use crate::expr::{Arrangement, Cells, Number, Table};
use crate::ops::array::{Array, Extent, Storage};
use crate::ops::field::Kind;
use crate::ops::input::{Input, Preparation};
use std::sync::Arc;

/// Integers or fractions. It is made from anything that makes an [`Array`].
#[derive(Clone, Debug)]
pub struct Values(Arc<Table>);

impl Values {
    pub(crate) fn of_table(table: Table) -> Self {
        Self(table.into())
    }

    pub(crate) fn into_table(self) -> Arc<Table> {
        self.0
    }

    pub(crate) fn table_bytes(&self) -> usize {
        self.0.bytes()
    }
}

impl<T: Into<Array>> From<T> for Values {
    fn from(array: T) -> Self {
        let Array { extent, storage } = array.into();
        let arrangement = match extent {
            Extent::Shape(shape) if shape.is_empty() => Arrangement::Shape(vec![1]),
            Extent::Shape(shape) => Arrangement::Shape(shape),
            Extent::Ragged(lens) => {
                let ends = lens.iter().scan(0, |end, len| {
                    *end += len;
                    Some(*end)
                });
                Arrangement::Rows([0].into_iter().chain(ends).collect())
            }
        };
        Self::of_table(Table::new(arrangement, cells(Arc::unwrap_or_clone(storage))))
    }
}

fn cells(storage: Storage) -> Cells {
    match storage {
        Storage::Signed(words) => Cells::Signed(words),
        Storage::Unsigned(words) => Cells::Unsigned(words),
        Storage::Bytes(bytes) => Cells::Signed(bytes.into_iter().map(i64::from).collect()),
        Storage::Residues(_, residues) => Cells::Unsigned(residues.iter().collect()),
        Storage::Integers(integers) => match integers.iter().map(u64::try_from).collect() {
            Ok(words) => Cells::Unsigned(words),
            Err(_) => Cells::Numbers(integers.into_iter().map(Number::from).collect()),
        },
        Storage::Fractions(fractions) => Cells::Numbers(fractions.into_iter().map(Number::from).collect()),
        Storage::Ratios(ratios) => {
            Cells::Numbers(ratios.into_iter().map(|ratio| Number::from(dashu_ratio::RBig::from(ratio))).collect())
        }
        Storage::Sparse(sparse) => cells(sparse.filled()),
    }
}

/// A table with one axis.
pub struct List(pub Arc<Table>);

impl Input for List {
    type Given = Values;
    const KIND: Kind = Kind::Table { max_rank: 1 };

    fn prepare(Values(table): Values, preparation: &mut Preparation) -> Result<Self> {
        if table.rank() != 1 {
            return Err(Error::invalid("expected a list, found a list of rows"));
        }
        preparation.reserve(table.bytes())?;
        Ok(Self(table))
    }
}
