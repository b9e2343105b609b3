//! A list of values that grows, and takes only a word for each while they are short numbers of one kind.

use crate::arith::{Modulus, Residues};
use crate::error::Result;
use crate::memory::MemoryLimit;
use crate::ops::Value;

#[derive(Default)]
pub(super) enum PackedList {
    #[default]
    Empty,
    Naturals(Vec<u32>),
    Integers(Vec<i64>),
    Narrow(Modulus, Vec<u32>),
    Wide(Modulus, Vec<u64>),
    /// With the memory of the values.
    Values(Vec<Value>, usize),
}

impl PackedList {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::Naturals(words) | Self::Narrow(_, words) => size_of::<u32>() * words.capacity(),
            Self::Integers(words) => size_of::<i64>() * words.capacity(),
            Self::Wide(_, words) => size_of::<u64>() * words.capacity(),
            Self::Values(values, bytes) => bytes + size_of::<Value>() * (values.capacity() - values.len()),
        }
    }

    /// `memory` must count what the list holds already. It is needed if the words have to be unpacked.
    pub fn extend(&mut self, values: Vec<Value>, memory: MemoryLimit) -> Result<()> {
        for value in values {
            if let Self::Empty = self {
                *self = Self::suited_to(&value);
            }
            if let Err(value) = self.push(value) {
                self.unpack(memory)?;
                self.push(value).expect("an unpacked list takes any value");
            }
        }
        Ok(())
    }

    pub fn into_value(self) -> Value {
        match self {
            Self::Empty => Value::List(Vec::new()),
            Self::Naturals(words) => Value::Table(words.into()),
            Self::Integers(words) => Value::Integers(words),
            Self::Narrow(modulus, words) => Value::Residues(modulus, Residues::Narrow(words.into())),
            Self::Wide(modulus, words) => Value::Residues(modulus, Residues::Wide(words.into())),
            Self::Values(values, _) => Value::List(values),
        }
    }

    fn suited_to(first: &Value) -> Self {
        match *first {
            Value::Natural(_) => Self::Naturals(Vec::new()),
            Value::Exact(_) => Self::Integers(Vec::new()),
            Value::Residue(modulus, _) if modulus.is_narrow() => Self::Narrow(modulus, Vec::new()),
            Value::Residue(modulus, _) => Self::Wide(modulus, Vec::new()),
            _ => Self::Values(Vec::new(), 0),
        }
    }

    /// Gives back a value that does not fit in its words.
    fn push(&mut self, value: Value) -> Result<(), Value> {
        match (self, &value) {
            (Self::Naturals(words), &Value::Natural(natural)) if let Ok(word) = natural.try_into() => grow(words, word),
            (Self::Integers(words), Value::Exact(integer)) if let Ok(word) = integer.try_into() => grow(words, word),
            (Self::Narrow(own, words), &Value::Residue(modulus, word)) if *own == modulus => grow(words, word as u32),
            (Self::Wide(own, words), &Value::Residue(modulus, word)) if *own == modulus => grow(words, word),
            (Self::Values(values, bytes), _) => {
                *bytes += value.bytes();
                grow(values, value);
            }
            _ => return Err(value),
        }
        Ok(())
    }

    fn unpack(&mut self, memory: MemoryLimit) -> Result<()> {
        let packed = std::mem::take(self).into_value();
        let len = packed.list_len().expect("it is a list");
        let bytes = size_of::<Value>() * len;
        memory.admit(bytes as f64, "the list of answers")?;
        let mut values = Vec::with_capacity(len);
        values.extend(packed.items().map(std::borrow::Cow::into_owned));
        *self = Self::Values(values, bytes);
        Ok(())
    }
}

/// Pushes an item. Spare room counts against the memory, so the list grows by an eighth and not by doubling.
fn grow<T>(list: &mut Vec<T>, item: T) {
    if list.len() == list.capacity() {
        list.reserve_exact(list.len() / 8 + 16);
    }
    list.push(item);
}

#[cfg(test)]
mod tests {
    use super::*;
    use dashu_int::IBig;

    #[test]
    fn it_gives_back_its_values_whether_or_not_they_fit_in_words() {
        let exact = |power| Value::Exact(-IBig::from(3).pow(power));
        let lists: [(Vec<Value>, bool); 7] = [
            ((0..30).map(exact).collect(), true),
            ((0..60).map(exact).collect(), false),
            ((0..32).map(|bit| Value::Natural(1 << bit)).collect(), true),
            ((0..40).map(|bit| Value::Natural(1 << bit)).collect(), false),
            ((0..30).map(|word| Value::Residue(Modulus::new(101), word)).collect(), true),
            ((0..60).map(|bit| Value::Residue(Modulus::new(u64::MAX), 1 << bit)).collect(), true),
            (vec![Value::Null, Value::Natural(1)], false),
        ];
        for (values, is_packed) in lists {
            let mut list = PackedList::default();
            list.extend(values.clone(), MemoryLimit::new(1 << 20)).unwrap();
            assert_eq!(list.bytes() < 16 * values.len(), is_packed, "{values:?}");
            assert_eq!(list.into_value().items().map(|item| item.into_owned()).collect::<Vec<_>>(), values);
        }
    }
}
