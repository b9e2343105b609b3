//! What requests cost: a model of their work, against which each machine's speed is measured.

use super::{Det, Request, TransformPrimes};

/// What [`Request::amount`] counts.
pub const UNITS: [&str; 3] = ["multiply-adds", "coefficients", "values"];

impl Det {
    /// [`Request::nanoseconds`] for one matrix.
    pub fn nanoseconds(order: usize, narrow: bool) -> f64 {
        (order as f64).powi(2) * (2.0 + order as f64 / 3.0 * if narrow { 0.05 } else { 0.3 })
    }
}

impl Request {
    /// So many requests like this must come together to be enough parallel work for a GPU. A game's heaps come one
    /// after another.
    pub fn fewest_for_gpu(&self) -> usize {
        if matches!(self, Self::Grundy(_)) { 64 } else { 1 }
    }

    pub fn suits_gpu(&self, count: usize) -> bool {
        count >= self.fewest_for_gpu() && !matches!(self, Self::Grid(grid) if grid.rows.min(grid.cols) < 1024)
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

    /// The size of its input, or of the table that it fills.
    pub fn array_bytes(&self) -> usize {
        match self {
            Self::Det(det) => det.entries.bytes().len(),
            Self::Convolve(product) => product.a.bytes().len() + product.b.bytes().len(),
            Self::Shift(shift) => shift.values.bytes().len(),
            Self::Solve(solve) => solve.lower.bytes().len() + solve.sides.bytes().len(),
            Self::SubsetTransform(sums) => sums.values.bytes().len(),
            Self::Grundy(game) => size_of::<u32>() * game.len,
            Self::Grid(grid) => size_of::<u32>() * grid.rows * grid.cols,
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
