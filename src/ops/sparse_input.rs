//! Matrices that reach their operations without their zeros.

use super::array::{Array, Extent, Storage};
use super::context::Context;
use super::entries::{ExactNumbers, Numbers};
use super::field::Kind;
use super::input::{InRing, Input, Preparation, numbers, rectangular};
use super::sparse::{admit_shape, most_sparse_entries};
use super::sparse_storage::SparseStorage;
use crate::arith::Modulus;
use crate::error::Result;
use crate::sparse::Pattern;
use std::sync::Arc;

/// Like [`InRing`], but a large matrix that is mostly zeros has only its other numbers, however it was given.
pub struct MaybeSparse<const MAX_RANK: usize> {
    pub given: InRing<2, MAX_RANK>,
    /// Of those numbers.
    pub pattern: Option<Arc<Pattern>>,
}

impl<const MAX_RANK: usize> Input for MaybeSparse<MAX_RANK> {
    type Given = Array;
    const KIND: Kind = InRing::<2, MAX_RANK>::KIND;

    fn prepare(array: Array, preparation: &mut Preparation) -> Result<Self> {
        let shape = match &array.extent {
            Extent::Shape(shape) => shape[..].try_into().ok(),
            Extent::Ragged(lens) => {
                lens.first().filter(|&first| lens.iter().all(|len| len == first)).map(|&len| [lens.len(), len])
            }
        };
        if let Some(shape) = shape
            && let Some(most) = most_sparse_entries(shape)
            && let Some((pattern, values)) = listed(&array, shape, most, preparation)?
        {
            drop(array);
            let given = InRing { shape: shape.into(), numbers: numbers(values, preparation)? };
            return Ok(Self { given, pattern: Some(pattern.into()) });
        }
        Ok(Self { given: InRing::prepare(array, preparation)?, pattern: None })
    }

    fn has_residues(array: &Array, modulus: Modulus) -> bool {
        array.storage.has_residues(modulus)
    }
}

/// Like [`MaybeSparse`], for an operation that works in the integers modulo `mod`. A number that has no residue is an error.
pub struct ReducedMaybeSparse(pub MaybeSparse<2>);

impl Input for ReducedMaybeSparse {
    type Given = Array;
    const KIND: Kind = MaybeSparse::<2>::KIND;

    fn prepare(array: Array, preparation: &mut Preparation) -> Result<Self> {
        MaybeSparse::prepare(array, preparation).map(Self)
    }
}

/// The pattern and the values of a matrix's entries, unless they are more than so many.
fn listed(
    array: &Array,
    shape: [usize; 2],
    most: usize,
    preparation: &mut Preparation,
) -> Result<Option<(Pattern, Arc<Storage>)>> {
    let found;
    let sparse = match &*array.storage {
        Storage::Sparse(sparse) => Some(sparse).filter(|sparse| sparse.indices.len() <= most),
        dense => {
            found = SparseStorage::of_nonzeros(dense, most);
            found.as_ref()
        }
    };
    let Some(sparse) = sparse else { return Ok(None) };
    admit_shape(shape, sparse.indices.len())?;
    preparation.reserve(Pattern::bytes_for(shape[0], sparse.indices.len()) as usize)?;
    Ok(Some((sparse.pattern(shape)?, sparse.values.clone())))
}

/// The numbers of a pattern's entries, with the zeros between them.
pub fn filled(context: &Context, pattern: &Pattern, numbers: Numbers) -> Result<Numbers> {
    let fill = |values| {
        let sparse = SparseStorage::of_pattern(pattern, values);
        context.memory().admit(sparse.filled_bytes(), "the matrix").map(|()| sparse.filled())
    };
    Ok(match numbers {
        Numbers::Exact(numbers) => Numbers::Exact(ExactNumbers::new(fill(numbers.storage)?.into(), context)?),
        Numbers::Reduced(modulus, values) => match fill(Storage::Residues(modulus, values).into())? {
            Storage::Residues(_, filled) => Numbers::Reduced(modulus, filled),
            _ => unreachable!("residues stay residues"),
        },
    })
}

/// A matrix of exact numbers, without most of its zeros.
pub struct SparseFractions {
    pub pattern: Pattern,
    pub numbers: ExactNumbers,
}

impl Input for SparseFractions {
    type Given = Array;
    const KIND: Kind = Kind::Fractions { rank: 2 };

    fn prepare(array: Array, preparation: &mut Preparation) -> Result<Self> {
        let shape = rectangular(array.extent.clone(), 2, 2)?;
        // A dense array and its copy are both held for a moment.
        preparation.context.memory().admit(2.0 * array.storage.bytes() as f64, "the array")?;
        let (pattern, values) =
            listed(&array, [shape[0], shape[1]], usize::MAX, preparation)?.expect("no number is too many");
        Ok(Self { pattern, numbers: ExactNumbers::new(values, preparation.context)? })
    }
}
