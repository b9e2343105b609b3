//! Certifies products and shifts from input to output, by an identity at a random point.
//!
//! Nothing in between is trusted, so the check covers the scaling and the CRT as well as the transforms.

use super::extension::{Evaluator, Extension};
use super::ring::Ring;
use crate::arith::{Buffer, Residues, Word, factorize, with_words};
use crate::kernel::{Convolve, Shift};
use rayon::prelude::*;

/// Requests with at most this many terms in all are recomputed, which is cheaper than choosing a point.
const RECOMPUTED_TERMS: usize = 1 << 12;

pub fn product_holds(request: &Convolve, found: &Residues, random: &mut fastrand::Rng) -> bool {
    with_words!(found, found => products_hold(request, found, random))
}

pub fn shift_holds(request: &Shift, found: &Residues, random: &mut fastrand::Rng) -> bool {
    with_words!(found, found => shifts_hold(request, found, random))
}

fn products_hold<W: Word>(request: &Convolve, found: &[W], random: &mut fastrand::Rng) -> bool {
    let (ring, len) = (Ring(request.modulus.get()), request.product_len());
    let (a, b): (&[W], &[W]) = (request.a.words(), request.b.words());
    if found.len() != request.rows() * len || !ring.contains(found) {
        return false;
    }
    let rows = || a.par_chunks(request.a_len).zip(found.par_chunks(len));
    if a.len() * b.len() <= RECOMPUTED_TERMS || request.a_len.min(b.len()) <= 4 {
        let reversed: Vec<W> = b.iter().rev().copied().collect();
        let coefficient = |a: &[W], k: usize| {
            let first = (k + 1).saturating_sub(b.len());
            ring.dot(&a[first..], &reversed[b.len() - 1 + first - k..])
        };
        return rows().all(|(a, product)| (0..len).all(|k| coefficient(a, k) == product[k].into()));
    }
    factorize(request.modulus).into_iter().all(|power| {
        let extension = Extension::separating(power, len);
        let at_point = Evaluator::new(&extension, &extension.random(random), found.len());
        let b_value = at_point.evaluate(b);
        rows().all(|(a, product)| extension.mul(&at_point.evaluate(a), &b_value) == at_point.evaluate(product))
    })
}

fn shifts_hold<W: Word>(request: &Shift, found: &[W], random: &mut fastrand::Rng) -> bool {
    let (ring, len) = (Ring(request.modulus.get()), request.len);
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
fn shift_matrix<W: Word>(request: &Shift, ring: Ring) -> Vec<W> {
    let len = request.len;
    let mut matrix = vec![W::zeroed(); len * len];
    let mut power = vec![1];
    for i in 0..len {
        for (k, &coefficient) in power.iter().enumerate() {
            matrix[if request.transposed { i * len + k } else { k * len + i }] = W::truncate(coefficient);
        }
        let lower = std::iter::once(&0).chain(&power);
        power = power.iter().chain([&0]).zip(lower).map(|(&x, &lower)| ring.mul_add(x, request.by, lower)).collect();
    }
    matrix
}

/// C(len - 1, k) times (len - 1)!, which is a unit; so no inverse is needed.
fn binomial_weights<W: Word>(ring: Ring, len: usize) -> Buffer<W> {
    let mut weights = Buffer::scratch(len);
    let mut falling = 1;
    for (weight, factor) in weights.iter_mut().zip((0..len as u64).rev()) {
        (*weight, falling) = (W::truncate(falling), ring.mul(falling, factor));
    }
    for k in 0..len.div_ceil(2) {
        weights[k] = W::truncate(ring.mul(weights[k].into(), weights[len - 1 - k].into()));
        weights[len - 1 - k] = weights[k];
    }
    weights
}
