//! Determinants and triangular systems: chooses the method by modulus, order and count.

mod fraction_free;
mod lu;
mod product;
mod schemes;
mod stack;
mod strassen;
mod view;

use super::narrow::Narrow;
use super::simd::{Simd, vectorized};
use super::{CpuKernel, Resources};
use crate::arith::{Buffer, Residues, Word, with_words};
use crate::error::Result;
use crate::kernel::{Determinants, Factors, Lu, Solve};
use lu::Elimination;
use product::{ALIGN, Scheme};
use rayon::prelude::*;
use schemes::{Bytes, Centred, Limbs};
use stack::Batch;
use view::{Block, BlockMut};

/// Evaluates an expression with the product scheme for a modulus, and the constructor of its residues.
macro_rules! with_scheme {
    ($simd:expr, $modulus:expr, |$scheme:ident, $wrap:ident| $body:expr) => {
        if !$modulus.is_narrow() {
            let ($scheme, $wrap) = (Limbs::new($simd, $modulus), Residues::Wide);
            $body
        } else if $modulus.get() <= Bytes::<S>::MAX_MODULUS {
            let ($scheme, $wrap) = (Bytes::new(Narrow::new($simd, $modulus)), Residues::Narrow);
            $body
        } else {
            let ($scheme, $wrap) = (Centred::new(Narrow::new($simd, $modulus)), Residues::Narrow);
            $body
        }
    };
}

impl CpuKernel for Lu {
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Result<Determinants> {
        Ok(determinants(simd, self, resources.evidence, resources.pool_threads))
    }
}

impl CpuKernel for Solve {
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Result<Residues> {
        Ok(solve(simd, self, resources.own_threads))
    }
}

fn determinants<S: Simd>(simd: S, request: &Lu, evidence: bool, threads: usize) -> Determinants {
    let (modulus, keep) = (request.ring.modulus, request.needs_factors(evidence));
    let suits_lanes = request.ring.is_prime() && request.order <= stack::MAX_ORDER && request.count() >= S::LANES;
    if suits_lanes && modulus.is_narrow() {
        return one_per_lane(Narrow::new(simd, modulus), request, keep);
    }
    if request.is_recomputed() && !keep && request.count() == 1 {
        let value =
            with_words!(&request.entries, entries => fraction_free::determinant(modulus, request.order, entries));
        return Determinants { values: Residues::collect(modulus, [value]), factors: None };
    }
    with_scheme!(simd, modulus, |scheme, wrap| one_at_a_time(scheme, request, keep, threads, wrap))
}

fn solve<S: Simd>(simd: S, request: &Solve, threads: usize) -> Residues {
    fn solve<P: Scheme>(scheme: P, request: &Solve, threads: usize) -> Buffer<P::Word> {
        let (cols, stride) = (request.cols(), request.cols().next_multiple_of(ALIGN));
        let mut padded = Buffer::zeroed(request.order * stride);
        padded
            .chunks_mut(stride)
            .zip(request.sides.words().chunks(cols))
            .for_each(|(row, side)| row[..cols].copy_from_slice(side));
        let lower = Block::new(request.lower.words(), request.order);
        lu::solve_lower(scheme, lower, BlockMut::new(&mut padded, stride, stride), threads);
        padded.chunks(stride).flat_map(|row| &row[..cols]).copied().collect()
    }
    with_scheme!(simd, request.modulus, |scheme, wrap| wrap(solve(scheme, request, threads)))
}

fn one_at_a_time<P: Scheme>(
    scheme: P,
    request: &Lu,
    keep: bool,
    threads: usize,
    wrap: fn(Buffer<P::Word>) -> Residues,
) -> Determinants {
    let n = request.order;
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

fn one_per_lane<S: Simd>(ring: Narrow<S>, request: &Lu, keep: bool) -> Determinants {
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
    request: &Lu,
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
