//! The requests of one call, and the groups and parts into which they are divided.

use super::curve::Point;
use super::{Side, Verify, WorkerId};
use crate::kernel::{Family, Request, Shape};
use rayon::ThreadPool;
use std::collections::HashMap;

/// The requests of one call. Groups and parts name their *members* by indices into these.
pub struct Round<'a> {
    pub pool: &'a ThreadPool,
    pub requests: &'a [Request],
    /// Of each request, in nanoseconds of one core by the model.
    pub works: Vec<f64>,
}

/// Requests of one shape, as the curves see them.
pub struct Group {
    pub members: Vec<usize>,
    pub work: f64,
    pub family: Family,
}

/// Requests of one shape that one worker runs together.
pub struct Part {
    pub members: Vec<usize>,
    pub work: f64,
    pub worker: WorkerId,
    pub check: Verify,
    /// Of a GPU's part, the positions among `members` that the CPU computes too. For a cross-check: all, in order.
    pub repeated: Vec<usize>,
    /// Whose responses are the answers. Only a cross-check has a choice.
    pub kept_side: Side,
    /// Present if a curve placed it.
    pub timing: Option<Timing>,
    pub is_retry: bool,
}

/// What the worker's curve expected of a part, so that the real time can correct the curve.
pub struct Timing {
    pub family: Family,
    pub expected_seconds: f64,
    /// The point of the curve from which the expectation came. It moves by as much as that proves wrong.
    pub basis: Point,
    /// The worker got the part only so that it is timed again.
    pub is_trial: bool,
}

impl<'a> Round<'a> {
    pub fn new(pool: &'a ThreadPool, requests: &'a [Request]) -> Self {
        Self { pool, requests, works: requests.iter().map(Request::nanoseconds).collect() }
    }

    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    pub fn select(&self, members: &[usize]) -> Vec<&'a Request> {
        select(self.requests, members)
    }

    pub fn work(&self, members: &[usize]) -> f64 {
        members.iter().map(|&index| self.works[index]).sum()
    }

    /// The CPU's time for so much work, if the model is right and all threads share it.
    pub fn model_seconds(&self, work: f64) -> f64 {
        work * 1e-9 / self.threads() as f64
    }
}

impl Part {
    pub fn needs_evidence(&self) -> bool {
        self.check == Verify::Certify
    }

    pub fn repeated_members(&self) -> Vec<usize> {
        self.repeated.iter().map(|&position| self.members[position]).collect()
    }

    /// See [`Reply::recomputed_share`](super::Reply::recomputed_share).
    pub fn recomputed_share(&self) -> Option<f64> {
        let is_sampled = self.check != Verify::Cross && !self.repeated.is_empty();
        is_sampled.then(|| self.repeated.len() as f64 / self.members.len() as f64)
    }
}

pub fn select<'a>(requests: &'a [Request], members: &[usize]) -> Vec<&'a Request> {
    members.iter().map(|&index| &requests[index]).collect()
}

/// The members of each group, in the order in which the shapes first appear.
pub fn group_by_shape(requests: &[Request]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut group_of_shape: HashMap<Shape, usize> = HashMap::new();
    // Neighbours mostly have one shape, which saves hashing it.
    let mut last_shape = None;
    let mut group = 0;
    for (index, request) in requests.iter().enumerate() {
        let shape = request.shape();
        if last_shape != Some(shape) {
            last_shape = Some(shape);
            group = *group_of_shape.entry(shape).or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
        }
        groups[group].push(index);
    }
    groups
}
