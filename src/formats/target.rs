//! What a field wants of an array.

use crate::arith::Modulus;
use crate::error::Result;
use crate::memory::MemoryLimit;
pub use crate::ops::Extent;
use crate::ops::{Field, Form, Kind, describe_shape};
use dashu_int::IBig;
use dashu_ratio::RBig;

#[derive(Clone, Copy)]
pub struct Target {
    pub min_rank: usize,
    pub max_rank: usize,
    pub entry_bytes: usize,
    pub form: Form,
    /// Its rows are edges, so a first line that gives sizes is left for the graph's reader.
    pub is_edges: bool,
    /// A matrix may reach it without its zeros.
    pub takes_sparse: bool,
}

impl Target {
    pub fn of(field: &Field, modulus: Option<Modulus>) -> Self {
        let (min_rank, max_rank) = match field.kind {
            Kind::Entries { min_rank, max_rank } => (min_rank, max_rank),
            Kind::Fractions { rank } => (rank, rank),
            Kind::Table { max_rank } => (1, max_rank),
            Kind::Naturals | Kind::CountOrFractions => (1, 1),
            _ => (2, 2),
        };
        let entry_bytes = match (field.kind, modulus) {
            (Kind::Entries { .. }, Some(modulus)) => modulus.word_bytes(),
            (Kind::Fractions { .. } | Kind::CountOrFractions | Kind::FractionRows, _) => size_of::<RBig>(),
            (Kind::Table { .. }, _) => size_of::<u64>(),
            _ => size_of::<IBig>(),
        };
        let takes_sparse = matches!(field.kind, Kind::Entries { .. } | Kind::Weights | Kind::Fractions { .. });
        Self { min_rank, max_rank, entry_bytes, form: field.form, is_edges: field.kind == Kind::Edges, takes_sparse }
    }

    pub(super) fn may_be_ragged(self) -> bool {
        self.form == Form::Ragged || self.is_edges
    }

    /// The least memory for a job with so many entries: themselves, and a working copy or a result.
    pub(super) fn footprint(self, entries: f64) -> f64 {
        2.0 * entries * self.entry_bytes as f64
    }

    pub(super) fn admit(self, shape: &[usize], memory: MemoryLimit) -> Result<()> {
        // An empty array still has a result for each of its rows.
        let size: f64 = shape.iter().map(|&len| len.max(1) as f64).product();
        let bytes = if shape.contains(&0) { 64.0 * size } else { self.footprint(size) };
        memory.admit(bytes, format_args!("an array of {}", describe_shape(shape)))
    }
}
