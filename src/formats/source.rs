//! The ways to give an array. Its size can be estimated before it is loaded.

use super::collect::Collector;
use super::json::{Object, string};
use super::random::Random;
use super::{inline, text_file};
use crate::arith::Modulus;
use crate::error::{Error, Result};
use crate::ops::{Array, MemoryLimit, Rows};
use std::path::{Path, PathBuf};

/// What a field wants of an array.
#[derive(Clone, Copy)]
pub struct Target {
    pub min_rank: usize,
    pub max_rank: usize,
    pub entry_bytes: usize,
}

impl Target {
    /// The least memory for a job with so many entries: themselves, and a working copy or a result.
    pub(super) fn footprint(self, entries: f64) -> f64 {
        2.0 * entries * self.entry_bytes as f64
    }
}

pub struct ArraySource<'a> {
    origin: Origin<'a>,
    target: Target,
}

enum Origin<'a> {
    Inline(&'a str),
    File(PathBuf),
    Random(Box<Random>),
}

impl<'a> ArraySource<'a> {
    /// Paths are relative to `folder`. Random entries lie below `job_modulus` unless they have bounds.
    pub fn parse(json: &'a str, target: Target, job_modulus: Option<Modulus>, folder: &Path) -> Result<Self> {
        if !json.starts_with('{') {
            return Ok(Self { origin: Origin::Inline(json), target });
        }
        let fields = Object::parse(json)?;
        if fields.get("formula").is_some() {
            return Err(Error::invalid("formula arrays are not supported in this version"));
        }
        fields.check_names(["file", "random"].into_iter())?;
        let origin = match (fields.get("file"), fields.get("random")) {
            (Some(path), None) => Origin::File(folder.join(&*string(path).map_err(|error| error.at("file"))?)),
            (None, Some(json)) => {
                Origin::Random(Random::parse(json, job_modulus).map_err(|error| error.at("random"))?.into())
            }
            _ => return Err(Error::invalid("give either `file` or `random`")),
        };
        Ok(Self { origin, target })
    }

    /// Roughly the memory that its job needs on its account.
    pub fn weight(&self) -> f64 {
        self.target.footprint(match &self.origin {
            Origin::Inline(json) => json.len() as f64 / 4.0,
            Origin::File(path) => path.metadata().map_or(0, |file| file.len()) as f64 / 4.0,
            Origin::Random(random) if self.target.entry_bytes <= size_of::<u64>() => random.size(),
            Origin::Random(random) => random.size() * (1.0 + (random.heap_bytes() / self.target.entry_bytes) as f64),
        })
    }

    /// Loads rows that may differ in length.
    pub fn load_rows<T>(self, memory: MemoryLimit) -> Result<Rows<T>>
    where
        Vec<T>: Collector<Output = Vec<T>>,
    {
        let mut entries = Vec::new();
        let lens = match self.origin {
            Origin::Inline(json) => inline::read_rows(json, &mut entries)?,
            Origin::File(path) => text_file::read_rows(&path, self.target, memory, &mut entries, |_, _| Ok(()))?,
            Origin::Random(_) => {
                let Array { shape, entries } = self.load(entries, memory)?;
                return Ok(Rows { lens: vec![shape[1]; shape[0]], entries });
            }
        };
        Ok(Rows { lens, entries })
    }

    pub fn load<C: Collector>(self, mut numbers: C, memory: MemoryLimit) -> Result<Array<C::Output>> {
        let (target, weight) = (self.target, self.weight());
        let check_rank = |shape: &[usize]| {
            if (target.min_rank..=target.max_rank).contains(&shape.len()) {
                return Ok(());
            }
            let wanted = ["a list", "a list of rows", "a list of matrices"][target.min_rank - 1];
            Err(Error::invalid(format!(
                "expected {wanted}, found an array of shape [{}]",
                Array::describe_shape(shape)
            )))
        };
        let mut shape = match self.origin {
            Origin::Inline(json) => inline::read(json, target.max_rank, &mut numbers)?,
            Origin::File(path) => text_file::read(&path, target, memory, &mut numbers)?,
            Origin::Random(random) => {
                check_rank(&random.shape)?;
                // An empty array still has a result for each of its rows.
                let bytes = if random.shape.contains(&0) { 64.0 * random.size() } else { weight };
                memory.admit(bytes, format_args!("an array of {}", Array::describe_shape(&random.shape)))?;
                return Ok(Array { entries: numbers.generate(&random), shape: random.shape });
            }
        };
        if shape == [0] {
            shape.resize(target.min_rank, 0);
        }
        check_rank(&shape)?;
        Ok(Array { shape, entries: numbers.finish() })
    }
}
