//! Runs tasks in waves that fit in memory together.
//!
//! Each task of a wave gets a share of the memory. One that needs more runs again among fewer, and last alone, so an
//! estimate that was too low costs time, and never the bound or the answer.

use super::Engine;
use super::tasks::{Outcome, Tasks};
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use rayon::prelude::*;

/// Tasks run together until their estimated memory reaches this.
const WAVE_BYTES: f64 = (128 << 20) as f64;
/// So many weights are estimated by one thread.
const WEIGHED_TOGETHER: usize = 64;

/// Gets outcomes as they come, which is not in order, each with its task's index.
pub type Finish<'a, T, E> = dyn FnMut(Vec<(usize, Outcome<T>)>) -> Result<(), E> + 'a;

#[derive(Clone, Copy)]
struct Weighed {
    index: usize,
    bytes: f64,
}

impl Engine {
    /// Runs the tasks with these indices, which are ascending, within `memory`.
    pub(crate) fn run_tasks<T: Tasks, E>(
        &mut self,
        tasks: &T,
        indices: &[usize],
        memory: MemoryLimit,
        finish: &mut Finish<T::Output, E>,
    ) -> Result<(), E> {
        let weigh = |&index: &usize| Weighed { index, bytes: tasks.weight(index) };
        let weighed: Vec<Weighed> = match indices {
            [lone] => vec![weigh(lone)],
            _ => self.pool.install(|| indices.par_iter().with_min_len(WEIGHED_TOGETHER).map(weigh).collect()),
        };
        let threads = self.pool.current_num_threads();
        let mut rest = weighed.as_slice();
        while !rest.is_empty() {
            let wave;
            (wave, rest) = rest.split_at(wave_len(rest, memory));
            let refused = self.run_wave(tasks, wave, memory, finish)?;
            for fewer in refused.chunks(if wave.len() > threads { threads } else { 1 }) {
                self.run_tasks(tasks, fewer, memory, finish)?;
            }
        }
        Ok(())
    }

    /// Returns the indices of the tasks that may succeed with more memory.
    fn run_wave<T: Tasks, E>(
        &mut self,
        tasks: &T,
        wave: &[Weighed],
        memory: MemoryLimit,
        finish: &mut Finish<T::Output, E>,
    ) -> Result<Vec<usize>, E> {
        let is_shared = wave.len() > 1;
        let total: f64 = wave.iter().map(|task| task.bytes + 1.0).sum();
        // Half of the memory is dealt out evenly, and half by weight.
        let share_of = |task: &Weighed| {
            let share = (1.0 / wave.len() as f64 + (task.bytes + 1.0) / total) / 2.0;
            MemoryLimit::new((memory.free_bytes() as f64 * share) as u64)
        };
        let limits = wave.iter().map(|task| (task.index, if is_shared { share_of(task) } else { memory }));
        let is_dry_run = self.setup.is_dry_run;
        let mut refused = Vec::new();
        self.run_rounds(tasks, limits, &mut |mut outcomes| {
            if is_shared {
                let lacking = outcomes.extract_if(.., |(_, outcome)| outcome.as_ref().is_err_and(Error::lacks_memory));
                refused.extend(lacking.map(|(index, _)| index));
            }
            if is_dry_run {
                for (output, meta) in outcomes.iter_mut().flat_map(|(_, outcome)| outcome) {
                    meta.bytes = (total + T::bytes(output) as f64).min(memory.bytes() as f64);
                }
            }
            finish(outcomes)
        })?;
        refused.sort_unstable();
        Ok(refused)
    }
}

/// How many of the first tasks make a wave: at least one.
fn wave_len(tasks: &[Weighed], memory: MemoryLimit) -> usize {
    let mut room = WAVE_BYTES.min(memory.free_bytes() as f64 / 4.0);
    let fits = |task: &&Weighed| {
        room -= task.bytes;
        room >= 0.0
    };
    tasks.iter().take_while(fits).count().max(1)
}
