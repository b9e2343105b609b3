//! Certifies products and shifts from input to output, by an identity at a random point.
//!
//! Nothing in between is trusted, so the check covers the scaling and the CRT as well as the transforms.

use super::extension::{Evaluator, Extension};
use super::remainders::Remainders;
use super::truncation::Truncation;
use super::{every, fill};
use crate::arith::{Buffer, Residues, Word, factorize, with_words};
use crate::kernel::{Convolve, Shift};
use rayon::prelude::*;

/// Requests with at most this many terms in all are recomputed, which is cheaper than choosing a point.
const RECOMPUTED_TERMS: usize = 1 << 12;
/// So are those in which one factor has at most this many coefficients.
const RECOMPUTED_LEN: usize = 4;
/// A thread computes this many binomial weights at a time.
const WEIGHTS_PER_TASK: usize = 1 << 12;

pub fn product_holds(request: &Convolve, found: &Residues, random: &mut fastrand::Rng) -> bool {
    with_words!(found, found => products_hold(request, found, random))
}

pub fn shift_holds(request: &Shift, found: &Residues, random: &mut fastrand::Rng) -> bool {
    with_words!(found, found => shifts_hold(request, found, random))
}

fn products_hold<W: Word>(request: &Convolve, found: &[W], random: &mut fastrand::Rng) -> bool {
    let ring = Remainders::by(request.modulus.get());
    if found.len() != request.rows() * request.wanted.len() || !ring.contains(found) {
        return false;
    }
    let shorter_len = request.a_len.min(request.b.len());
    if request.a.len() * request.b.len() <= RECOMPUTED_TERMS || shorter_len <= RECOMPUTED_LEN {
        return recomputed_products_agree(request, found);
    }
    let separating = |power| Extension::separating(power, request.product_len());
    let extensions: Vec<Extension> = factorize(request.modulus).into_iter().map(separating).collect();
    if request.wanted.len() == request.product_len() {
        return extensions.iter().all(|extension| whole_products_hold(request, found, extension, random));
    }
    // Truncating at a point costs about two leaves' lengths for each coefficient.
    let truncation_terms: usize = extensions.iter().map(|extension| 2 * Truncation::<W>::leaf_len(extension)).sum();
    if shorter_len.min(request.wanted.len()) <= truncation_terms {
        return recomputed_products_agree(request, found);
    }
    extensions.iter().all(|extension| truncated_products_hold(request, found, extension, random))
}

/// Whether `holds` for each row of a and the coefficients found for it.
fn every_row<W: Word>(request: &Convolve, found: &[W], holds: impl Fn(&[W], &[W]) -> bool + Sync) -> bool {
    let rows = request.a.words().par_chunks(request.a_len);
    rows.zip(found.par_chunks(request.wanted.len())).all(|(a, found)| holds(a, found))
}

fn recomputed_products_agree<W: Word>(request: &Convolve, found: &[W]) -> bool {
    let ring = Remainders::by(request.modulus.get());
    let b: &[W] = request.b.words();
    let mut reversed = Buffer::<W>::scratch(b.len());
    fill(&mut reversed, 1, |index| b[b.len() - 1 - index].into());
    let terms = request.a_len.min(b.len());
    every_row(request, found, |a, found| {
        every(found.len(), terms, |k| ring.coefficient(a, &reversed, request.wanted.start + k) == found[k].into())
    })
}

/// a(x) b(x) = c(x).
fn whole_products_hold<W: Word>(
    request: &Convolve,
    found: &[W],
    extension: &Extension,
    random: &mut fastrand::Rng,
) -> bool {
    let at_point = Evaluator::new(extension, &extension.random(random), found.len());
    let b_value = at_point.evaluate(request.b.words());
    every_row(request, found, |a, found| extension.mul(&at_point.evaluate(a), &b_value) == at_point.evaluate(found))
}

/// The product below the start of the range, and what was found moved up to there, make the product below its end.
fn truncated_products_hold<W: Word>(
    request: &Convolve,
    found: &[W],
    extension: &Extension,
    random: &mut fastrand::Rng,
) -> bool {
    let b: &[W] = request.b.words();
    let point = extension.random(random);
    let at_point = Evaluator::new(extension, &point, request.rows() * request.product_len());
    let below_start = Truncation::new(extension, &point, &at_point, request.wanted.start);
    let below_end = Truncation::new(extension, &point, &at_point, request.wanted.end);
    every_row(request, found, |a, found| {
        let within_range = extension.mul(below_start.power(), &at_point.evaluate(found));
        extension.add(&below_start.evaluate(a, b), &within_range) == below_end.evaluate(a, b)
    })
}

fn shifts_hold<W: Word>(request: &Shift, found: &[W], random: &mut fastrand::Rng) -> bool {
    let ring = Remainders::by(request.modulus.get());
    let len = request.len;
    let given: &[W] = request.values.words();
    if found.len() != given.len() || !ring.contains(found) {
        return false;
    }
    let rows = || given.par_chunks(len).zip(found.par_chunks(len));
    if len <= Shift::PASCAL_LEN {
        let matrix = shift_matrix::<W>(request, ring);
        return rows().all(|(f, g)| matrix.chunks(len).zip(g).all(|(row, &g)| ring.dot(row, f) == g.into()));
    }
    // The transpose is a shift too, once both sides are reversed and weighted by C(len - 1, k).
    let weights = request.transposed.then(|| binomial_weights::<W>(ring, len));
    let evaluate = |at_point: &Evaluator<W>, row: &[W]| match &weights {
        None => at_point.evaluate(row),
        Some(weights) => {
            let mut weighted = Buffer::scratch(len);
            let terms = (weighted.par_iter_mut(), row.par_iter().rev(), weights.par_iter())
                .into_par_iter()
                .with_min_len(1 << 14);
            terms.for_each(|(out, &x, &weight)| *out = W::truncate(ring.mul(x.into(), weight.into())));
            at_point.evaluate(&weighted)
        }
    };
    factorize(request.modulus).into_iter().all(|power| {
        let extension = Extension::separating(power, len);
        let mut point = extension.random(random);
        let at_point = Evaluator::new(&extension, &point, found.len());
        point[0] = extension.ring.add(point[0], request.by);
        let at_shifted = Evaluator::new(&extension, &point, found.len());
        rows().all(|(f, g)| evaluate(&at_shifted, f) == evaluate(&at_point, g))
    })
}

/// The shift as a matrix, from the coefficients of (x + by)^i.
fn shift_matrix<W: Word>(request: &Shift, ring: Remainders) -> Vec<W> {
    let len = request.len;
    let mut matrix = vec![W::zeroed(); len * len];
    let mut power = vec![1];
    for i in 0..len {
        for (k, &coefficient) in power.iter().enumerate() {
            let place = if request.transposed { i * len + k } else { k * len + i };
            matrix[place] = W::truncate(coefficient);
        }
        let lower = std::iter::once(&0).chain(&power);
        power = power.iter().chain([&0]).zip(lower).map(|(&x, &lower)| ring.mul_add(x, request.by, lower)).collect();
    }
    matrix
}

/// For k from 0 to N = len - 1: C(N, k) times one unit, so that no inverse is needed.
///
/// With H the last index of the first half, the unit is H!, and weight k is N (N-1) .. (N-k+1) times (k+1) .. H.
/// Each task multiplies out the factors of its own indices, and later takes in those of the tasks before and after it.
fn binomial_weights<W: Word>(ring: Remainders, len: usize) -> Buffer<W> {
    /// The products of all of a task's own factors of each kind.
    struct Totals {
        falling: u64,
        rising: u64,
    }
    let mut weights = Buffer::<W>::scratch(len);
    let (first_half, second_half) = weights.split_at_mut(len.div_ceil(2));
    let own_factors = |(task, weights): (usize, &mut [W])| {
        let indices = task * WEIGHTS_PER_TASK..task * WEIGHTS_PER_TASK + weights.len();
        let mut falling = 1;
        for (k, weight) in indices.clone().zip(weights.iter_mut()) {
            *weight = W::truncate(falling);
            falling = ring.mul(falling, (len - 1 - k) as u64);
        }
        let mut rising = 1;
        for (k, weight) in indices.zip(weights).rev() {
            *weight = W::truncate(ring.mul((*weight).into(), rising));
            rising = ring.mul(rising, k as u64);
        }
        Totals { falling, rising }
    };
    let totals: Vec<Totals> = first_half.par_chunks_mut(WEIGHTS_PER_TASK).enumerate().map(own_factors).collect();

    let mut other_factors = Vec::with_capacity(totals.len());
    let mut before = 1;
    for &Totals { falling, .. } in &totals {
        other_factors.push(before);
        before = ring.mul(before, falling);
    }
    let mut after = 1;
    for (factor, &Totals { rising, .. }) in other_factors.iter_mut().zip(&totals).rev() {
        *factor = ring.mul(*factor, after);
        after = ring.mul(after, rising);
    }
    first_half.par_chunks_mut(WEIGHTS_PER_TASK).zip(other_factors).for_each(|(weights, factor)| {
        weights.iter_mut().for_each(|weight| *weight = W::truncate(ring.mul((*weight).into(), factor)));
    });
    let last = second_half.len() - 1;
    fill(second_half, 1, |index| first_half[last - index].into());
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A non-zero start and the ratio C(N, k + 1) / C(N, k) = (N - k) / (k + 1) determine them.
    #[test]
    fn weights_are_in_proportion_to_the_binomials() {
        let ring = Remainders::by(998_244_353);
        for len in [33, 34, 2 * WEIGHTS_PER_TASK, 2 * WEIGHTS_PER_TASK + 1, 7 * WEIGHTS_PER_TASK + 5] {
            let weights = binomial_weights::<u32>(ring, len);
            assert_ne!(weights[0], 0);
            for (k, pair) in weights.windows(2).enumerate() {
                assert_eq!(ring.mul(pair[1].into(), k as u64 + 1), ring.mul(pair[0].into(), (len - 1 - k) as u64));
            }
        }
    }
}
