//! The CPU backend: SIMD kernels on the current rayon pool.

mod det;
mod grid;
mod grundy;
mod narrow;
mod ntt;
mod simd;
mod subsets;

pub use simd::Level;

use crate::error::Result;
use crate::kernel::{Completed, Processor, Request, Response};
use rayon::prelude::*;
use simd::{Simd, with_simd};
use std::time::Instant;

pub struct Cpu {
    level: Level,
    twiddles: ntt::TwiddleCache,
}

impl Cpu {
    pub fn new(level: Level) -> Self {
        Self { level, twiddles: ntt::TwiddleCache::default() }
    }

    fn respond<S: Simd>(&self, simd: S, request: &Request, evidence: bool, threads: usize) -> Response {
        match request {
            Request::Det(request) => Response::Determinants(det::determinants(simd, request, evidence)),
            Request::Convolve(request) => Response::Rows(ntt::convolve(simd, &self.twiddles, request)),
            Request::Shift(request) => Response::Rows(ntt::shift(simd, &self.twiddles, request)),
            Request::Grundy(request) => Response::Table(grundy::extend(simd, request, threads).into()),
            Request::Solve(request) => Response::Rows(det::solve(simd, request, threads)),
            Request::SubsetTransform(request) => Response::Rows(subsets::sums(simd, request)),
            Request::Grid(request) => Response::Table(grid::values(simd, request)),
        }
    }
}

impl Processor for Cpu {
    fn run(&mut self, group: &[&Request], evidence: bool) -> Result<Completed> {
        let started = Instant::now();
        let threads = rayon::current_num_threads().div_ceil(group.len());
        let respond =
            |request: &&Request| with_simd!(self.level, simd => self.respond(simd, request, evidence, threads));
        let responses = group.par_iter().with_max_len(group.len().div_ceil(256)).map(respond).collect();
        Ok(Completed { responses, elapsed: started.elapsed(), gpu: None })
    }
}
