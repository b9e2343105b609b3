//! What an operation returns.

use super::Entries;
use crate::arith::{Buffer, Modulus, Residues, residue};
use dashu_int::IBig;
use dashu_ratio::RBig;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    /// An index, a length or a Grundy value.
    Natural(u64),
    Residue(Modulus, u64),
    Exact(IBig),
    /// Not an integer.
    Fraction(RBig),
    Text(String),
    /// A list of residues.
    Residues(Modulus, Residues),
    /// A list of naturals.
    Table(Buffer<u32>),
    List(Vec<Value>),
    Object(Vec<(&'static str, Value)>),
}

impl Value {
    /// Past 64 bits it is written as a string either way.
    pub fn natural(natural: u128) -> Self {
        u64::try_from(natural).map_or_else(|_| Self::Exact(natural.into()), Self::Natural)
    }

    pub fn fraction(fraction: RBig) -> Self {
        if fraction.denominator().is_one() { Self::Exact(fraction.into_parts().0) } else { Self::Fraction(fraction) }
    }

    pub fn integer(integer: IBig, modulus: Option<Modulus>) -> Self {
        match modulus {
            Some(modulus) => Self::Residue(modulus, residue(&integer, modulus)),
            None => Self::Exact(integer),
        }
    }

    /// The first of the entries.
    pub fn scalar(entries: Entries) -> Self {
        match entries {
            Entries::Reduced(modulus, residues) => Self::Residue(modulus, residues.get(0)),
            Entries::Exact(mut integers) => Self::Exact(integers.swap_remove(0)),
        }
    }

    pub fn list(entries: Entries) -> Self {
        match entries {
            Entries::Reduced(modulus, residues) => Self::Residues(modulus, residues),
            Entries::Exact(integers) => Self::List(integers.into_iter().map(Self::Exact).collect()),
        }
    }

    /// The entries cut into so many equal rows.
    pub fn rows(entries: Entries, rows: usize) -> Self {
        let len = entries.len().checked_div(rows).unwrap_or(0);
        Self::List(match entries {
            Entries::Reduced(modulus, residues) => {
                (0..rows).map(|row| Self::Residues(modulus, residues.slice(row * len..(row + 1) * len))).collect()
            }
            Entries::Exact(integers) => {
                let mut values = integers.into_iter().map(Self::Exact);
                (0..rows).map(|_| Self::List(values.by_ref().take(len).collect())).collect()
            }
        })
    }

    /// The number of items, if this is a list of any sort.
    pub fn list_len(&self) -> Option<usize> {
        match self {
            Self::Residues(_, residues) => Some(residues.len()),
            Self::Table(values) => Some(values.len()),
            Self::List(items) => Some(items.len()),
            _ => None,
        }
    }

    /// The items of a list of any sort; nothing for other values.
    pub fn items(&self) -> impl Iterator<Item = std::borrow::Cow<'_, Self>> {
        use std::borrow::Cow;
        (0..self.list_len().unwrap_or(0)).map(move |index| match self {
            Self::Residues(modulus, residues) => Cow::Owned(Self::Residue(*modulus, residues.get(index))),
            Self::Table(values) => Cow::Owned(Self::Natural(values[index].into())),
            Self::List(items) => Cow::Borrowed(&items[index]),
            _ => unreachable!("only lists have a length"),
        })
    }
}
