//! Rectangles of a row-major matrix that can be split in either direction.
//!
//! Invariant of both views: for each row below `rows`, the `cols` words from `first + row * stride` are valid for
//! `'a`, and borrowed like `&'a [W]` (`Block`) or `&'a mut [W]` (`BlockMut`). The gaps between rows are not.

use crate::arith::Word;
use std::marker::PhantomData;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Block<'a, W> {
    first: *mut W,
    rows: usize,
    cols: usize,
    stride: usize,
    borrow: PhantomData<&'a [W]>,
}

// SAFETY: a `Block` only reads, like a shared slice of words.
unsafe impl<W: Word> Send for Block<'_, W> {}
// SAFETY: as for `Send`.
unsafe impl<W: Word> Sync for Block<'_, W> {}

impl<'a, W: Word> Block<'a, W> {
    /// Rows of `cols` words, with no gaps.
    pub fn new(words: &'a [W], cols: usize) -> Self {
        Self { first: words.as_ptr().cast_mut(), rows: words.len() / cols, cols, stride: cols, borrow: PhantomData }
    }

    pub fn rows(self) -> usize {
        self.rows
    }

    pub fn cols(self) -> usize {
        self.cols
    }

    #[inline(always)]
    pub fn row(self, row: usize) -> &'a [W] {
        assert!(row < self.rows);
        // SAFETY: the invariant covers this row.
        unsafe { std::slice::from_raw_parts(self.first.add(row * self.stride), self.cols) }
    }

    #[inline(always)]
    pub fn split_rows(self, at: usize) -> (Self, Self) {
        assert!(at <= self.rows);
        let first = self.first.wrapping_add(at * self.stride);
        (Self { rows: at, ..self }, Self { first, rows: self.rows - at, ..self })
    }

    #[inline(always)]
    pub fn split_cols(self, at: usize) -> (Self, Self) {
        assert!(at <= self.cols);
        (Self { cols: at, ..self }, Self { first: self.first.wrapping_add(at), cols: self.cols - at, ..self })
    }

    #[inline(always)]
    pub fn rows_from(self, first: usize) -> Self {
        let (_, rest) = self.split_rows(first);
        rest
    }

    #[inline(always)]
    pub fn columns(self, cols: Range<usize>) -> Self {
        let (up_to_end, _) = self.split_cols(cols.end);
        let (_, wanted) = up_to_end.split_cols(cols.start);
        wanted
    }

    /// Top left, top right, bottom left, bottom right.
    pub fn quadrants(self) -> [Self; 4] {
        let (top, bottom) = self.split_rows(self.rows / 2);
        let (top_left, top_right) = top.split_cols(self.cols / 2);
        let (bottom_left, bottom_right) = bottom.split_cols(self.cols / 2);
        [top_left, top_right, bottom_left, bottom_right]
    }
}

pub struct BlockMut<'a, W>(Block<'a, W>);

impl<'a, W: Word> BlockMut<'a, W> {
    /// The first `cols` words of each row of `stride` words.
    pub fn new(words: &'a mut [W], cols: usize, stride: usize) -> Self {
        assert!(cols <= stride);
        Self(Block { first: words.as_mut_ptr(), rows: words.len() / stride, cols, stride, borrow: PhantomData })
    }

    pub fn rows(&self) -> usize {
        self.0.rows
    }

    pub fn cols(&self) -> usize {
        self.0.cols
    }

    #[inline(always)]
    pub fn shared(&self) -> Block<'_, W> {
        self.0
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> BlockMut<'_, W> {
        BlockMut(self.0)
    }

    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [W] {
        assert!(row < self.0.rows);
        // SAFETY: the invariant covers this row, and `self` stays borrowed for as long as the slice lives.
        unsafe { std::slice::from_raw_parts_mut(self.0.first.add(row * self.0.stride), self.0.cols) }
    }

    #[inline(always)]
    pub fn split_rows(self, at: usize) -> (Self, Self) {
        let (top, bottom) = self.0.split_rows(at);
        (Self(top), Self(bottom))
    }

    #[inline(always)]
    pub fn split_cols(self, at: usize) -> (Self, Self) {
        let (left, right) = self.0.split_cols(at);
        (Self(left), Self(right))
    }

    #[inline(always)]
    pub fn rows_from(self, first: usize) -> Self {
        Self(self.0.rows_from(first))
    }

    #[inline(always)]
    pub fn columns(self, cols: Range<usize>) -> Self {
        Self(self.0.columns(cols))
    }

    pub fn quadrants(self) -> [Self; 4] {
        self.0.quadrants().map(Self)
    }

    pub fn clear(&mut self) {
        for row in 0..self.rows() {
            bytemuck::fill_zeroes(self.row(row));
        }
    }
}
