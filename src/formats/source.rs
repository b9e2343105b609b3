//! The ways to give an array. Its size can be estimated before it is loaded.

use super::collect::Collector;
use super::json::{Object, string};
use super::random::Random;
use super::target::{Extent, Target};
use super::{FormulaArray, Tokens, files, inline};
use crate::arith::Modulus;
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::ops::{Array, Bound, Rows};
use std::borrow::Cow;
use std::path::{Path, PathBuf};

/// What an array's description depends on beside its own text.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// Paths are relative to it.
    pub folder: &'a Path,
    /// Random entries lie below it unless they have bounds.
    pub modulus: Option<Modulus>,
}

pub struct ArraySource<'a> {
    pub origin: Origin<'a>,
    pub target: Target,
}

pub enum Origin<'a> {
    Inline(Cow<'a, str>),
    File(PathBuf),
    Random(Box<Random>),
    Formula(Bound<FormulaArray>),
    Tokens(&'a Tokens<'a>),
}

impl<'a> Origin<'a> {
    pub fn parse(json: Cow<'a, str>, setting: Setting) -> Result<Self> {
        if !json.starts_with('{') {
            return Ok(Self::Inline(json));
        }
        let fields = Object::parse(&json)?;
        fields.check_names(["file", "random", "for", "formula"].into_iter())?;
        match (fields.get("file"), fields.get("random"), fields.members().count()) {
            (Some(path), _, 1) => {
                Ok(Self::File(setting.folder.join(&*string(path).map_err(|error| error.at("file"))?)))
            }
            (_, Some(json), 1) => {
                Ok(Self::Random(Random::parse(json, setting.modulus).map_err(|error| error.at("random"))?.into()))
            }
            _ => Err(Error::invalid("give one of `file`, `random`, and `for` with `formula`")),
        }
    }
}

impl ArraySource<'_> {
    /// Roughly the memory that its job needs on its account.
    pub fn weight(&self) -> f64 {
        let footprint = |entries| self.target.footprint(entries);
        match &self.origin {
            Origin::Inline(json) => footprint(json.len() as f64 / 4.0),
            Origin::File(path) => path.metadata().map_or(0, |file| file.len()) as f64 * (2.0 + footprint(0.25)),
            Origin::Random(random) if self.target.entry_bytes <= size_of::<u64>() => footprint(random.size()),
            Origin::Random(random) => {
                footprint(random.size() * (1.0 + (random.heap_bytes() / self.target.entry_bytes) as f64))
            }
            Origin::Formula(array) => footprint(array.compiled.size(&array.values)),
            Origin::Tokens(tokens) => footprint(tokens.size()),
        }
    }

    /// Loads rows that may differ in length.
    pub fn load_rows<T>(self, memory: MemoryLimit) -> Result<Rows<T>>
    where
        Vec<T>: Collector<Output = Vec<T>>,
    {
        let (extent, entries) = self.collect(Vec::new(), true, memory)?;
        let lens = match extent {
            Extent::Shape(shape) => vec![shape[1]; shape[0]],
            Extent::Ragged(lens) => lens,
        };
        Ok(Rows { lens, entries })
    }

    pub fn load<C: Collector>(self, numbers: C, memory: MemoryLimit) -> Result<Array<C::Output>> {
        match self.collect(numbers, false, memory)? {
            (Extent::Shape(shape), entries) => Ok(Array { shape, entries }),
            (Extent::Ragged(lens), _) => {
                let (at, len) = lens.iter().enumerate().find(|&(_, &len)| len != lens[0]).expect("they differ");
                Err(Error::invalid(format!(
                    "at [{at}]: ragged: this row has length {len}, and the first has {}",
                    lens[0]
                )))
            }
        }
    }

    fn collect<C: Collector>(self, mut numbers: C, as_rows: bool, memory: MemoryLimit) -> Result<(Extent, C::Output)> {
        let target = self.target;
        let check_rank = |shape: &[usize]| {
            if (target.min_rank..=target.max_rank).contains(&shape.len()) {
                return Ok(());
            }
            let (wanted, shape) = (["a list", "a list of rows"][target.min_rank - 1], Array::describe_shape(shape));
            Err(Error::invalid(format!("expected {wanted}, found an array of shape [{shape}]")))
        };
        let mut extent = match &self.origin {
            Origin::Inline(json) if as_rows => Extent::Ragged(inline::read_rows(json, &mut numbers)?),
            Origin::Inline(json) => Extent::Shape(inline::read(json, target.max_rank, &mut numbers)?),
            Origin::File(path) => files::read_array(path, target, memory, &mut numbers)?,
            Origin::Formula(array) => array.compiled.read(&array.values, target, memory, &mut numbers)?,
            Origin::Tokens(tokens) => tokens.read(target, memory, &mut numbers)?,
            Origin::Random(random) => {
                check_rank(&random.shape)?;
                target.admit(&random.shape, memory)?;
                memory.admit(self.weight(), "an array of such large entries")?;
                return Ok((Extent::Shape(random.shape.clone()), numbers.generate(random)));
            }
        };
        if let Extent::Shape(shape) = &mut extent {
            if *shape == [0] {
                shape.resize(target.min_rank, 0);
            }
            check_rank(shape)?;
        }
        Ok((extent, numbers.finish()))
    }
}
