//! Extends a long table in rounds, between which its period is sought, its progress shown and a checkpoint saved.

use super::period;
use super::solution::{Solution, admit_table};
use crate::error::Result;
use crate::kernel::{Grundy, Rules};
use crate::ops::Context;
use std::sync::Arc;
use std::time::{Duration, Instant};
use xxhash_rust::xxh3::Xxh3Default;

/// What a round of a long table should take.
const ROUND_SECONDS: f64 = 4.0;
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
/// Shorter tables are quick to compute again, and a sweep has thousands of them.
const SHORTEST_SAVED: usize = 1 << 12;

/// The saved state of one table.
pub struct Checkpoint<'a> {
    context: &'a Context,
    key: u64,
    saved: Instant,
}

impl<'a> Checkpoint<'a> {
    /// Replaces `values` by those that an earlier run found from the same `rules` and the same start.
    pub fn open(context: &'a Context, rules: impl FnOnce() -> String, values: &mut Vec<u32>, len: usize) -> Self {
        let mut key = 0;
        if let Some((store, job)) = context.tables.as_ref().filter(|_| len > SHORTEST_SAVED) {
            let mut hash = Xxh3Default::new();
            hash.update(rules().as_bytes());
            values.iter().for_each(|value| hash.update(&value.to_le_bytes()));
            key = hash.digest();
            if let Some(saved) = store.load(*job, key) {
                *values = saved;
                values.truncate(len);
            }
        }
        Self { context, key, saved: Instant::now() }
    }

    pub fn update(&mut self, values: &[u32]) {
        let is_due = values.len() > SHORTEST_SAVED && self.saved.elapsed() >= SAVE_INTERVAL;
        if let Some((store, job)) = self.context.tables.as_ref().filter(|_| is_due) {
            store.save(*job, self.key, values, self.context.has_unchecked_values());
            self.saved = Instant::now();
        }
    }
}

/// Stops at `len` values, or soon after the period is proved or a value is above `largest_value`.
pub async fn grow(
    context: &Context,
    rules: Arc<Rules>,
    provable: bool,
    mut known: Vec<u32>,
    len: usize,
    largest_value: u32,
) -> Result<Solution> {
    // Where a search gives up depends on its steps, so those must depend on neither the clock nor a checkpoint.
    let is_search = largest_value < u32::MAX;
    let Rules { leave_none, leave_one, leave_two, unequal } = &*rules;
    let name = || serde_json::json!([leave_none, leave_one, leave_two, unequal]).to_string();
    let mut checkpoint = (!is_search).then(|| Checkpoint::open(context, name, &mut known, len));
    context.estimate(|| rules.nanoseconds(known.len()..len)).await;

    let (mut values, mut largest, mut paced) = (Arc::new(known), 0, usize::MAX);
    loop {
        let (done, period) = (values.len(), provable.then(|| period::prove(&rules, &values)).flatten());
        if period.is_some() || done >= len || largest > largest_value {
            return Ok(Solution::Table(Arc::unwrap_or_clone(values), period));
        }
        checkpoint.iter_mut().for_each(|checkpoint| checkpoint.update(&values));
        // Each round also makes a few passes over the whole table, so it cannot be very short.
        let step = paced.clamp(done / 32, if done < 1 << 16 { done / 2 } else { done / 4 }).max(128);
        let request = Grundy { rules: rules.clone(), known: values.clone(), len: len.min(done + step) };
        admit_table(context.memory(), request.len)?;
        let is_long = len >= 1 << 20;
        let is_linear = leave_two.is_empty() || is_long && request.sparsity().is_some();
        let cost = |heaps: usize| if is_linear { heaps } else { heaps * heaps };
        context.next_round_does(cost(done)..cost(request.len), cost(len));

        let started = Instant::now();
        let found = context.run(request).await?;
        if !is_search {
            paced = (step as f64 * ROUND_SECONDS / started.elapsed().as_secs_f64()) as usize;
        }
        largest = found.iter().copied().fold(largest, u32::max);
        let values = Arc::make_mut(&mut values);
        values.reserve_exact(found.len());
        values.extend_from_slice(&found);
    }
}
