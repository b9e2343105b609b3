//! Runs tasks in waves that fit in memory together.
//!
//! Each task of a wave gets a share of the memory. One that needs more runs again among fewer, and last alone, so an
//! estimate that was too low costs time, and never the bound or the answer.

use super::Engine;
use super::need::add_up_needs;
use super::tasks::{Outcome, Tasks};
use super::turns::Turns;
use crate::error::Result;
use crate::memory::MemoryLimit;
use rayon::prelude::*;

/// Tasks run together until their estimated memory reaches this.
const WAVE_BYTES: f64 = (128 << 20) as f64;
/// Small tasks stay together even when a table has nearly filled the memory.
const LEAST_WAVE_BYTES: f64 = (256 << 10) as f64;
/// What a task takes whatever its input: its future, its mailbox, a request and an outcome.
const TASK_BYTES: f64 = 2048.0;
/// Answers that are let out before their turn take at most one of so many parts of the memory.
const EARLY_PARTS: u64 = 64;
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
        let weigh = |&index: &usize| Weighed { index, bytes: TASK_BYTES + tasks.weight(index) };
        let weighed: Vec<Weighed> = match indices {
            [lone] => vec![weigh(lone)],
            _ => self.pool.install(|| indices.par_iter().with_min_len(WEIGHED_TOGETHER).map(weigh).collect()),
        };
        let threads = self.pool.current_num_threads();
        let mut rest = weighed.as_slice();
        while !rest.is_empty() {
            let left = memory.beside(tasks.kept_bytes().unwrap_or(0));
            let wave;
            (wave, rest) = rest.split_at(wave_len(rest, left));
            let repeated = self.run_wave(tasks, wave, left, finish)?;
            for fewer in repeated.chunks(if wave.len() > threads { threads } else { 1 }) {
                self.run_tasks(tasks, fewer, memory, finish)?;
            }
        }
        Ok(())
    }

    /// Returns the indices of the tasks that must run again, among fewer.
    fn run_wave<T: Tasks, E>(
        &mut self,
        tasks: &T,
        wave: &[Weighed],
        memory: MemoryLimit,
        finish: &mut Finish<T::Output, E>,
    ) -> Result<Vec<usize>, E> {
        if let [lone] = wave {
            self.run_rounds(tasks, [(lone.index, memory)].into_iter(), finish)?;
            return Ok(Vec::new());
        }
        let total: f64 = wave.iter().map(|task| task.bytes).sum();
        let own_bytes = (TASK_BYTES * wave.len() as f64).min(memory.free_bytes() as f64 / 4.0);
        // Half of the memory is dealt out evenly, and half by weight.
        let share_of = |task: &Weighed| {
            let share = (1.0 / wave.len() as f64 + task.bytes / total) / 2.0;
            MemoryLimit::new(((memory.free_bytes() as f64 - own_bytes) * share) as u64)
        };
        let limits = wave.iter().map(|task| (task.index, share_of(task)));
        let indices: Vec<usize> = wave.iter().map(|task| task.index).collect();
        // Answers that are kept anyway count against the later waves.
        let room = if tasks.kept_bytes().is_some() { u64::MAX } else { memory.free_bytes() / EARLY_PARTS };
        let mut turns = Turns::new(&indices, room, T::bytes);
        let mut planned_peak = self.setup.is_dry_run.then_some(memory.held_bytes() as f64 + own_bytes);
        self.run_rounds(tasks, limits, &mut |outcomes| {
            let mut outcomes = turns.let_out(outcomes);
            if let Some(peak) = &mut planned_peak {
                add_up_needs(peak, &mut outcomes);
            }
            finish(outcomes)
        })?;
        Ok(turns.into_repeated())
    }
}

/// How many of the first tasks make a wave: at least one.
fn wave_len(tasks: &[Weighed], memory: MemoryLimit) -> usize {
    let mut room = (memory.free_bytes() as f64 / 4.0).clamp(LEAST_WAVE_BYTES, WAVE_BYTES);
    let fits = |task: &&Weighed| {
        room -= task.bytes;
        room >= 0.0
    };
    tasks.iter().take_while(fits).count().max(1)
}
