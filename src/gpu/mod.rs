//! The GPU backend: WGSL kernels through wgpu.

mod adapter;
mod det;
mod device;
mod grid;
mod grundy;
mod linear;
mod ntt;
mod profile;
mod program;
mod recording;
mod ring;

pub use adapter::{Adapter, Choice};
pub use device::Gpu;

use crate::error::Result;
use crate::kernel::{Backend, Completed, Request, Response};
use recording::Recording;

/// What a device can hold.
#[derive(Clone, Copy)]
pub struct Capacity {
    binding_bytes: usize,
}

impl Capacity {
    pub fn accepts(self, request: &Request) -> bool {
        match request {
            Request::Det(request) => det::fits(request, self.binding_bytes),
            Request::Convolve(request) => ntt::Product::from(request).fits(self.binding_bytes),
            Request::Shift(request) => ntt::Product::from(request).fits(self.binding_bytes),
            Request::Grundy(request) => grundy::fits(request, self.binding_bytes),
            Request::Solve(solve) => solve.lower.bytes().len().max(solve.sides.bytes().len()) <= self.binding_bytes,
            Request::SubsetTransform(sums) => sums.values.bytes().len() <= self.binding_bytes,
            Request::Grid(request) => grid::fits(request, self.binding_bytes),
        }
    }
}

impl Gpu {
    pub fn capacity(&self) -> Capacity {
        Capacity { binding_bytes: self.binding_bytes }
    }
}

impl Backend for Gpu {
    fn run(&mut self, group: &[&Request], evidence: bool) -> Result<Completed> {
        self.guarded(|recording| {
            Ok(match group[0] {
                Request::Det(_) => wrap(det::run(recording, &of_kernel(group), evidence)?, Response::Determinants),
                Request::Convolve(_) => wrap(ntt::convolve(recording, &of_kernel(group))?, Response::Rows),
                Request::Shift(_) => wrap(ntt::shift(recording, &of_kernel(group))?, Response::Rows),
                Request::Grundy(_) => wrap(grundy::run(recording, &of_kernel(group))?, Response::Table),
                Request::Solve(_) => wrap(linear::solve(recording, &of_kernel(group))?, Response::Rows),
                Request::SubsetTransform(_) => wrap(linear::subset_sums(recording, &of_kernel(group))?, Response::Rows),
                Request::Grid(_) => {
                    let tables =
                        of_kernel(group).into_iter().map(|grid| grid::run(recording, grid).map(Response::Table));
                    tables.collect::<Result<_>>()?
                }
            })
        })
    }
}

fn of_kernel<'a, K: TryFrom<&'a Request, Error = ()>>(group: &[&'a Request]) -> Vec<K> {
    group.iter().map(|&request| K::try_from(request).expect("a group has one shape")).collect()
}

fn wrap<T>(outputs: Vec<T>, response: fn(T) -> Response) -> Vec<Response> {
    outputs.into_iter().map(response).collect()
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
