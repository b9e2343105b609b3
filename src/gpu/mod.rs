//! The GPU backend: WGSL kernels through wgpu.
//!
//! Each kernel's host (`det`, `ntt`, `grundy`, `grid`, `linear`) writes uploads, dispatches and downloads into a
//! `Recording`. That cuts them into submissions by the device's `pace`, and a `driver` carries those out.

mod adapter;
mod det;
mod device;
pub mod driver;
mod grid;
mod grundy;
mod linear;
mod measure;
mod memory;
mod native;
mod ntt;
mod pace;
mod program;
mod recording;
mod ring;

pub use adapter::Adapter;
pub use device::{Gpu, Host};
#[cfg(test)]
pub use device::{SUBMISSION_TIME, Tuning};
pub use measure::Products;
pub use memory::Capacity;
pub use program::Shader;
#[cfg(test)]
pub use program::{Arithmetic, Program};

use crate::error::Result;
use crate::kernel::{Completed, Processor, Request, Response};
use pace::Load;
use recording::Recording;

/// Invocations per workgroup, as in `entry.wgsl`.
const LANES: usize = 256;
/// Loop passes to plan for each invocation of a dispatch. Some drivers stop at 65535, so this leaves a wide margin.
const PASS_BUDGET: usize = 16_384;
/// Independent items go in batches of about this size. The chunks hold two, so while the device computes one batch the
/// host can stage the next and empty the last.
const OVERLAPPED_BYTES: usize = driver::CHUNKS * driver::CHUNK_BYTES / 2;

impl Capacity {
    pub fn accepts(self, request: &Request) -> bool {
        match request {
            Request::Det(request) => det::fits(request, self),
            Request::Convolve(request) => ntt::Product::from(request).fits(self.binding_bytes),
            Request::Shift(request) => ntt::Product::from(request).fits(self.binding_bytes),
            Request::Grundy(request) => grundy::fits(request, self.binding_bytes),
            Request::Solve(solve) => solve.lower.bytes().len().max(solve.sides.bytes().len()) <= self.binding_bytes,
            Request::SubsetTransform(sums) => sums.values.bytes().len() <= self.binding_bytes,
            Request::Grid(request) => grid::fits(request, self.binding_bytes),
        }
    }
}

impl Processor for Gpu {
    fn run(&mut self, group: &[&Request], evidence: bool) -> Result<Completed> {
        let mut responses: Vec<Response> = group.iter().map(|request| request.unfilled_response(evidence)).collect();
        let unfilled = responses.as_mut_slice();
        let (elapsed, counters) = self.guarded(move |recording| match group[0] {
            Request::Det(_) => det::run(recording, &of_kernel(group), unfilled),
            Request::Convolve(_) => ntt::convolve(recording, &of_kernel(group), arrays(unfilled)),
            Request::Shift(_) => ntt::shift(recording, &of_kernel(group), arrays(unfilled)),
            Request::Grundy(_) => grundy::run(recording, &of_kernel(group), arrays(unfilled)),
            Request::Solve(_) => linear::solve(recording, &of_kernel(group), arrays(unfilled)),
            Request::SubsetTransform(_) => linear::subset_sums(recording, &of_kernel(group), arrays(unfilled)),
            Request::Grid(_) => grid::run(recording, &of_kernel(group), arrays(unfilled)),
        })?;
        Ok(Completed { responses, elapsed, gpu: Some(counters) })
    }
}

fn of_kernel<'a, K: TryFrom<&'a Request, Error = ()>>(group: &[&'a Request]) -> Vec<K> {
    group.iter().map(|&request| K::try_from(request).expect("a group has one shape")).collect()
}

/// The bytes of responses that are each one array.
fn arrays(responses: &mut [Response]) -> Vec<&mut [u8]> {
    fn bytes(response: &mut Response) -> &mut [u8] {
        match response {
            Response::Rows(rows) => rows.bytes_mut(),
            Response::Table(values) => bytemuck::cast_slice_mut(values),
            Response::Determinants(_) => unreachable!("a response to another kernel"),
        }
    }
    responses.iter_mut().map(bytes).collect()
}

/// Consecutive items (matrices, rows) of one request.
struct Span {
    request: usize,
    items: std::ops::Range<usize>,
}

impl Span {
    /// Where the items lie in an array with `size` elements for each.
    fn scaled(&self, size: usize) -> std::ops::Range<usize> {
        self.items.start * size..self.items.end * size
    }
}

/// Deals the items of several requests into batches that share dispatches.
///
/// A batch has room for `capacity` items, of which each span uses up `overhead`; and always for one.
fn batches(counts: impl IntoIterator<Item = usize>, capacity: usize, overhead: usize) -> Vec<Vec<Span>> {
    let mut batches: Vec<Vec<Span>> = Vec::new();
    let mut room = 0;
    for (request, count) in counts.into_iter().enumerate() {
        let mut first = 0;
        while first < count {
            if room <= overhead {
                batches.push(Vec::new());
                room = capacity.max(overhead + 1);
            }
            let taken = (room - overhead).min(count - first);
            batches.last_mut().expect("one was just pushed").push(Span { request, items: first..first + taken });
            (first, room) = (first + taken, room - overhead - taken);
        }
    }
    batches
}
