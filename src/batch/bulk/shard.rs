//! A batch dealt out among several runs, and their results joined again.

use super::stored::StoredLines;
use crate::batch::Lines;
use crate::disk::write_atomically;
use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Every `of`-th job, from the one at place `index`.
#[derive(Clone, Copy)]
pub struct Shard {
    pub index: u64,
    pub of: u64,
}

impl Shard {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let numbers = text.split_once('/').and_then(|(index, of)| index.parse().ok().zip(of.parse().ok()));
        numbers
            .filter(|(index, of)| index < of)
            .map(|(index, of)| Self { index, of })
            .ok_or("expected I/N, with I from 0 to N-1")
    }

    pub fn has(self, place: u64) -> bool {
        place % self.of == self.index
    }

    /// How many it has of so many jobs.
    pub fn share(self, jobs: u64) -> u64 {
        jobs.saturating_sub(self.index).div_ceil(self.of)
    }
}

/// What each result of a shard carries, so that a shard's file needs nothing beside it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    index: u64,
    of: u64,
    /// A hash of all the jobs.
    batch: String,
    /// Their number.
    pub jobs: u64,
    place: u64,
}

impl Stamp {
    pub fn new(Shard { index, of }: Shard, all: Lines) -> Result<Self> {
        let (jobs, hash) = all.survey()?;
        Ok(Self { index, of, batch: format!("{hash:016x}"), jobs, place: 0 })
    }

    pub fn shard(&self) -> Shard {
        Shard { index: self.index, of: self.of }
    }

    pub fn at(&self, place: u64) -> Self {
        Self { place, ..self.clone() }
    }
}

/// Writes the shards' results in the order of the jobs. Returns their number, and that of the failed ones.
pub fn merge(paths: &[&PathBuf], output: &Path) -> Result<(u64, u64)> {
    let (mut shards, mut first) = (BTreeMap::<u64, StoredLines>::new(), None::<(Stamp, &Path)>);
    for path in paths {
        // A shard with no jobs has an empty file. One that should have some is found missing below.
        let Some(result) = StoredLines::open(path)?.next()? else { continue };
        let stamp = result.meta.shard.filter(|stamp| stamp.index < stamp.of);
        let stamp = stamp.ok_or_else(|| Error::io(path, "it is not a shard; those come from `modmill run --shard`"))?;
        let (batch, known) = first.get_or_insert((stamp.clone(), path));
        if (&stamp.batch, stamp.jobs, stamp.of) != (&batch.batch, batch.jobs, batch.of) {
            let what = if stamp.of == batch.of { "of other jobs" } else { "of another number of shards" };
            return Err(Error::io(path, format_args!("it is a foreign shard, {what} than {}", known.display())));
        }
        if let Some(twin) = shards.insert(stamp.index, StoredLines::open(path)?) {
            return Err(Error::io(
                path,
                format_args!("shard {} is given twice, also as {}", stamp.index, twin.path.display()),
            ));
        }
    }
    let (batch, _) = first.ok_or_else(|| Error::invalid("all shards are missing: these files hold no results"))?;
    let missing: Vec<String> = (0..batch.of.min(batch.jobs))
        .filter(|index| !shards.contains_key(index))
        .take(20)
        .map(|index| index.to_string())
        .collect();
    if !missing.is_empty() {
        return Err(Error::invalid(format!("missing or empty: shard {} of {}", missing.join(", "), batch.of)));
    }
    write_atomically(output, |out| {
        let mut failed = 0;
        for place in 0..batch.jobs {
            let expected = Stamp { index: place % batch.of, ..batch.at(place) };
            let shard = shards.get_mut(&expected.index).expect("none is missing");
            match shard.next()? {
                Some(result) if result.meta.shard.as_ref() == Some(&expected) => {
                    failed += u64::from(result.error.is_some())
                }
                Some(_) => return Err(shard.error("this result is foreign, doubled or out of order").into()),
                None => {
                    return Err(shard
                        .error(format_args!(
                            "results are missing: shard {} is unfinished; run it with --resume",
                            expected.index
                        ))
                        .into());
                }
            }
            shard.copy(out, Some(&expected), None)?;
        }
        for shard in shards.values_mut() {
            if shard.next()?.is_some() {
                return Err(shard.error("this result is foreign or doubled: the shard's own end before it").into());
            }
        }
        Ok((batch.jobs, failed))
    })
}
