//! Certifies a characteristic polynomial: B (L r) = L (H r) for random vectors r, and then H's polynomial at a random
//! point of an extension ring.

use super::extension::{Evaluator, Extension};
use super::remainders::Remainders;
use super::{permutation, rounds};
use crate::arith::{Word, with_words};
use crate::kernel::{Determinants, Hessenberg};

pub fn holds(request: &Hessenberg, found: &Determinants, random: &mut fastrand::Rng) -> bool {
    let n = request.order;
    let Some(factors) = &found.factors else { return false };
    let has_right_sizes = found.values.len() == n + 1 && factors.lu.len() == n * n && factors.swaps.len() == n;
    let Some(sources) = permutation(&factors.swaps).filter(|_| has_right_sizes) else { return false };
    let ring = Remainders::by(request.ring.modulus.get());
    with_words!(&found.values, coefficients => {
        let form = factors.lu.words();
        ring.contains(coefficients)
            && (0..rounds(request.ring.prime)).all(|_| is_similar(request, &sources, form, random))
            && is_polynomial_of(request, form, coefficients, random)
    })
}

/// Row and column i of B are `sources[i]` of A.
fn is_similar<W: Word>(request: &Hessenberg, sources: &[usize], form: &[W], random: &mut fastrand::Rng) -> bool {
    let n = request.order;
    let ring = Remainders::by(request.ring.modulus.get());
    let a: &[W] = request.entries.words();
    let r: &[W] = &Vec::from_iter((0..n).map(|_| W::truncate(random.u64(..ring.modulus))));
    let row_of_l = |i: usize, vector: &[W]| {
        ring.add(ring.dot(&form[i * n..][..i.saturating_sub(1)], &vector[1..]), vector[i].into())
    };
    let mut permuted_l_r = vec![W::zeroed(); n];
    let mut h_r = Vec::with_capacity(n);
    for (i, row) in form.chunks(n).enumerate() {
        permuted_l_r[sources[i]] = W::truncate(row_of_l(i, r));
        h_r.push(W::truncate(ring.dot(&row[i.saturating_sub(1)..], &r[i.saturating_sub(1)..])));
    }
    (0..n).all(|i| ring.dot(&a[sources[i] * n..][..n], &permuted_l_r) == row_of_l(i, &h_r))
}

/// Expands each trailing block of x I - H along its first row.
fn is_polynomial_of<W: Word>(request: &Hessenberg, form: &[W], coefficients: &[W], random: &mut fastrand::Rng) -> bool {
    let n = request.order;
    let extension = Extension::separating(request.ring, n + 1);
    let ring = extension.ring;
    let point = extension.random(random);
    // For each coordinate, that coordinate of the determinant of the block from each row on.
    let mut blocks = vec![vec![W::zeroed(); n + 1]; extension.degree()];
    let mut latest = extension.one();
    for i in (0..n).rev() {
        for (coordinates, &coordinate) in blocks.iter_mut().zip(&latest) {
            coordinates[i + 1] = W::truncate(coordinate);
        }
        let mut subdiagonal = 1;
        let weight = |j: usize| {
            if j > i {
                subdiagonal = ring.mul(subdiagonal, form[j * n + j - 1].into());
            }
            W::truncate(ring.mul(subdiagonal, form[i * n + j].into()))
        };
        let weights: Vec<W> = (i..n).map(weight).collect();
        let rest: Vec<u64> =
            blocks.iter().map(|coordinates| ring.neg(ring.dot(&weights, &coordinates[i + 1..]))).collect();
        latest = extension.add(&extension.mul(&point, &latest), &rest);
    }
    Evaluator::new(&extension, &point, n + 1).evaluate(coefficients) == latest
}
