//! Certifies the linear maps by applying their inverses.

use super::ring::Ring;
use super::rounds;
use crate::arith::{Residues, Word, factorize, with_words};
use crate::kernel::{Solve, SubsetTransform};

/// L (X r) = B r for random vectors r.
pub fn solution_holds(request: &Solve, found: &Residues, random: &mut fastrand::Rng) -> bool {
    fn holds<W: Word>(request: &Solve, found: &[W], random: &mut fastrand::Rng) -> bool {
        let (ring, n, cols) = (Ring(request.modulus.get()), request.order, request.cols());
        let (lower, sides): (&[W], &[W]) = (request.lower.words(), request.sides.words());
        let round_holds = |_| {
            let r: Vec<W> = (0..cols).map(|_| W::truncate(random.u64(..ring.0))).collect();
            let x: Vec<W> = found.chunks(cols).map(|row| W::truncate(ring.dot(row, &r))).collect();
            (0..n)
                .all(|i| ring.add(ring.dot(&lower[i * n..][..i], &x), x[i].into()) == ring.dot(&sides[i * cols..], &r))
        };
        found.len() == sides.len()
            && ring.contains(found)
            && (0..rounds(factorize(request.modulus)[0].prime)).all(round_holds)
    }
    with_words!(found, found => holds(request, found, random))
}

/// Möbius inversion gives the input back. It costs as much as the kernel, and never misses.
pub fn subset_sums_hold(request: &SubsetTransform, found: &Residues) -> bool {
    fn invert<W: Word>(m: u64, sums: &mut [W]) {
        if sums.len() == 1 {
            return;
        }
        let (without, with) = sums.split_at_mut(sums.len() / 2);
        for (x, y) in with.iter_mut().zip(&*without) {
            let (difference, borrowed) = u64::overflowing_sub((*x).into(), (*y).into());
            *x = W::truncate(difference.wrapping_add(u64::from(borrowed) * m));
        }
        invert(m, without);
        invert(m, with);
    }
    let (m, mut values) = (request.modulus.get(), found.clone());
    if values.len() != request.values.len() || !with_words!(found, found => Ring(m).contains(found)) {
        return false;
    }
    with_words!(&mut values, values => invert(m, values));
    values == request.values
}
