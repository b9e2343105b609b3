//! Certifies an elimination: P A r = L (U r) for random vectors r, and then whatever is read off the factors.
//!
//! The determinant is the product of U's diagonal, with the sign of P. If U is an echelon form over a field, then its
//! pivot columns are those of A that do not depend on the columns before them, since P and L can be inverted.

use super::remainders::Remainders;
use super::{every, fill, random_residues, rounds};
use crate::arith::{Word, with_words};
use crate::kernel::{Determinants, Factors, Lu};

pub fn hold(request: &Lu, found: &Determinants, random: &mut fastrand::Rng) -> bool {
    if found.values.len() != request.determinant_count() {
        return false;
    }
    with_words!(&request.entries, entries => match &found.factors {
        Some(factors) => factors_hold(request, entries, found, factors, random),
        None => !request.needs_factors(true) && recomputation_agrees(request, entries, found),
    })
}

fn recomputation_agrees<W: Word>(request: &Lu, entries: &[W], found: &Determinants) -> bool {
    let n = request.rows;
    let field = Remainders::by(request.ring.modulus.get());
    every(request.count(), n * n * n, |index| {
        is_determinant(field, n, &entries[index * n * n..][..n * n], found.values.get(index))
    })
}

/// Eliminates without dividing, over a field, and compares with `claimed` times the factors that this brought in.
fn is_determinant<W: Word>(field: Remainders, n: usize, matrix: &[W], claimed: u64) -> bool {
    let mut rows = [[0; Lu::RECOMPUTED_ORDER]; Lu::RECOMPUTED_ORDER];
    for (row, entries) in rows.iter_mut().zip(matrix.chunks(n)) {
        for (x, &entry) in row.iter_mut().zip(entries) {
            *x = entry.into();
        }
    }
    let mut expected = claimed;
    let mut pivots = 1;
    for step in 0..n {
        let Some(chosen) = (step..n).find(|&row| rows[row][step] != 0) else { return claimed == 0 };
        if chosen != step {
            rows.swap(step, chosen);
            expected = field.mul(expected, field.modulus - 1);
        }
        let top = rows[step];
        for row in &mut rows[step + 1..n] {
            let negated = field.modulus - row[step];
            for col in step + 1..n {
                row[col] = field.two_products(row[col], top[step], negated, top[col]);
            }
        }
        // Each row has been multiplied by all the pivots above it.
        expected = field.mul(expected, pivots);
        pivots = field.mul(pivots, top[step]);
    }
    claimed < field.modulus && expected == pivots
}

fn factors_hold<W: Word>(
    request: &Lu,
    entries: &[W],
    found: &Determinants,
    factors: &Factors,
    random: &mut fastrand::Rng,
) -> bool {
    let Lu { rows, cols, .. } = *request;
    let count = request.count();
    let stride = factors.stride;
    let has_right_sizes = stride >= cols
        && factors.lu.len() == count * rows * stride
        && factors.swaps.len() == count * rows
        && factors.pivot_cols.len() == if request.reveals_rank { count } else { 0 };
    if !has_right_sizes {
        return false;
    }
    let ring = Remainders::by(request.ring.modulus.get());
    let rounds = rounds(request.ring.prime);
    let vectors = random_residues(ring, rounds * cols, random);
    let lu: &[W] = factors.lu.words();
    every(count, rows * cols * rounds, |index| {
        let matrix = Factored {
            ring,
            rows,
            cols,
            a: &entries[index * rows * cols..][..rows * cols],
            lu: &lu[index * rows * stride..][..rows * stride],
            stride,
            swaps: &factors.swaps[index * rows..][..rows],
        };
        // Those who use the factors rely on their being reduced, which the identity does not show.
        (!request.needs_factors(false) || matrix.is_reduced())
            && matrix.multiplies_back(&vectors)
            && (!request.is_square() || matrix.determinant() == found.values.get(index))
            && (!request.reveals_rank || matrix.is_echelon(&factors.pivot_cols[index]))
    })
}

struct Factored<'a, W> {
    ring: Remainders,
    rows: usize,
    cols: usize,
    a: &'a [W],
    lu: &'a [W],
    stride: usize,
    swaps: &'a [u32],
}

impl<W: Word> Factored<'_, W> {
    fn lu_row(&self, row: usize) -> &[W] {
        &self.lu[row * self.stride..][..self.cols]
    }

    fn is_reduced(&self) -> bool {
        every(self.rows, self.cols, |row| self.ring.contains(self.lu_row(row)))
    }

    fn multiplies_back(&self, vectors: &[W]) -> bool {
        let Self { ring, rows, cols, .. } = *self;
        let mut source_row: Vec<usize> = (0..rows).collect();
        for (step, &other) in self.swaps.iter().enumerate() {
            if other as usize >= rows {
                return false;
            }
            source_row.swap(step, other as usize);
        }
        let mut u_times_r = vec![W::zeroed(); rows.min(cols)];
        vectors.chunks(cols).all(|r| {
            fill(&mut u_times_r, cols, |i| ring.long_dot(&self.lu_row(i)[i..], &r[i..]));
            every(rows, cols, |i| {
                let below_diagonal = ring.dot(&self.lu_row(i)[..i.min(cols)], &u_times_r);
                let on_diagonal = u_times_r.get(i).map_or(0, |&entry| entry.into());
                ring.add(below_diagonal, on_diagonal) == ring.long_dot(&self.a[source_row[i] * cols..][..cols], r)
            })
        })
    }

    fn determinant(&self) -> u64 {
        self.swaps.iter().enumerate().fold(1, |product, (step, &other)| {
            let product = self.ring.mul(product, self.lu[step * self.stride + step].into());
            if other as usize == step { product } else { self.ring.neg(product) }
        })
    }

    /// Whether the first rows of U start at these ascending columns, and its other rows are 0.
    fn is_echelon(&self, pivot_cols: &[u32]) -> bool {
        let steps = self.rows.min(self.cols);
        let starts_rightly = |i: usize| {
            let start = (i..self.cols).find(|&col| self.lu_row(i)[col].into() != 0);
            start == pivot_cols.get(i).map(|&col| col as usize)
        };
        pivot_cols.len() <= steps && pivot_cols.is_sorted_by(|a, b| a < b) && every(steps, self.cols, starts_rightly)
    }
}
