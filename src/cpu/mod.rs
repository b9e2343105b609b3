//! The CPU backend: SIMD kernels on the current rayon pool.

mod cutoffs;
mod grid;
mod grundy;
mod matrix;
#[cfg(feature = "internals")]
pub mod methods;
mod narrow;
mod ntt;
mod sparse_stack;
mod stop;
mod subsets;
#[cfg(test)]
mod tests;

pub use crate::arith::Level;
pub use cutoffs::Cutoffs;

use crate::arith::Buffer;
use crate::arith::simd::{Simd, with_simd};
use crate::cancel::Cancellation;
use crate::error::Result;
use crate::kernel::{
    Completed, Grid, Grundy, Kernel, Output, Processor, Request, Response, SharedProcessor, with_kernel,
};
use rayon::prelude::*;
use std::sync::Arc;
use std::time::Instant;
use stop::Stop;

/// A group is cut into at least this many tasks, since its requests may differ widely in their work.
const LEAST_TASKS: usize = 256;

/// Its clones share their tables of roots.
#[derive(Clone)]
pub struct Cpu {
    level: Level,
    cutoffs: Cutoffs,
    cancellation: Option<Cancellation>,
    twiddles: Arc<ntt::TwiddleCache>,
}

/// A kernel on the CPU.
trait CpuKernel: Kernel {
    /// Long work asks `resources.stop` now and then, and may return any output once that is due.
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Self::Output;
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
    cutoffs: &'a Cutoffs,
    stop: &'a Stop<'a>,
    twiddles: &'a ntt::TwiddleCache,
}

impl Cpu {
    pub fn new(level: Level) -> Self {
        Self { level, cutoffs: Cutoffs::default(), cancellation: None, twiddles: Arc::default() }
    }

    /// Makes [`Processor::run`] fail with the cancellation's error: between requests, and soon within a matrix kernel.
    pub fn with_cancellation(self, cancellation: Cancellation) -> Self {
        Self { cancellation: Some(cancellation), ..self }
    }

    #[cfg(any(test, feature = "internals"))]
    pub fn with_cutoffs(self, cutoffs: Cutoffs) -> Self {
        Self { cutoffs, ..self }
    }

    fn respond(&self, request: &Request, resources: Resources) -> Response {
        if resources.stop.is_due() {
            // It stands in for the response until the whole group fails.
            return Response::Table(Vec::new().into());
        }
        with_simd!(self.level, simd => with_kernel!(request, request => request.compute(simd, resources).into_response()))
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
        let stop = Stop::new(self.cancellation.as_ref());
        let resources = Resources {
            evidence,
            pool_threads,
            own_threads: pool_threads.div_ceil(group.len()),
            cutoffs: &self.cutoffs,
            stop: &stop,
            twiddles: &self.twiddles,
        };
        let responses = if let [request] = group {
            vec![self.respond(request, resources)]
        } else {
            let requests = group.par_iter().with_max_len(group.len().div_ceil(LEAST_TASKS));
            requests.map(|request| self.respond(request, resources)).collect()
        };
        stop.outcome()?;
        Ok(Completed { responses, elapsed: started.elapsed(), gpu: None })
    }
}

impl CpuKernel for Grundy {
    fn compute<S: Simd>(&self, simd: S, resources: Resources) -> Buffer<u32> {
        grundy::extend(simd, self, resources.own_threads).into()
    }
}

impl CpuKernel for Grid {
    fn compute<S: Simd>(&self, simd: S, _: Resources) -> Buffer<u32> {
        grid::values(simd, self)
    }
}
