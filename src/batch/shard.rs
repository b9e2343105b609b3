//! A batch dealt out among several runs.

use super::lines::Survey;
use serde::{Deserialize, Serialize};

/// Every `of`-th job, from the one at place `index`.
#[derive(Clone, Copy)]
pub struct Shard {
    pub index: u64,
    pub of: u64,
}

impl Shard {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if let Some((index, of)) = text.split_once('/')
            && let Ok(index) = index.parse()
            && let Ok(of) = of.parse()
            && index < of
        {
            return Ok(Self { index, of });
        }
        Err("expected I/N, with I from 0 to N-1")
    }

    pub fn has(self, place: u64) -> bool {
        place % self.of == self.index
    }

    /// How many jobs the shard has in a batch of so many.
    pub fn share(self, jobs: u64) -> u64 {
        jobs.saturating_sub(self.index).div_ceil(self.of)
    }
}

/// What each result of a shard carries, so that a shard's file needs nothing beside it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    index: u64,
    of: u64,
    /// A hash of all the batch's jobs.
    batch: String,
    /// How many jobs the batch has.
    pub jobs: u64,
    /// This result's job among them, counting from 0.
    place: u64,
}

impl Stamp {
    pub fn new(Shard { index, of }: Shard, batch: &Survey) -> Self {
        Self { index, of, batch: format!("{:016x}", batch.hash), jobs: batch.jobs, place: 0 }
    }

    pub fn shard(&self) -> Shard {
        Shard { index: self.index, of: self.of }
    }

    pub fn is_of_batch(&self, other: &Self) -> bool {
        self.batch == other.batch && self.jobs == other.jobs && self.of == other.of
    }

    /// The stamp of the batch's job at this place, in whichever shard has it.
    pub fn at(&self, place: u64) -> Self {
        Self { index: place % self.of, place, ..self.clone() }
    }
}
