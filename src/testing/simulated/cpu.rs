//! A CPU with any number of cores, each about as fast as the one in `docs/performance.md`.

use super::noise;
use crate::error::Result;
use crate::kernel::{Completed, Processor, Request, SharedProcessor, TransformPrimes};
use std::sync::Mutex;
use std::time::Duration;

const MEMORY_BYTES_PER_SECOND: f64 = 80e9;

pub struct SimulatedCpu {
    threads: f64,
    random: Mutex<fastrand::Rng>,
}

/// What one request takes.
#[derive(Default)]
struct Demand {
    one_core_seconds: f64,
    /// The time that it takes however many threads it has.
    least_seconds: f64,
    /// What passes through memory.
    bytes: f64,
}

fn demand(request: &Request) -> Demand {
    match request {
        Request::Lu(det) => {
            let n = det.rows as f64;
            let count = det.count() as f64;
            let per_product = if det.ring.modulus.is_narrow() { 0.06e-9 } else { 0.38e-9 };
            let strassen = 0.875f64.powf((n / 1024.0).log2().max(0.0));
            let each = n.powi(3) / 3.0 * per_product * strassen + 2.5e-9 * n * n;
            // The panels are serial, and a small matrix has few tiles to share.
            let least_seconds = each / (1.0 + (n / 256.0).powi(2)) + 1e-9 * n * n;
            Demand { one_core_seconds: count * each, least_seconds, bytes: 2.0 * det.entries.bytes().len() as f64 }
        }
        Request::Shift(shift) => transforms(shift.rows(), shift.len, shift.primes()),
        Request::Convolve(product) => transforms(product.rows(), product.product_len().div_ceil(2), product.primes()),
        Request::Grundy(game) => {
            let known = game.known.len() as f64;
            let len = game.len as f64;
            let marks = game.rules.leave_two.len() as f64 * (len * len - known * known) / 4.0;
            let seconds = 0.25e-9 * marks + 30e-9 * (len - known) + 3e-9 * known;
            Demand { one_core_seconds: seconds, least_seconds: seconds, bytes: 0.0 }
        }
        _ => Demand::default(),
    }
}

fn transforms(rows: usize, len: usize, primes: TransformPrimes) -> Demand {
    let rows = rows as f64;
    let len = len as f64;
    let primes = primes.as_slice().len() as f64;
    let each = 0.8e-9 * primes * len * len.log2().max(4.0);
    let least_seconds = each / (1.0 + len / 65536.0);
    Demand { one_core_seconds: rows * each, least_seconds, bytes: 100.0 * primes * rows * len }
}

impl SimulatedCpu {
    pub fn new(threads: usize) -> Self {
        Self { threads: threads as f64, random: Mutex::new(fastrand::Rng::with_seed(threads as u64)) }
    }
}

impl Processor for SimulatedCpu {
    fn run(&mut self, group: &[&Request], evidence: bool) -> Result<Completed> {
        self.run_shared(group, evidence, 1)
    }
}

impl SharedProcessor for SimulatedCpu {
    /// A group has all of the simulated cores, whatever the real pool has.
    fn run_shared(&self, group: &[&Request], evidence: bool, _: usize) -> Result<Completed> {
        let mut total = Demand::default();
        for demand in group.iter().map(|request| demand(request)) {
            total.one_core_seconds += demand.one_core_seconds;
            total.least_seconds = total.least_seconds.max(demand.least_seconds);
            total.bytes += demand.bytes;
        }
        let shared = (total.one_core_seconds / self.threads).max(total.bytes / MEMORY_BYTES_PER_SECOND);
        let seconds = 20e-6 + (shared + total.least_seconds).min(total.one_core_seconds);
        Ok(Completed {
            responses: group.iter().map(|request| request.unfilled_response(evidence)).collect(),
            elapsed: Duration::from_secs_f64(seconds * noise(&mut self.random.lock().unwrap())),
            gpu: None,
        })
    }
}
