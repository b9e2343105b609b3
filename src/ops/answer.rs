//! Turns typed answers into the [`Value`]s that front ends pick from and write.

use super::array::{Array, Extent, Storage};
use super::scalar::{Scalar, Stored};
use super::value::Value;
use dashu_int::IBig;
use std::sync::Arc;

pub trait IntoValue {
    fn into_value(self) -> Value;
}

/// Defines a public struct that is an answer with keys. A key is its field's name, unless `as` gives another.
macro_rules! answer {
    (
        $(#[$doc:meta])*
        pub struct $Answer:ident { $($(#[$field_doc:meta])* $field:ident $(as $key:literal)?: $Type:ty,)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $Answer {
            $($(#[$field_doc])* pub $field: $Type,)*
        }

        impl $crate::ops::answer::IntoValue for $Answer {
            fn into_value(self) -> $crate::ops::value::Value {
                $crate::ops::value::Value::Object(vec![
                    $(([$($key,)? stringify!($field)][0], $crate::ops::answer::IntoValue::into_value(self.$field)),)*
                ])
            }
        }
    };
}
pub(super) use answer;

impl IntoValue for Scalar {
    fn into_value(self) -> Value {
        match self.0 {
            Stored::Residue(modulus, residue) => Value::Residue(modulus, residue),
            Stored::Exact(number) => Value::fraction(number),
        }
    }
}

impl IntoValue for Array {
    fn into_value(self) -> Value {
        let rank = self.shape().map_or(2, <[usize]>::len);
        if rank == 0 {
            return self.storage.get(0).into_value();
        }
        let list = match Arc::unwrap_or_clone(self.storage) {
            Storage::Residues(modulus, residues) => Value::Residues(modulus, residues),
            Storage::Integers(integers) => integers.into_value(),
            Storage::Fractions(fractions) => Value::List(fractions.into_iter().map(Value::fraction).collect()),
            words => Value::List((0..words.len()).map(|index| words.get(index).into_value()).collect()),
        };
        if rank == 1 { list } else { cut_into_rows(list, self.extent) }
    }
}

fn cut_into_rows(list: Value, extent: Extent) -> Value {
    let lens = extent.into_row_lens().into_iter();
    Value::List(match list {
        Value::Residues(modulus, residues) => {
            let mut end = 0;
            let next_row = |len| {
                end += len;
                Value::Residues(modulus, residues.slice(end - len..end))
            };
            lens.map(next_row).collect()
        }
        Value::List(items) => {
            let mut items = items.into_iter();
            lens.map(|len| Value::List(items.by_ref().take(len).collect())).collect()
        }
        _ => unreachable!("an array's entries make one of these lists"),
    })
}

impl IntoValue for u64 {
    fn into_value(self) -> Value {
        Value::Natural(self)
    }
}

/// Past 64 bits it is written as a string either way.
impl IntoValue for u128 {
    fn into_value(self) -> Value {
        u64::try_from(self).map_or_else(|_| Value::Exact(self.into()), Value::Natural)
    }
}

impl IntoValue for IBig {
    fn into_value(self) -> Value {
        Value::Exact(self)
    }
}

impl IntoValue for String {
    fn into_value(self) -> Value {
        Value::Text(self)
    }
}

impl IntoValue for (u64, u64) {
    fn into_value(self) -> Value {
        Vec::from(<[u64; 2]>::from(self)).into_value()
    }
}

impl IntoValue for Vec<u32> {
    fn into_value(self) -> Value {
        Value::Table(self.into())
    }
}

impl<T: IntoValue> IntoValue for Vec<T> {
    fn into_value(self) -> Value {
        Value::List(self.into_iter().map(T::into_value).collect())
    }
}

impl<T: IntoValue> IntoValue for Option<T> {
    fn into_value(self) -> Value {
        self.map_or(Value::Null, T::into_value)
    }
}
