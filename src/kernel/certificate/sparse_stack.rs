//! Certifies a stack of sparse determinants, by the identity in [`super::sparse`].
//!
//! All lanes share the random vectors. Their entries have 22 bits, so a wrong sum passes a round with a chance of at most
//! 2^-21. A residue times such an entry is below 2^52, and 4096 of those fit in a word.

use super::remainders::Remainders;
use crate::arith::auto_vectorized;
use crate::kernel::{Cell, Determinants, SparseStack};
use crate::sparse::Pair;

const WIDTH: usize = SparseStack::WIDTH;
const ROUNDS: usize = 2;
const MOST_TERMS: usize = 4096;

/// A sum for each round and each lane.
type Sums<T> = [[T; WIDTH]; ROUNDS];
/// For each row, and for each column, its entry in each round's vector.
type Vectors = [Vec<[u32; ROUNDS]>; 2];

pub fn holds(request: &SparseStack, found: &Determinants, random: &mut fastrand::Rng) -> bool {
    let Some(factors) = &found.factors else { return false };
    if found.values.len() != WIDTH || factors.lu.len() != request.evidence_len() * WIDTH {
        return false;
    }
    let mut entry = || std::array::from_fn(|_| random.u32(..1 << SparseStack::RANDOM_BITS));
    let vectors: Vectors = request.pattern.shape().map(|len| (0..len).map(|_| entry()).collect());
    let (of_matrix, of_steps) = auto_vectorized(
        #[inline(always)]
        || (sum_entries(request, &vectors), sum_steps(request, factors.lu.words().as_chunks().0, &vectors)),
    );
    let Some(of_steps) = of_steps else { return false };
    (0..WIDTH).all(|lane| {
        let prime = u128::from(request.primes[lane]);
        let agrees = |round: usize| of_matrix[round][lane] % prime == of_steps.sums[round][lane] % prime;
        let value = found.values.get(lane);
        value == 0 || (value == of_steps.products[lane] && of_steps.is_sound[lane] && (0..ROUNDS).all(agrees))
    })
}

#[inline(always)]
fn add_multiples(sums: &mut Sums<u64>, cell: &Cell, factors: [u32; ROUNDS]) {
    for (sums, factor) in sums.iter_mut().zip(factors) {
        for (sum, &word) in sums.iter_mut().zip(cell) {
            *sum = sum.wrapping_add(u64::from(word) * u64::from(factor));
        }
    }
}

#[inline(always)]
fn sum_entries(request: &SparseStack, [left, right]: &Vectors) -> Sums<u128> {
    let pattern = &request.pattern;
    let mut totals = [[0; WIDTH]; ROUNDS];
    for (row, left) in left.iter().enumerate() {
        let cells = request.cells()[pattern.entries(row)].chunks(MOST_TERMS);
        for (cells, cols) in cells.zip(pattern.row(row).chunks(MOST_TERMS)) {
            let mut sums = [[0; WIDTH]; ROUNDS];
            for (cell, &col) in cells.iter().zip(cols) {
                add_multiples(&mut sums, cell, right[col as usize]);
            }
            for round in 0..ROUNDS {
                for lane in 0..WIDTH {
                    totals[round][lane] += u128::from(sums[round][lane]) * u128::from(left[round]);
                }
            }
        }
    }
    totals
}

/// What the evidence says of each lane.
struct Steps {
    sums: Sums<u128>,
    /// Of the pivots.
    products: [u64; WIDTH],
    /// Each pivot has its inverse, and all words are residues.
    is_sound: [bool; WIDTH],
}

/// `None` unless the plan's steps are triangular, and cover the matrix.
#[inline(always)]
fn sum_steps(request: &SparseStack, mut evidence: &[Cell], [left, right]: &Vectors) -> Option<Steps> {
    let rings = request.primes.map(|prime| Remainders::by(prime.into()));
    let mut found = Steps { sums: [[0; WIDTH]; ROUNDS], products: [1; WIDTH], is_sound: [true; WIDTH] };
    let mut largest: Cell = [0; WIDTH];
    let mut are_taken = [vec![false; left.len()], vec![false; right.len()]];
    // For each step of a front: its row times r, and s times its column.
    let mut lines: Vec<[Sums<u64>; 2]> = Vec::new();
    let mut pivots: Vec<[&Cell; 2]> = Vec::new();
    for front in &request.plan.fronts {
        let steps = front.size.steps;
        let inverses = evidence.split_off(..steps)?;
        lines.clear();
        lines.resize(steps, [[[0; WIDTH]; ROUNDS]; 2]);
        pivots.clear();
        for (position, pair @ [row, col]) in request.plan.pairs_of(front).enumerate() {
            take(&mut are_taken, pair, position < steps).filter(|()| position < MOST_TERMS)?;
            let len = steps.min(position + 1);
            let cells = evidence.split_off(..request.sides * len)?;
            let of_rows = &cells[..len];
            let of_cols = &cells[cells.len() - len..];
            for (([row_sums, col_sums], of_row), of_col) in lines.iter_mut().zip(of_rows).zip(of_cols) {
                add_multiples(row_sums, of_row, right[col as usize]);
                add_multiples(col_sums, of_col, left[row as usize]);
                largest = std::array::from_fn(|lane| largest[lane].max(of_row[lane]).max(of_col[lane]));
            }
            if position < steps {
                pivots.push([&of_rows[position], &of_cols[position]]);
            }
        }
        for (([row_sums, col_sums], [pivot, twin]), inverse) in lines.iter().zip(&pivots).zip(inverses) {
            for (lane, ring) in rings.iter().enumerate() {
                let inverse = u64::from(inverse[lane]);
                found.is_sound[lane] &= pivot[lane] == twin[lane] && ring.mul(pivot[lane].into(), inverse) == 1;
                found.products[lane] = ring.mul(found.products[lane], pivot[lane].into());
                for round in 0..ROUNDS {
                    // Each term is below 2^94, and there are fewer than 2^30 of them.
                    let scaled = row_sums[round][lane] % ring.modulus * inverse % ring.modulus;
                    found.sums[round][lane] += u128::from(scaled) * u128::from(col_sums[round][lane]);
                }
            }
        }
    }
    for lane in 0..WIDTH {
        found.is_sound[lane] &= largest[lane] < request.primes[lane];
    }
    are_taken.iter().flatten().all(|&is_taken| is_taken).then_some(found)
}

/// `None` if the row or the column has had a pivot.
#[inline(always)]
fn take(are_taken: &mut [Vec<bool>; 2], pair: Pair, is_pivot: bool) -> Option<()> {
    let is_free =
        |(are_taken, line): (&mut Vec<bool>, u32)| !std::mem::replace(&mut are_taken[line as usize], is_pivot);
    are_taken.iter_mut().zip(pair).all(is_free).then_some(())
}
