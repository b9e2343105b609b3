//! What requests cost: a model of their work, and samples by which a machine's speed on that model is measured.

use super::{Convolve, Det, Grid, Grundy, Move, Request, Rules, Solve, SubsetTransform, TransformPrimes};
use crate::arith::{PrimePower, Residues, SplitMix64};
use serde::{Deserialize, Serialize};

/// What [`Request::amount`] counts.
pub const UNITS: [&str; 3] = ["multiply-adds", "coefficients", "values"];

/// Requests whose time follows the model at about the same rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Family {
    SmallDets,
    Det,
    WideDet,
    Product,
    Games,
    Grid,
    Solve,
    Subsets,
}

impl Det {
    /// [`Request::nanoseconds`] for one matrix.
    pub fn nanoseconds(order: usize, narrow: bool) -> f64 {
        (order as f64).powi(2) * (2.0 + order as f64 / 3.0 * if narrow { 0.05 } else { 0.3 })
    }
}

impl Request {
    pub fn family(&self) -> Family {
        match self {
            Self::Det(det) if !det.ring.modulus.is_narrow() => Family::WideDet,
            Self::Det(det) if det.order <= 64 => Family::SmallDets,
            Self::Det(_) => Family::Det,
            Self::Convolve(_) | Self::Shift(_) => Family::Product,
            Self::Grundy(_) => Family::Games,
            Self::Grid(_) => Family::Grid,
            Self::Solve(_) => Family::Solve,
            Self::SubsetTransform(_) => Family::Subsets,
        }
    }

    /// Whether so many requests like this have enough parallel work for a GPU. A game's heaps come one after another.
    pub fn suits_gpu(&self, count: usize) -> bool {
        match self {
            Self::Grundy(_) => count >= 64,
            Self::Grid(grid) => grid.rows.min(grid.cols) >= 1024,
            _ => true,
        }
    }

    /// The model: roughly its time on one CPU core.
    pub fn nanoseconds(&self) -> f64 {
        let transforms = |rows: usize, len: usize, primes: TransformPrimes| {
            (rows * len * primes.as_slice().len()) as f64 * f64::from(len.ilog2() + 1) / 4.0
        };
        100.0
            + match self {
                Self::Det(det) => det.count() as f64 * Det::nanoseconds(det.order, det.ring.modulus.is_narrow()),
                Self::Convolve(product) => transforms(product.rows(), product.product_len(), product.primes()),
                Self::Shift(shift) => transforms(shift.rows(), 2 * shift.len, shift.primes()),
                Self::Grundy(game) => game.rules.nanoseconds(game.known.len()..game.len),
                Self::Solve(solve) => solve.lower.len() as f64 * (solve.cols() + 16) as f64 * 0.03,
                Self::SubsetTransform(sums) => sums.values.len() as f64 * 4.0,
                Self::Grid(grid) => (grid.rows * grid.cols * (2 + grid.steps.len() + 8 * grid.rays.len())) as f64,
            }
    }

    /// What it gets done, for stating a throughput: an index into [`UNITS`], and how many.
    pub fn amount(&self) -> (usize, f64) {
        match self {
            Self::Det(det) => (0, det.entries.len() as f64 * det.order as f64 / 3.0),
            Self::Solve(solve) => (0, solve.lower.len() as f64 * solve.cols() as f64 / 2.0),
            Self::Convolve(product) => (1, (product.rows() * product.product_len()) as f64),
            Self::Shift(shift) => (1, shift.values.len() as f64),
            Self::Grundy(game) => (2, (game.len - game.known.len()) as f64),
            Self::Grid(grid) => (2, (grid.rows * grid.cols) as f64),
            Self::SubsetTransform(sums) => (2, sums.values.len() as f64),
        }
    }
}

impl Family {
    pub const SAMPLE_SIZES: usize = 4;

    /// A typical group. Each `size` is about eight times the work of the one before.
    pub fn sample(self, size: usize) -> Vec<Request> {
        let ring = PrimePower::of_prime(if self == Self::WideDet { (1 << 61) - 1 } else { 998_244_353 });
        let modulus = ring.modulus;
        let random = |len| Residues::from_fn(modulus, len, |index| modulus.reduce(SplitMix64(1).at(index)));
        let (order, len) = (128 << size, 1 << (12 + 3 * size));
        let dets = |order, len| Det { ring, order, entries: random(len), keep_factors: false }.into();
        let game = |take| {
            let rules = Rules { leave_one: vec![1], leave_two: vec![take], ..Rules::default() }.into();
            Grundy { rules, known: Vec::new().into(), len: 128 * 3usize.pow(size as u32) }.into()
        };
        let rays = [(1, 0), (0, 1), (1, 1)].map(|(down, left)| Move { down, left }).into();
        vec![match self {
            Self::SmallDets => dets(16, 2 * len),
            Self::Det | Self::WideDet => dets(order, order * order),
            Self::Product => Convolve { modulus, a: random(len), a_len: len, b: random(len) }.into(),
            Self::Games => return (2..66).map(game).collect(),
            Self::Grid => Grid { rows: order, cols: order, steps: Vec::new(), rays, weights: [1, 1] }.into(),
            Self::Solve => Solve { modulus, order, lower: random(order * order), sides: random(order * order) }.into(),
            Self::Subsets => SubsetTransform { modulus, values: random(2 * len) }.into(),
        }]
    }
}
