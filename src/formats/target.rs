//! What a field wants of an array, and what a reader found.

use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::ops::{Array, Form};

/// What a field wants of an array.
#[derive(Clone, Copy)]
pub struct Target {
    pub min_rank: usize,
    pub max_rank: usize,
    pub entry_bytes: usize,
    pub form: Form,
    /// Its rows are edges, so a first line that gives sizes is left for the graph's reader.
    pub is_edges: bool,
}

impl Target {
    /// The least memory for a job with so many entries: themselves, and a working copy or a result.
    pub(super) fn footprint(self, entries: f64) -> f64 {
        2.0 * entries * self.entry_bytes as f64
    }

    pub(super) fn admit(self, shape: &[usize], memory: MemoryLimit) -> Result<()> {
        // An empty array still has a result for each of its rows.
        let size: f64 = shape.iter().map(|&len| len.max(1) as f64).product();
        let bytes = if shape.contains(&0) { 64.0 * size } else { self.footprint(size) };
        memory.admit(bytes, format_args!("an array of {}", Array::describe_shape(shape)))
    }
}

/// How the numbers that were collected are arranged.
#[derive(Debug, PartialEq)]
pub enum Extent {
    Shape(Vec<usize>),
    /// The lengths of rows that differ.
    Ragged(Vec<usize>),
}

impl Extent {
    /// From the lengths of the lists at each depth.
    pub fn of_lists(mut lens: Vec<Vec<usize>>) -> Result<Self> {
        let is_even = |lens: &Vec<usize>| lens.iter().all(|&len| len == lens[0]);
        match lens.len() {
            _ if lens.iter().all(is_even) => {
                Ok(Self::Shape(lens.iter().map_while(|lens| lens.first().copied()).collect()))
            }
            2 => Ok(Self::Ragged(lens.remove(1))),
            _ => Err(Error::invalid("ragged: its lists differ in length")),
        }
    }
}
