//! Which groups of requests take their time by one law, and smaller groups like a given one, by which it is measured.
//!
//! One large matrix and a stack of small ones strain a GPU quite differently, even at the same work. So a stack's
//! samples have fewer of the same items, and only a lone item's samples are smaller in size.

use super::examples::arbitrary_residues;
use super::{Convolve, Det, Grid, Grundy, Move, Request, Shift, Solve, SubsetTransform};
use crate::arith::{Modulus, Residues};
use rayon::prelude::*;

/// From this many matrices, rows or other items on, a group is a stack.
const STACK_ITEMS: usize = 8;
/// One item with more work than this, in nanoseconds by the model, would be too slow a sample.
const LARGEST_STACKED_WORK: f64 = 2e8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Family {
    /// Such as `det narrow, stack of size 24`.
    pub name: String,
    pub latency: Latency,
}

/// Whether groups with more work also have more steps that wait for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Latency {
    Fixed,
    /// A larger matrix has more panels, and a larger board more levels.
    Growing,
}

impl Family {
    /// With `evidence`, the responses carry what certificates need.
    pub fn of(group: &[&Request], evidence: bool) -> Self {
        let width = |modulus: Modulus| if modulus.is_narrow() { "narrow" } else { "wide" };
        let kernel = match group[0] {
            Request::Det(det) if det.needs_factors(evidence) => format!("factors {}", width(det.ring.modulus)),
            Request::Det(det) => format!("det {}", width(det.ring.modulus)),
            Request::Convolve(product) => {
                format!("convolve {}, {} primes", width(product.modulus), product.primes().as_slice().len())
            }
            Request::Shift(shift) => {
                format!("shift {}, {} primes", width(shift.modulus), shift.primes().as_slice().len())
            }
            Request::Solve(solve) => {
                format!("solve {}, {} sides", width(solve.modulus), if solve.cols() <= 16 { "few" } else { "many" })
            }
            Request::SubsetTransform(sums) => format!("subsets {}", width(sums.modulus)),
            Request::Grid(_) => "grid".into(),
            // The number of games decides how much of a GPU is busy.
            Request::Grundy(_) => {
                return Self {
                    name: format!("games, from {} at once", 1 << (group.len().ilog2() & !1)),
                    latency: Latency::Fixed,
                };
            }
        };
        if !is_stack(group) {
            let has_steps = matches!(group[0], Request::Det(_) | Request::Solve(_) | Request::Grid(_));
            return Self { name: kernel, latency: if has_steps { Latency::Growing } else { Latency::Fixed } };
        }
        // Four classes to an octave, whose ends fall where the kernels change their methods.
        let size = group[0].item_size();
        let class = size.next_multiple_of((size.next_power_of_two() / 8).max(1));
        Self { name: format!("{kernel}, stack of size {class}"), latency: Latency::Fixed }
    }
}

fn is_stack(group: &[&Request]) -> bool {
    group.iter().map(|request| request.items()).sum::<usize>() >= STACK_ITEMS
        && group[0].item_work() <= LARGEST_STACKED_WORK
}

/// Requests like those of `group`, with about this much `work` or the least that is possible.
pub fn sample(group: &[&Request], work: f64) -> Vec<Request> {
    let model = group[0];
    if let Request::Grundy(_) = model {
        let fraction = (work / group.iter().map(|request| request.nanoseconds()).sum::<f64>()).min(1.0);
        return group.iter().map(|request| request.shrunk(fraction, 1)).collect();
    }
    let items = work / model.item_work();
    let fraction = if is_stack(group) { 1.0 } else { items.min(1.0) };
    let items = (items.round() as usize).max(1);
    match model {
        Request::Det(_) | Request::Convolve(_) | Request::Shift(_) => vec![model.shrunk(fraction, items)],
        _ => (0..items).map(|_| model.shrunk(fraction, 1)).collect(),
    }
}

/// Residues that repeat, which is much quicker than making each. The period is a prime above any order, so that a
/// matrix of them is as likely to be regular as a random one.
fn residues(modulus: Modulus, len: usize) -> Residues {
    const PERIOD: usize = 131_071;
    let period = arbitrary_residues(modulus, len.min(PERIOD), 1);
    let mut residues = Residues::scratch(modulus, len);
    let stretches = residues.bytes_mut().par_chunks_mut(PERIOD * modulus.word_bytes());
    stretches.for_each(|stretch| stretch.copy_from_slice(&period.bytes()[..stretch.len()]));
    residues
}

impl Request {
    fn items(&self) -> usize {
        match self {
            Self::Det(det) => det.count(),
            Self::Convolve(product) => product.rows(),
            Self::Shift(shift) => shift.rows(),
            Self::Solve(_) | Self::SubsetTransform(_) | Self::Grundy(_) | Self::Grid(_) => 1,
        }
    }

    fn item_work(&self) -> f64 {
        self.nanoseconds() / self.items() as f64
    }

    fn item_size(&self) -> usize {
        match self {
            Self::Det(det) => det.order,
            Self::Convolve(product) => product.product_len(),
            Self::Shift(shift) => shift.len,
            Self::Solve(solve) => solve.order,
            Self::SubsetTransform(sums) => sums.values.len(),
            Self::Grundy(game) => game.len,
            Self::Grid(grid) => grid.rows * grid.cols,
        }
    }

    /// One whose items have about this `fraction` of the work, at most 1. Only kernels with stacks can have more than
    /// one of these `items`.
    fn shrunk(&self, fraction: f64, items: usize) -> Self {
        // For work that grows with this power of the size.
        let scaled =
            |size: usize, power: f64| ((size as f64 * fraction.powf(1.0 / power)).ceil() as usize).clamp(1, size);
        match self {
            Self::Det(det) => {
                let order = scaled(det.order, 3.0);
                Det { order, entries: residues(det.ring.modulus, items * order * order), ..*det }.into()
            }
            Self::Convolve(product) => {
                let (modulus, a_len) = (product.modulus, scaled(product.a_len, 1.0));
                let b = residues(modulus, scaled(product.b.len(), 1.0));
                Convolve { modulus, a: residues(modulus, items * a_len), a_len, b }.into()
            }
            Self::Shift(shift) => {
                let len = scaled(shift.len, 1.0);
                Shift { len, values: residues(shift.modulus, items * len), ..*shift }.into()
            }
            Self::Solve(solve) => {
                let (modulus, order) = (solve.modulus, scaled(solve.order, 2.0));
                let sides = residues(modulus, order * solve.cols());
                Solve { modulus, order, lower: residues(modulus, order * order), sides }.into()
            }
            Self::SubsetTransform(sums) => {
                let len = scaled(sums.values.len(), 1.0).next_power_of_two();
                SubsetTransform { modulus: sums.modulus, values: residues(sums.modulus, len) }.into()
            }
            Self::Grundy(game) => {
                let len = game.known.len() + scaled(game.len - game.known.len(), 1.0);
                Grundy { rules: game.rules.clone(), known: game.known.clone(), len }.into()
            }
            Self::Grid(grid) => {
                let (rows, cols) = (scaled(grid.rows, 2.0), scaled(grid.cols, 2.0));
                let fits = |step: &Move| {
                    (step.down.unsigned_abs() as usize) < rows && (step.left.unsigned_abs() as usize) < cols
                };
                let [steps, rays] = [&grid.steps, &grid.rays].map(|moves| moves.iter().copied().filter(fits).collect());
                Grid { rows, cols, steps, rays, weights: grid.weights }.into()
            }
        }
    }
}
