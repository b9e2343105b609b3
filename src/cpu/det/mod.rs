//! Determinants: chooses the method by modulus, order and count.

mod lu;
mod product;
mod schemes;
mod stack;
mod strassen;
mod view;

use super::narrow::Narrow;
use super::simd::{Simd, vectorized};
use crate::arith::{Buffer, Residues, Word};
use crate::kernel::{Det, Determinants, Factors};
use lu::Elimination;
use product::Scheme;
use rayon::prelude::*;
use schemes::{Bytes, Centred, Limbs};
use stack::Batch;

pub fn determinants<S: Simd>(simd: S, request: &Det, evidence: bool) -> Determinants {
    let (modulus, keep) = (request.ring.modulus, request.needs_factors(evidence));
    if !modulus.is_narrow() {
        return one_at_a_time(Limbs::new(simd, modulus), request, keep, Residues::Wide);
    }
    let ring = Narrow::new(simd, modulus);
    if request.ring.is_prime() && request.order <= stack::MAX_ORDER && request.count() >= S::LANES {
        one_per_lane(ring, request, keep)
    } else if modulus.get() <= Bytes::<S>::MAX_MODULUS {
        one_at_a_time(Bytes::new(ring), request, keep, Residues::Narrow)
    } else {
        one_at_a_time(Centred::new(ring), request, keep, Residues::Narrow)
    }
}

fn one_at_a_time<P: Scheme>(
    scheme: P,
    request: &Det,
    keep: bool,
    wrap: fn(Buffer<P::Word>) -> Residues,
) -> Determinants {
    let (n, threads) = (request.order, rayon::current_num_threads());
    let tasks = threads.div_ceil(request.count());
    let start = || Elimination::new(scheme, request.ring, n, tasks);
    if request.count() == 1 {
        let mut work = start();
        let values = Residues::collect(request.ring.modulus, [work.factor(request.entries.words())]);
        let factors = keep.then(|| Factors { lu: wrap(work.lu), stride: work.stride, swaps: work.swaps.into() });
        return Determinants { values, factors };
    }
    in_pieces(request, 1, keep, start, |work, piece: Piece<P::Word>| {
        piece.values[0] = Word::truncate(work.factor(piece.entries));
        if let Some((lu, swaps)) = piece.factors {
            lu.chunks_mut(n)
                .zip(work.lu.chunks(work.stride))
                .for_each(|(row, padded)| row.copy_from_slice(&padded[..n]));
            swaps.copy_from_slice(&work.swaps);
        }
    })
}

fn one_per_lane<S: Simd>(ring: Narrow<S>, request: &Det, keep: bool) -> Determinants {
    let start = || Batch::new(ring, request.ring.modulus, request.order);
    in_pieces(request, Batch::<S>::capacity(request.order), keep, start, |batch, piece: Piece<u32>| {
        vectorized!(ring.simd, batch.factor(piece.entries, piece.values));
        if let Some((lu, swaps)) = piece.factors {
            vectorized!(ring.simd, batch.write_factors(lu, swaps));
        }
    })
}

/// Consecutive matrices of a stack, with the places for their results.
struct Piece<'a, W> {
    entries: &'a [W],
    values: &'a mut [W],
    factors: Option<(&'a mut [W], &'a mut [u32])>,
}

/// Works through a stack in parallel, `matrices` at a time, with working memory from `start`.
fn in_pieces<W: Word, T>(
    request: &Det,
    matrices: usize,
    keep: bool,
    start: impl Fn() -> T + Sync + Send,
    factor: impl Fn(&mut T, Piece<W>) + Sync + Send,
) -> Determinants {
    let (n, count, modulus) = (request.order, request.count(), request.ring.modulus);
    let mut values = Residues::scratch(modulus, count);
    let mut factors = keep.then(|| Factors {
        lu: Residues::scratch(modulus, count * n * n),
        stride: n,
        swaps: Buffer::scratch(count * n),
    });
    let pieces = request.entries.words().par_chunks(matrices * n * n).zip(values.words_mut().par_chunks_mut(matrices));
    match &mut factors {
        None => pieces.map(|(entries, values)| Piece { entries, values, factors: None }).for_each_init(start, factor),
        Some(Factors { lu, swaps, .. }) => pieces
            .zip(lu.words_mut().par_chunks_mut(matrices * n * n).zip(swaps.par_chunks_mut(matrices * n)))
            .map(|((entries, values), factors)| Piece { entries, values, factors: Some(factors) })
            .for_each_init(start, factor),
    }
    Determinants { values, factors }
}
