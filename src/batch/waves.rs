//! Runs tasks in waves that fit in memory together.
//!
//! Each task of a wave gets a share of the memory. One that meets a limit runs again among fewer, and last alone,
//! so an estimate that was too low costs time, and never the bound or the answer.

use super::bulk::Checkpoints;
use super::task::Task;
use crate::engine::{Engine, Outcome};
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::ops::Context;
use rayon::prelude::*;
use std::sync::Arc;

/// Tasks run together until their estimated memory reaches this.
const WAVE_BYTES: f64 = (128 << 20) as f64;

type Prepare<'a, 'b> = dyn Fn(usize) -> Result<Task<'a>> + Sync + 'b;
type Finish<'b, E> = dyn FnMut(Vec<(usize, Outcome)>) -> Result<(), E> + 'b;

fn weight(task: &Result<Task>) -> f64 {
    task.as_ref().map_or(0.0, |task| task.weight)
}

impl Engine {
    /// Runs the task of each index, ascending. `finish` gets outcomes as they come, which is not in order.
    pub(super) fn run_tasks<E>(
        &mut self,
        indices: &[usize],
        prepare: &Prepare,
        checkpoints: Option<&Arc<Checkpoints>>,
        finish: &mut Finish<E>,
    ) -> Result<(), E> {
        let mut rest: Vec<_> =
            self.pool().install(|| indices.par_iter().map(|&index| (index, prepare(index))).collect());
        while !rest.is_empty() {
            let mut room = WAVE_BYTES.min(self.memory().bytes() as f64 / 4.0);
            let overflows = |(_, task): &(usize, Result<Task>)| {
                room -= weight(task);
                room < 0.0
            };
            let wave = match rest.iter().position(overflows) {
                Some(fitting) => rest.drain(..fitting.max(1)).collect(),
                None => std::mem::take(&mut rest),
            };
            let (len, threads) = (wave.len(), self.pool().current_num_threads());
            let refused = self.run_wave(wave, checkpoints, finish)?;
            for fewer in refused.chunks(if len > threads { threads } else { 1 }) {
                self.run_tasks(fewer, prepare, checkpoints, finish)?;
            }
        }
        Ok(())
    }

    /// Returns the indices of the tasks that may succeed with more memory.
    fn run_wave<E>(
        &mut self,
        wave: Vec<(usize, Result<Task>)>,
        checkpoints: Option<&Arc<Checkpoints>>,
        finish: &mut Finish<E>,
    ) -> Result<Vec<usize>, E> {
        let (len, total) = (wave.len() as f64, wave.iter().map(|(_, task)| weight(task) + 1.0).sum::<f64>());
        let (memory, is_dry_run) = (self.memory(), self.setup().is_dry_run);
        let start = |task: Result<Task>| {
            let task = task?;
            let share = (1.0 / len + (task.weight + 1.0) / total) / 2.0;
            let mut context = Context::new(if len == 1.0 {
                memory
            } else {
                MemoryLimit::new((memory.bytes() as f64 * share) as u64)
            });
            context.tables =
                checkpoints.zip(task.fingerprint).map(|(checkpoints, job)| (checkpoints.clone() as _, job));
            context.is_dry_run = is_dry_run;
            task.start(context)
        };
        let mut refused = Vec::new();
        self.drive(wave, start, |mut outcomes| {
            let is_refused =
                |(_, outcome): &mut (usize, Outcome)| len > 1.0 && outcome.as_ref().is_err_and(Error::lacks_memory);
            refused.extend(outcomes.extract_if(.., is_refused).map(|(index, _)| index));
            if is_dry_run {
                outcomes
                    .iter_mut()
                    .flat_map(|(_, outcome)| outcome)
                    .for_each(|(value, meta)| meta.bytes = (total + value.bytes() as f64).min(memory.bytes() as f64));
            }
            finish(outcomes)
        })?;
        refused.sort_unstable();
        Ok(refused)
    }
}
