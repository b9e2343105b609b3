//! Certifies the linear maps: matrices on random vectors, and subset sums by their inverse.

use super::remainders::Remainders;
use super::rows::{Part, Rows, Vectors};
use super::{TASK_ENTRIES, fill};
use crate::arith::{Buffer, Residues, Word, factorize, with_words};
use crate::kernel::{MatrixProduct, Solve, SubsetTransform};
use rayon::prelude::*;

/// Freivalds' check: (r A) B = r C for random row vectors r.
pub fn matrix_product_holds(request: &MatrixProduct, found: &Residues, random: &mut fastrand::Rng) -> bool {
    with_words!(found, found => multiplies(request, found, random))
}

/// (r L) X = r B for random row vectors r.
pub fn solution_holds(request: &Solve, found: &Residues, random: &mut fastrand::Rng) -> bool {
    with_words!(found, found => solves(request, found, random))
}

/// Möbius inversion gives the input back. It costs as much as the kernel, and never misses.
pub fn subset_sums_hold(request: &SubsetTransform, found: &Residues, _: &mut fastrand::Rng) -> bool {
    with_words!(found, found => inverts_to_input(request, found))
}

fn multiplies<W: Word>(request: &MatrixProduct, found: &[W], random: &mut fastrand::Rng) -> bool {
    let MatrixProduct { modulus, rows, depth, cols, .. } = *request;
    let ring = Remainders::by(modulus.get());
    let a: &[W] = request.a.words();
    let b: &[W] = request.b.words();
    if found.len() != rows * cols || !ring.contains(found) {
        return false;
    }
    Vectors::all_hold(ring, factorize(modulus)[0].prime, [rows, rows.max(depth).max(cols)], random, |vectors| {
        vectors.times(Rows::whole(a, depth)).times(Rows::whole(b, cols)) == vectors.times(Rows::whole(found, cols))
    })
}

fn solves<W: Word>(request: &Solve, found: &[W], random: &mut fastrand::Rng) -> bool {
    let ring = Remainders::by(request.modulus.get());
    let n = request.order;
    let cols = request.cols();
    let lower: &[W] = request.lower.words();
    let sides: &[W] = request.sides.words();
    if found.len() != sides.len() || !ring.contains(found) {
        return false;
    }
    let lower = Rows { part: Part::UnitLower, ..Rows::whole(lower, n) };
    Vectors::all_hold(ring, factorize(request.modulus)[0].prime, [n, n.max(cols)], random, |vectors| {
        vectors.times(lower).times(Rows::whole(found, cols)) == vectors.times(Rows::whole(sides, cols))
    })
}

fn inverts_to_input<W: Word>(request: &SubsetTransform, found: &[W]) -> bool {
    let ring = Remainders::by(request.modulus.get());
    let given: &[W] = request.values.words();
    if found.len() != given.len() || !ring.contains(found) {
        return false;
    }
    let mut values = Buffer::<W>::scratch(found.len());
    fill(&mut values, 1, |mask| found[mask].into());
    invert_sums(ring, &mut values);
    values.par_chunks(TASK_ENTRIES).zip(given.par_chunks(TASK_ENTRIES)).all(|(values, given)| values == given)
}

/// Undoes the sum over the highest bit of the masks, and then those over the others in each half.
fn invert_sums<W: Word>(ring: Remainders, sums: &mut [W]) {
    if sums.len() == 1 {
        return;
    }
    let subtract = |(with, without): (&mut [W], &[W])| {
        for (x, &y) in with.iter_mut().zip(without) {
            let (difference, borrowed) = u64::overflowing_sub((*x).into(), y.into());
            *x = W::truncate(difference.wrapping_add(u64::from(borrowed) * ring.modulus));
        }
    };
    let (without, with) = sums.split_at_mut(sums.len() / 2);
    if with.len() < TASK_ENTRIES {
        subtract((with, without));
        invert_sums(ring, without);
        invert_sums(ring, with);
    } else {
        with.par_chunks_mut(TASK_ENTRIES).zip(without.par_chunks(TASK_ENTRIES)).for_each(subtract);
        rayon::join(|| invert_sums(ring, without), || invert_sums(ring, with));
    }
}
