//! Certifies determinants: P A r = L (U r) for random vectors r, then the sign and the diagonal.

use super::ring::Ring;
use super::{every, fill};
use crate::arith::{Word, with_words};
use crate::kernel::{Determinants, Lu};

pub fn hold(request: &Lu, found: &Determinants, random: &mut fastrand::Rng) -> bool {
    with_words!(&request.entries, entries => stack_holds(request, entries, found, random))
}

fn stack_holds<W: Word>(request: &Lu, entries: &[W], found: &Determinants, random: &mut fastrand::Rng) -> bool {
    let (n, count, ring) = (request.order, request.count(), Ring(request.ring.modulus.get()));
    if found.values.len() != count {
        return false;
    }
    let Some(factors) = &found.factors else {
        let recomputed =
            |index: usize| is_determinant(ring, n, &entries[index * n * n..][..n * n], found.values.get(index));
        return request.is_recomputed() && every(count, n * n * n, recomputed);
    };
    if factors.swaps.len() != count * n || factors.lu.len() != count * n * factors.stride {
        return false;
    }
    let rounds = super::rounds(request.ring.prime);
    let vectors: Vec<W> = (0..rounds * n).map(|_| W::truncate(random.u64(..ring.0))).collect();
    let lu: &[W] = factors.lu.words();
    let matrix_holds = |index: usize| {
        let matrix = Factored {
            ring,
            a: &entries[index * n * n..][..n * n],
            lu: &lu[index * n * factors.stride..][..n * factors.stride],
            stride: factors.stride,
            swaps: &factors.swaps[index * n..][..n],
        };
        // Those who use the factors rely on their being reduced, which the identity does not show.
        let is_usable = !request.keep_factors || matrix.is_reduced();
        is_usable && matrix.multiplies_back(&vectors) && matrix.determinant() == found.values.get(index)
    };
    every(count, n * n * rounds, matrix_holds)
}

/// Eliminates without dividing, over a field, and compares with `claimed` times the factors that this brought in.
fn is_determinant<W: Word>(field: Ring, n: usize, matrix: &[W], claimed: u64) -> bool {
    let mut rows = [[0; 8]; 8];
    for (row, entries) in rows.iter_mut().zip(matrix.chunks(n)) {
        row.iter_mut().zip(entries).for_each(|(x, &entry)| *x = entry.into());
    }
    let (mut expected, mut pivots) = (claimed, 1);
    for step in 0..n {
        let Some(chosen) = (step..n).find(|&row| rows[row][step] != 0) else { return claimed == 0 };
        if chosen != step {
            rows.swap(step, chosen);
            expected = field.mul(expected, field.0 - 1);
        }
        let top = rows[step];
        for row in &mut rows[step + 1..n] {
            let negated = field.0 - row[step];
            (step + 1..n).for_each(|col| row[col] = field.two_products(row[col], top[step], negated, top[col]));
        }
        // Each row has been multiplied by all the pivots above it.
        expected = field.mul(expected, pivots);
        pivots = field.mul(pivots, top[step]);
    }
    claimed < field.0 && expected == pivots
}

struct Factored<'a, W> {
    ring: Ring,
    a: &'a [W],
    lu: &'a [W],
    stride: usize,
    swaps: &'a [u32],
}

impl<W: Word> Factored<'_, W> {
    fn is_reduced(&self) -> bool {
        let n = self.swaps.len();
        every(n, n, |row| self.ring.contains(&self.lu[row * self.stride..][..n]))
    }

    fn multiplies_back(&self, vectors: &[W]) -> bool {
        let (n, ring) = (self.swaps.len(), self.ring);
        let mut source_row: Vec<usize> = (0..n).collect();
        for (step, &other) in self.swaps.iter().enumerate() {
            if other as usize >= n {
                return false;
            }
            source_row.swap(step, other as usize);
        }
        let mut upper = vec![W::zeroed(); n];
        vectors.chunks(n).all(|r| {
            fill(&mut upper, n, |i| ring.dot(&self.lu[i * self.stride..][i..n], &r[i..]));
            every(n, n, |i| {
                let product = ring.add(ring.dot(&self.lu[i * self.stride..][..i], &upper), upper[i].into());
                product == ring.dot(&self.a[source_row[i] * n..][..n], r)
            })
        })
    }

    fn determinant(&self) -> u64 {
        self.swaps.iter().enumerate().fold(1, |product, (step, &other)| {
            let product = self.ring.mul(product, self.lu[step * self.stride + step].into());
            if other as usize == step { product } else { self.ring.neg(product) }
        })
    }
}
