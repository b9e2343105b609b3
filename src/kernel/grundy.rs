//! The Sprague-Grundy kernel.

use crate::arith::Buffer;

/// The moves of a heap game. Each list holds ascending numbers of stones that a move takes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// Takes that may empty the heap.
    pub leave_none: Vec<u32>,
    /// Takes that may leave one non-empty heap.
    pub leave_one: Vec<u32>,
    /// Takes that may leave two non-empty heaps.
    pub leave_two: Vec<u32>,
    /// The two heaps must differ in size.
    pub unequal: bool,
}

/// Extends a game's table of Grundy values to `len` heaps.
#[derive(Debug)]
pub struct Grundy {
    pub rules: Rules,
    /// The values of the first heaps, fewer than `len`.
    pub known: Buffer<u32>,
    pub len: usize,
}

impl Grundy {
    /// About how many options the new heaps have in all.
    pub fn options(&self) -> f64 {
        let (from, to) = (self.known.len() as f64, self.len as f64);
        let splits = self.rules.leave_two.len() as f64 * (from + to) / 4.0;
        (to - from) * (64.0 + 16.0 * self.rules.leave_one.len() as f64 + splits)
    }
}
