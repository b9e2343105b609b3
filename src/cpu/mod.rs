//! The CPU backend: SIMD kernels on the current rayon pool.

mod det;
mod grid;
mod grundy;
mod narrow;
mod ntt;
mod simd;
mod subsets;

pub use simd::Level;

use crate::arith::Buffer;
use crate::error::Result;
use crate::kernel::{
    Completed, Grid, Grundy, Kernel, Output, Processor, Request, Response, SharedProcessor, with_kernel,
};
use rayon::prelude::*;
use simd::{Simd, with_simd};
use std::sync::Arc;
use std::time::Instant;

/// A group is cut into at least this many tasks, since its requests may differ widely in their work.
const LEAST_TASKS: usize = 256;

/// Its clones share their tables of roots.
#[derive(Clone)]
pub struct Cpu {
    level: Level,
    twiddles: Arc<ntt::TwiddleCache>,
}

/// A kernel on the CPU.
trait CpuKernel: Kernel {
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Result<Self::Output>;
}

/// What a kernel is given beside its request.
#[derive(Clone, Copy)]
struct Resources<'a> {
    /// The output must carry what the certificate needs.
    evidence: bool,
    /// The threads of the pool that its group may use. A kernel must not ask rayon, which a light request never touches.
    pool_threads: usize,
    /// This request's share of them.
    own_threads: usize,
    twiddles: &'a ntt::TwiddleCache,
}

impl Cpu {
    pub fn new(level: Level) -> Self {
        Self { level, twiddles: Arc::default() }
    }

    fn respond(&self, request: &Request, resources: Resources) -> Result<Response> {
        with_simd!(self.level, simd => {
            with_kernel!(request, request => request.compute(simd, resources).map(Output::into_response))
        })
    }
}

impl Processor for Cpu {
    fn run(&mut self, group: &[&Request], evidence: bool) -> Result<Completed> {
        let is_light = matches!(group, [request] if request.is_light());
        self.run_shared(group, evidence, if is_light { 1 } else { rayon::current_num_threads() })
    }
}

impl SharedProcessor for Cpu {
    fn run_shared(&self, group: &[&Request], evidence: bool, pool_threads: usize) -> Result<Completed> {
        let started = Instant::now();
        let own_threads = pool_threads.div_ceil(group.len());
        let resources = Resources { evidence, pool_threads, own_threads, twiddles: &self.twiddles };
        let responses = if let [request] = group {
            vec![self.respond(request, resources)?]
        } else {
            let requests = group.par_iter().with_max_len(group.len().div_ceil(LEAST_TASKS));
            let outcomes: Vec<Result<Response>> = requests.map(|request| self.respond(request, resources)).collect();
            outcomes.into_iter().collect::<Result<_>>()?
        };
        Ok(Completed { responses, elapsed: started.elapsed(), gpu: None })
    }
}

impl CpuKernel for Grundy {
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Result<Buffer<u32>> {
        Ok(grundy::extend(simd, self, resources.own_threads).into())
    }
}

impl CpuKernel for Grid {
    fn compute<S: Simd>(&self, simd: S, _: Resources) -> Result<Buffer<u32>> {
        Ok(grid::values(simd, self))
    }
}
