//! Runs light tasks from start to end on one thread.
//!
//! A wave hands each task from thread to thread in every round. For a task of a microsecond or two, the cache misses of
//! that cost more than all its work.

use super::Engine;
use super::active::ActiveTask;
use super::tasks::{Outcome, Tasks};
use crate::memory::MemoryLimit;
use crate::schedule::LocalCpu;
use std::time::{Duration, Instant};

pub struct LightRunner<'a> {
    cpu: LocalCpu<'a>,
    memory: MemoryLimit,
}

impl Engine {
    /// Does `work` on the pool. It gets no runner in a dry run, or if all kernels must go to a GPU.
    pub(crate) fn with_light_runner<T: Send>(&mut self, work: impl FnOnce(Option<&LightRunner>) -> T + Send) -> T {
        let cpu = if self.setup.is_dry_run { None } else { self.scheduler.local_cpu() };
        let runner = cpu.map(|cpu| LightRunner { cpu, memory: self.memory });
        let output = self.pool.install(|| work(runner.as_ref()));
        let retries = runner.map_or_else(Vec::new, |runner| runner.cpu.into_retries());
        self.scheduler.note_local_retries(retries);
        output
    }
}

impl LightRunner<'_> {
    /// The outcomes of the first `count` tasks, in order. Their like requests are merged into stacks.
    pub fn run<T: Tasks>(&self, tasks: &T, count: usize) -> impl Iterator<Item = Outcome<T::Output>> + use<T> {
        let mut active: Vec<_> = (0..count).map(|index| ActiveTask::new(index, self.memory)).collect();
        for task in &mut active {
            task.start(tasks, false);
        }
        let mut counts = Vec::with_capacity(count);
        let mut polling = Duration::ZERO;
        loop {
            let mut requests = Vec::with_capacity(count);
            counts.clear();
            let started = Instant::now();
            for task in &mut active {
                task.poll();
                counts.push(task.requests.len());
                requests.append(&mut task.requests);
            }
            polling += started.elapsed();
            if active.iter().all(ActiveTask::is_done) {
                break;
            }
            let mut replies = self.cpu.answer_all(requests).into_iter();
            for (task, &count) in active.iter_mut().zip(&counts).filter(|&(_, &count)| count > 0) {
                task.deliver(replies.by_ref().take(count));
            }
        }
        // Reading the clock for each task would take as long as polling it, so they share that time evenly.
        let share = polling / count.max(1) as u32;
        active.into_iter().map(move |mut task| {
            task.meta.computing += share;
            let (_, outcome) = task.into_outcome();
            outcome
        })
    }
}
