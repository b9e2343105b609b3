//! Arrays of residues, stored as narrowly as their modulus allows.

use super::buffer::{Buffer, Word};
use super::modulus::Modulus;
use rayon::prelude::*;
use std::ops::Range;

/// Reduced values: `Narrow` exactly when their modulus [is narrow](Modulus::is_narrow).
#[derive(Clone, Debug, PartialEq)]
pub enum Residues {
    Narrow(Buffer<u32>),
    Wide(Buffer<u64>),
}

/// Evaluates an expression on the words of a [`Residues`], whatever their width.
macro_rules! with_words {
    ($residues:expr, $words:ident => $body:expr) => {
        match $residues {
            $crate::arith::Residues::Narrow($words) => $body,
            $crate::arith::Residues::Wide($words) => $body,
        }
    };
}

/// Like [`with_words`], for an expression that gives a buffer of the same width.
macro_rules! map_words {
    ($residues:expr, $words:ident => $body:expr) => {
        match $residues {
            $crate::arith::Residues::Narrow($words) => $crate::arith::Residues::Narrow($body),
            $crate::arith::Residues::Wide($words) => $crate::arith::Residues::Wide($body),
        }
    };
}

/// Evaluates an expression with a name for the type of a modulus's residues.
macro_rules! with_width {
    ($modulus:expr, $Word:ident => $body:expr) => {
        if $modulus.is_narrow() {
            type $Word = u32;
            $body
        } else {
            type $Word = u64;
            $body
        }
    };
}
pub(crate) use {map_words, with_width, with_words};

impl Residues {
    /// `len` words of unspecified value, for the caller to overwrite.
    pub fn scratch(modulus: Modulus, len: usize) -> Self {
        if modulus.is_narrow() { Self::Narrow(Buffer::scratch(len)) } else { Self::Wide(Buffer::scratch(len)) }
    }

    pub fn zeroed(modulus: Modulus, len: usize) -> Self {
        if modulus.is_narrow() { Self::Narrow(Buffer::zeroed(len)) } else { Self::Wide(Buffer::zeroed(len)) }
    }

    /// Stores values that are already reduced.
    pub fn collect(modulus: Modulus, values: impl IntoIterator<Item = u64>) -> Self {
        let values = values.into_iter();
        if modulus.is_narrow() {
            Self::Narrow(values.map(Word::truncate).collect())
        } else {
            Self::Wide(values.collect())
        }
    }

    /// Takes over words that have the width of their modulus.
    pub fn of_words<W: Word>(words: Vec<W>) -> Self {
        if size_of::<W>() == size_of::<u32>() {
            Self::Narrow(bytemuck::cast_vec(words).into())
        } else {
            Self::Wide(bytemuck::cast_vec(words).into())
        }
    }

    /// Stores `value(index)`, already reduced, for each index. Long arrays are filled in parallel.
    pub fn from_fn(modulus: Modulus, len: usize, value: impl Fn(usize) -> u64 + Sync) -> Self {
        const CHUNK: usize = 1 << 14;
        let mut residues = Self::scratch(modulus, len);
        if len <= CHUNK {
            with_words!(&mut residues, words => for (index, word) in words.iter_mut().enumerate() {
                *word = Word::truncate(value(index));
            });
            return residues;
        }
        with_words!(&mut residues, words => words.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, words)| {
            for (word, index) in words.iter_mut().zip(chunk * CHUNK..) {
                *word = Word::truncate(value(index));
            }
        }));
        residues
    }

    /// The same integers reduced by another modulus.
    pub fn reduced(&self, modulus: Modulus) -> Self {
        fn reduce<W: Word>(words: &[W], modulus: Modulus) -> Residues {
            Residues::from_fn(modulus, words.len(), |index| modulus.reduce(words[index].into()))
        }
        with_words!(self, words => reduce(words, modulus))
    }

    pub fn len(&self) -> usize {
        with_words!(self, words => words.len())
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> u64 {
        match self {
            Self::Narrow(words) => words[index].into(),
            Self::Wide(words) => words[index],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, value: u64) {
        with_words!(self, words => words[index] = Word::truncate(value));
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        map_words!(self, words => Buffer::copy_of(&words[range]))
    }

    pub fn bytes(&self) -> &[u8] {
        with_words!(self, words => bytemuck::cast_slice(words))
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        with_words!(self, words => bytemuck::cast_slice_mut(words))
    }

    /// The words, for a caller that knows their width from the modulus.
    pub fn words<W: Word>(&self) -> &[W] {
        assert_eq!(self.bytes().len(), self.len() * size_of::<W>(), "residues of another width");
        with_words!(self, words => bytemuck::cast_slice(words))
    }

    /// See [`Self::words`].
    pub fn words_mut<W: Word>(&mut self) -> &mut [W] {
        assert_eq!(self.bytes().len(), self.len() * size_of::<W>(), "residues of another width");
        with_words!(self, words => bytemuck::cast_slice_mut(words))
    }
}
