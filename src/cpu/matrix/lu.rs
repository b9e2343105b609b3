//! The elimination kernel: chooses a method by modulus, size and count, and shares a stack between threads.

use super::elimination::Elimination;
use super::lanes::{self, LaneStack};
use super::schemes::{Scheme, with_scheme};
use super::{Algebra, bits, condensation, copy_start};
use crate::arith::simd::{Simd, vectorized};
use crate::arith::{Residues, Word, with_words};
use crate::cpu::narrow::Narrow;
use crate::cpu::{CpuKernel, Resources};
use crate::kernel::{Determinants, Factors, Kernel, Lu};
use rayon::prelude::*;

impl CpuKernel for Lu {
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Determinants {
        let modulus = self.ring.modulus;
        let cutoffs = resources.cutoffs;
        if self.ring.is_prime() && self.is_square() && !self.reveals_rank {
            let fills_lanes = modulus.is_narrow() && self.count() >= S::LANES;
            if fills_lanes && self.rows <= cutoffs.lane_order.min(lanes::MAX_ORDER) {
                return one_per_lane(Narrow::new(simd, modulus), self, resources);
            }
            let is_tiny = self.rows <= cutoffs.condensation_order.min(condensation::MAX_ORDER);
            if is_tiny && !self.needs_factors(resources.evidence) {
                return with_words!(&self.entries, entries => by_condensation(self, entries, resources));
            }
        }
        if modulus.get() == 2 && self.count() == 1 && self.rows.min(self.cols) >= cutoffs.bits_size {
            return bits::factor(simd, resources, self);
        }
        with_scheme!(simd, modulus, scheme => {
            let algebra = Algebra { scheme, resources };
            if self.count() == 1 { lone_matrix(algebra, self) } else { one_at_a_time(algebra, self) }
        })
    }
}

fn by_condensation<W: Word>(request: &Lu, entries: &[W], resources: Resources) -> Determinants {
    let modulus = request.ring.modulus;
    let determinant = |entries: &[W]| condensation::determinant(modulus, request.rows, entries);
    if request.count() == 1 {
        return Determinants { values: Residues::collect(modulus, [determinant(entries)]), factors: None };
    }
    in_pieces(request, 1, resources, || (), |_, piece| piece.values[0] = W::truncate(determinant(piece.entries)))
}

/// Its working copy becomes its factors, padding and all.
fn lone_matrix<P: Scheme>(algebra: Algebra<P>, request: &Lu) -> Determinants {
    let mut work = Elimination::new(algebra, request, algebra.resources.pool_threads);
    work.factor(request.entries.words());
    let values = Residues::collect(request.ring.modulus, request.is_square().then(|| work.determinant()));
    let factors = request.needs_factors(algebra.resources.evidence).then(|| Factors {
        lu: P::residues(work.lu),
        stride: work.stride,
        is_packed: false,
        swaps: work.swaps.into(),
        pivot_cols: if request.reveals_rank { vec![work.pivot_cols] } else { Vec::new() },
    });
    Determinants { values, factors }
}

fn one_at_a_time<P: Scheme>(algebra: Algebra<P>, request: &Lu) -> Determinants {
    let tasks = algebra.resources.pool_threads.div_ceil(request.count());
    let start = || Elimination::new(algebra, request, tasks);
    in_pieces(request, 1, algebra.resources, start, |work, piece: Piece<P::Word>| {
        work.factor(piece.entries);
        if let [value] = piece.values {
            *value = Word::truncate(work.determinant());
        }
        if !piece.lu.is_empty() {
            algebra.copy_rows(piece.lu, &work.lu, request.rows, 1, copy_start);
            piece.swaps.copy_from_slice(&work.swaps);
        }
        if let [pivot_cols] = piece.pivot_cols {
            pivot_cols.clone_from(&work.pivot_cols);
        }
    })
}

fn one_per_lane<S: Simd>(ring: Narrow<S>, request: &Lu, resources: Resources) -> Determinants {
    let start = || LaneStack::new(ring, request.ring.modulus, request.rows);
    in_pieces(request, LaneStack::<S>::capacity(request.rows), resources, start, |stack, piece: Piece<u32>| {
        vectorized!(ring.simd, stack.factor(piece.entries, piece.values));
        if !piece.lu.is_empty() {
            vectorized!(ring.simd, stack.write_factors(piece.lu, piece.swaps));
        }
    })
}

/// Consecutive matrices of a stack, with the places for their results. A place is empty if that result is not wanted.
struct Piece<'a, W> {
    matrices: usize,
    entries: &'a [W],
    values: &'a mut [W],
    lu: &'a mut [W],
    swaps: &'a mut [u32],
    pivot_cols: &'a mut [Vec<u32>],
}

impl<W> Piece<'_, W> {
    /// Cuts it near its middle, at a multiple of `unit` matrices, if it has more than that.
    fn halve(mut self, unit: usize) -> (Self, Option<Self>) {
        fn tail<'a, T>(place: &mut &'a mut [T], kept: usize, matrices: usize) -> &'a mut [T] {
            place.split_off_mut(place.len() / matrices * kept..).expect("fewer are kept than there are")
        }
        let matrices = self.matrices;
        if matrices <= unit {
            return (self, None);
        }
        let kept = matrices.div_ceil(unit) / 2 * unit;
        let (entries, later_entries) = self.entries.split_at(self.entries.len() / matrices * kept);
        let second = Self {
            matrices: matrices - kept,
            entries: later_entries,
            values: tail(&mut self.values, kept, matrices),
            lu: tail(&mut self.lu, kept, matrices),
            swaps: tail(&mut self.swaps, kept, matrices),
            pivot_cols: tail(&mut self.pivot_cols, kept, matrices),
        };
        (Self { matrices: kept, entries, ..self }, Some(second))
    }

    /// Calls `visit` on each `unit` matrices in turn.
    fn for_each_unit(self, unit: usize, visit: &mut impl FnMut(Self)) {
        match self.halve(unit) {
            (whole, None) => visit(whole),
            (first, Some(second)) => {
                first.for_each_unit(unit, visit);
                second.for_each_unit(unit, visit);
            }
        }
    }
}

/// Works through a stack in parallel, `unit` matrices at a time, with working memory from `start`.
fn in_pieces<W: Word, T>(
    request: &Lu,
    unit: usize,
    resources: Resources,
    start: impl Fn() -> T + Sync + Send,
    factor: impl Fn(&mut T, Piece<W>) + Sync + Send,
) -> Determinants {
    let mut output = request.unfilled_output(resources.evidence);
    let mut stack = Piece {
        matrices: request.count(),
        entries: request.entries.words(),
        values: output.values.words_mut(),
        lu: &mut [],
        swaps: &mut [],
        pivot_cols: &mut [],
    };
    if let Some(factors) = &mut output.factors {
        stack.lu = factors.lu.words_mut();
        stack.swaps = &mut factors.swaps;
        stack.pivot_cols = &mut factors.pivot_cols;
    }
    rayon::iter::split(stack, |piece| piece.halve(unit)).for_each(|share| {
        let mut work = start();
        share.for_each_unit(unit, &mut |piece| {
            if !resources.stop.is_due() {
                factor(&mut work, piece);
            }
        });
    });
    output
}
