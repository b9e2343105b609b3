//! Certifies a sparse elimination: s A r is the sum of (s . column) (row . r) / pivot over the steps, plus s (rest) r.
//!
//! A wrong sum differs from A by p^v times a matrix that is not 0 modulo p. For random vectors s and r, that shows with a
//! chance of at least (1 - 1/p)^2. The steps are also checked to be triangular, so that their pivots give the rank and the
//! determinant.

use super::SECURITY_BITS;
use super::remainders::Remainders;
use crate::arith::{Word, with_width};
use crate::kernel::{Rest, SparseFactors, SparseLu, SparseMethod};
use crate::sparse::{Panels, Pattern, Update};
use rayon::prelude::*;

/// So many rounds share a pass over the factors.
const ROUNDS_AT_ONCE: usize = 4;

pub fn factors_hold(request: &SparseLu, found: &SparseFactors, random: &mut fastrand::Rng) -> bool {
    if matches!(found.rest, Rest::Everything) {
        return found.panels.is_empty();
    }
    let ring = Remainders::by(request.ring.modulus.get());
    let prime = request.ring.prime as f64;
    let rounds = (SECURITY_BITS / (prime / (2.0 - 1.0 / prime)).log2()) as usize + 1;
    let seeds: Vec<u64> = (0..rounds).map(|_| random.u64(..)).collect();
    with_width!(request.ring.modulus, W => {
        let holds = |seeds| sums_agree::<W>(ring, &request.pattern, request.values.words(), found, seeds);
        is_triangular::<W>(ring, &request.pattern, found)
            && (!matches!(request.method, SparseMethod::Greedy { takes_leftmost: true, .. }) || is_echelon::<W>(found))
            && seeds.chunks(ROUNDS_AT_ONCE).all(holds)
    })
}

/// Whether each pivot is the first entry of its row, so that the pivots' columns are the leftmost possible.
fn is_echelon<W: Word>(found: &SparseFactors) -> bool {
    let mut panels = found.panels.iter().flat_map(Panels::iter::<W>);
    panels.all(|panel| panel.steps() == 1 && panel.cols.iter().min() == panel.cols.first())
}

/// Whether no line meets an earlier pivot's row or column, each pivot has its inverse, and all words are residues.
fn is_triangular<W: Word>(ring: Remainders, pattern: &Pattern, found: &SparseFactors) -> bool {
    let mut rows = Lines::new(pattern.rows);
    let mut cols = Lines::new(pattern.cols);
    for panel in found.panels.iter().flat_map(Panels::iter::<W>) {
        let is_inverted = |step| {
            let step = panel.step(step);
            step.row[0] == step.col[0] && ring.mul(step.row[0].into(), step.inverse) == 1
        };
        let steps = panel.steps();
        if !(rows.take(panel.rows, steps) && cols.take(panel.cols, steps) && (0..steps).all(is_inverted)) {
            return false;
        }
    }
    let is_rest_apart = match &found.rest {
        Rest::Updates(updates) => updates.iter().all(|update| {
            let has_same_diagonals = |row| update.row::<W>(0, row)[0] == update.row::<W>(1, row)[0];
            rows.take(&update.rows, 0)
                && cols.take(&update.cols, 0)
                && ring.contains::<W>(update.words.words())
                && (0..update.rows.len()).all(has_same_diagonals)
        }),
        Rest::Entries { pattern: rest, values, .. } => {
            rest.shape() == pattern.shape()
                && rows.take(&rest.used_rows(), 0)
                && cols.take(&rest.used_cols(), 0)
                && ring.contains::<W>(values.words())
        }
        Rest::Everything => false,
    };
    is_rest_apart && found.panels.par_iter().all(|panels| ring.contains::<W>(panels.words.words()))
}

/// For each row or column, whether it has yet to get a pivot.
struct Lines(Vec<bool>);

impl Lines {
    fn new(count: usize) -> Self {
        Self(vec![true; count])
    }

    /// Whether all of these are free, and so many of the first, which get pivots, occur only once.
    fn take(&mut self, lines: &[u32], pivots: usize) -> bool {
        let mut visit = |(position, &line): (usize, &u32)| {
            self.0.get_mut(line as usize).is_some_and(|is_free| std::mem::replace(is_free, position >= pivots))
        };
        lines.iter().enumerate().all(&mut visit)
    }
}

/// One round's random vectors.
struct Round<W> {
    ring: Remainders,
    left: Vec<W>,
    right: Vec<W>,
}

fn sums_agree<W: Word>(
    ring: Remainders,
    pattern: &Pattern,
    values: &[W],
    found: &SparseFactors,
    seeds: &[u64],
) -> bool {
    let rounds: Vec<Round<W>> = seeds.par_iter().map(|&seed| Round::new(ring, pattern, seed)).collect();
    let of_panels = |panels| rounds.iter().map(|round| round.of_panels(panels)).collect::<Vec<u64>>();
    let parts: Vec<Vec<u64>> = found.panels.par_iter().map(of_panels).collect();
    rounds.par_iter().enumerate().all(|(index, round)| {
        let of_rest = match &found.rest {
            Rest::Updates(updates) => round.sum(updates.iter().map(|update| round.of_update(update))),
            Rest::Entries { pattern, values, .. } => round.of_entries(pattern, values.words()),
            Rest::Everything => return false,
        };
        round.sum(parts.iter().map(|part| part[index]).chain([of_rest])) == round.of_entries(pattern, values)
    })
}

impl<W: Word> Round<W> {
    fn new(ring: Remainders, pattern: &Pattern, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let [left, right] =
            pattern.shape().map(|len| (0..len).map(|_| W::truncate(random.u64(..ring.modulus))).collect());
        Self { ring, left, right }
    }

    fn sum(&self, residues: impl Iterator<Item = u64>) -> u64 {
        residues.fold(0, |sum, residue| self.ring.add_residues(sum, residue))
    }

    fn of_entries(&self, pattern: &Pattern, values: &[W]) -> u64 {
        let mut right = Vec::new();
        (0..pattern.rows).fold(0, |sum, row| {
            gather(&mut right, &self.right, pattern.row(row));
            self.ring.mul_add(self.ring.dot(&values[pattern.entries(row)], &right), self.left[row].into(), sum)
        })
    }

    fn of_panels(&self, panels: &Panels) -> u64 {
        let ring = self.ring;
        let mut left = Vec::new();
        let mut right = Vec::new();
        let mut sum = 0;
        for panel in panels.iter() {
            gather(&mut left, &self.left, panel.rows);
            gather(&mut right, &self.right, panel.cols);
            for index in 0..panel.steps() {
                let step = panel.step(index);
                let product = ring.mul(ring.dot(step.col, &left[index..]), ring.dot(step.row, &right[index..]));
                sum = ring.mul_add(product, step.inverse, sum);
            }
        }
        sum
    }

    fn of_update(&self, update: &Update) -> u64 {
        let ring = self.ring;
        let mut left = Vec::new();
        let mut right = Vec::new();
        gather(&mut left, &self.left, &update.rows);
        gather(&mut right, &self.right, &update.cols);
        (0..left.len()).fold(0, |sum, index| {
            let of_row = ring.dot(update.row(0, index), &right[index..]);
            let of_col = ring.dot(&update.row(1, index)[1..], &left[index + 1..]);
            ring.mul_add(of_row, left[index].into(), ring.mul_add(of_col, right[index].into(), sum))
        })
    }
}

fn gather<W: Word>(target: &mut Vec<W>, vector: &[W], indices: &[u32]) {
    target.clear();
    target.extend(indices.iter().map(|&index| vector[index as usize]));
}
