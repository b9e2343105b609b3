//! Reads an array from wherever its numbers are, straight into the form that its field wants.

use super::collect::{Collector, Numbers};
use super::files::{self, InputFile, SavedText};
use super::formula::FormulaArray;
use super::inline;
use super::random::Random;
use super::target::Target;
use super::tokens::Tokens;
use super::written::Text;
use crate::arith::Modulus;
use crate::error::Result;
use crate::expr::Bindings;
use crate::memory::MemoryLimit;
use crate::ops::{Array, Extent, Field, Kind, check_rank};
use dashu_ratio::RBig;

/// Where the numbers of an array are, in one cell of a job.
pub enum Origin<'a> {
    Json(&'a str),
    /// Written out, with names in some entries.
    Entries(&'a Extent, &'a [Text<'a>], &'a Bindings),
    TextFile(&'a SavedText<'a>),
    NpyFile(InputFile),
    Random(Random),
    Formula(&'a FormulaArray, &'a Bindings),
    Tokens(&'a Tokens<'a>),
}

impl Origin<'_> {
    /// If the field is in the job's ring, its entries are reduced by `modulus` as they are read.
    pub fn read(self, field: &Field, modulus: Option<Modulus>, memory: MemoryLimit) -> Result<Array> {
        let target = Target::of(field, modulus);
        match field.kind {
            Kind::Entries { .. } => self.collect(Numbers::rationals(modulus), field.kind, target, memory),
            Kind::Table { .. } => self.collect(Numbers::rationals(None), field.kind, target, memory),
            Kind::Edges | Kind::Weights => self.collect(Numbers::weights(), field.kind, target, memory),
            Kind::Fractions { .. } | Kind::CountOrFractions | Kind::FractionRows => {
                self.collect(Vec::<RBig>::new(), field.kind, target, memory)
            }
            _ => self.collect(Numbers::integers(), field.kind, target, memory),
        }
    }

    fn collect(self, mut numbers: impl Collector, kind: Kind, target: Target, memory: MemoryLimit) -> Result<Array> {
        let extent = match self {
            Self::Json(json) => inline::read(json, kind, target.max_rank, &mut numbers)?,
            Self::Entries(extent, entries, values) => {
                for (index, entry) in entries.iter().enumerate() {
                    numbers.push(entry.render(values)?.as_bytes()).map_err(|error| error.at(extent.place(index)))?;
                }
                extent.clone()
            }
            Self::TextFile(text) => return text.read(memory, numbers),
            Self::NpyFile(file) => return files::read_npy(file, target, memory, numbers),
            Self::Formula(formula, values) => formula.read(values, target, memory, &mut numbers)?,
            Self::Tokens(tokens) => tokens.read(target, memory, &mut numbers)?,
            Self::Random(random) => {
                check_rank(&random.shape, target.min_rank, target.max_rank)?;
                target.admit(&random.shape, memory)?;
                memory.admit(random.weight(target), "an array of such large entries")?;
                let storage = random.generate(numbers.modulus());
                return Ok(Array::new(Extent::Shape(random.shape), storage));
            }
        };
        Ok(Array::new(extent, numbers.finish()))
    }
}
