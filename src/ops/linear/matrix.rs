//! A matrix of residues whose memory counts as its job's.

use crate::arith::{Modulus, Residues, Word, with_words};
use crate::error::Result;
use crate::kernel::MatrixProduct;
use crate::memory::Reservation;
use crate::ops::Context;
use rayon::prelude::*;

/// A thread fills about so many entries at a time.
const TASK_ENTRIES: usize = 1 << 14;

pub struct Matrix<'a> {
    pub context: &'a Context,
    pub modulus: Modulus,
    pub rows: usize,
    pub cols: usize,
    /// Row-major.
    pub entries: Residues,
    _reservation: Reservation,
}

impl<'a> Matrix<'a> {
    pub fn new(context: &'a Context, modulus: Modulus, [rows, cols]: [usize; 2], entries: Residues) -> Result<Self> {
        Ok(Self { context, modulus, rows, cols, entries, _reservation: reserve(context, modulus, [rows, cols])? })
    }

    /// `entry` gives the residue at a row and a column.
    pub fn from_fn(
        context: &'a Context,
        modulus: Modulus,
        [rows, cols]: [usize; 2],
        entry: impl Fn(usize, usize) -> u64 + Sync,
    ) -> Result<Self> {
        fn fill<W: Word>(words: &mut [W], cols: usize, entry: impl Fn(usize, usize) -> u64 + Sync) {
            let fill_row = |(row, words): (usize, &mut [W])| {
                for (col, word) in words.iter_mut().enumerate() {
                    *word = W::truncate(entry(row, col));
                }
            };
            if words.len() <= TASK_ENTRIES {
                words.chunks_mut(cols.max(1)).enumerate().for_each(fill_row);
            } else {
                words.par_chunks_mut(cols).enumerate().with_min_len(TASK_ENTRIES.div_ceil(cols)).for_each(fill_row);
            }
        }
        let reservation = reserve(context, modulus, [rows, cols])?;
        let mut entries = Residues::scratch(modulus, rows * cols);
        with_words!(&mut entries, words => fill(words, cols, entry));
        Ok(Self { context, modulus, rows, cols, entries, _reservation: reservation })
    }

    /// Like [`Self::from_fn`], for entries that are read down the columns of their source as well as along its rows.
    pub fn by_tiles(
        context: &'a Context,
        modulus: Modulus,
        [rows, cols]: [usize; 2],
        entry: impl Fn(usize, usize) -> u64 + Sync,
    ) -> Result<Self> {
        const SIDE: usize = 16;
        let reservation = reserve(context, modulus, [rows, cols])?;
        let mut entries = Residues::scratch(modulus, rows * cols);
        with_words!(&mut entries, words => words.par_chunks_mut(SIDE * cols.max(1)).enumerate().for_each(|(band, words)| {
            for first in (0..cols).step_by(SIDE) {
                for (row, line) in (band * SIDE..).zip(words.chunks_exact_mut(cols)) {
                    for (col, word) in (first..first + SIDE).zip(&mut line[first..]) {
                        *word = Word::truncate(entry(row, col));
                    }
                }
            }
        }));
        Ok(Self { context, modulus, rows, cols, entries, _reservation: reservation })
    }

    /// Another matrix of the same job and modulus.
    pub fn like(&self, shape: [usize; 2], entry: impl Fn(usize, usize) -> u64 + Sync) -> Result<Self> {
        Self::from_fn(self.context, self.modulus, shape, entry)
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.rows, self.cols]
    }

    #[inline(always)]
    pub fn get(&self, row: usize, col: usize) -> u64 {
        self.entries.get(row * self.cols + col)
    }

    /// A copy modulo its own modulus, or a divisor of that.
    pub fn reduced(&self, modulus: Modulus) -> Result<Self> {
        let reservation = reserve(self.context, modulus, self.shape())?;
        let entries = if modulus == self.modulus { self.entries.clone() } else { self.entries.reduced(modulus) };
        Ok(Self { modulus, entries, _reservation: reservation, ..*self })
    }

    pub fn copy(&self) -> Result<Self> {
        self.reduced(self.modulus)
    }

    /// It has as many columns as `other` has rows.
    pub async fn times(self, other: Self) -> Result<Self> {
        let Self { context, modulus, rows, cols: depth, .. } = self;
        let cols = other.cols;
        if modulus.get() == 1 || rows * depth == 0 || cols == 0 {
            return self.like([rows, cols], |_, _| 0);
        }
        let request = MatrixProduct { modulus, rows, depth, cols, a: self.entries, b: other.entries };
        let product = context.run(request).await?;
        Self::new(context, modulus, [rows, cols], product)
    }
}

fn reserve(context: &Context, modulus: Modulus, [rows, cols]: [usize; 2]) -> Result<Reservation> {
    let bytes = rows as f64 * cols as f64 * modulus.word_bytes() as f64;
    context.reserve(bytes, format_args!("a matrix of {rows} x {cols}"))
}
