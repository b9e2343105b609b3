//! Drives operations through the scheduler, many at a time.

mod meta;
mod options;

pub use meta::Meta;
pub use options::Options;

use crate::cpu::{Cpu, Level};
use crate::error::{Error, Result, contained};
use crate::gpu::{Adapter, Choice, Gpu};
use crate::ops::{Context, MemoryLimit, Running, Value};
use crate::schedule::{Backend, LazyDevice, Opener, Scheduler, Verify, Warn};
use rayon::prelude::*;
use std::task::{Poll, Waker};
use std::time::Instant;

/// A job's value, and how it was computed.
pub type Outcome = Result<(Value, Meta)>;

/// Runs jobs, and keeps its threads, its GPU and its tables between them.
pub struct Engine {
    pool: rayon::ThreadPool,
    scheduler: Scheduler,
    memory: MemoryLimit,
}

impl Engine {
    /// Starts the threads. The GPU is opened when a job first needs it; warnings about it go to stderr.
    pub fn new(options: Options) -> Result<Self> {
        Self::with_warnings(options, Box::new(|warning| eprintln!("warning: {warning}")))
    }

    pub(crate) fn with_warnings(options: Options, warn: Warn) -> Result<Self> {
        let allow_software = options.backend == Backend::Gpu || options.verify == Verify::Cross;
        let choice = Choice { selector: options.adapter.clone(), allow_software };
        let opener: Opener = Box::new(move || {
            let adapter = Adapter::choose(&choice)?;
            Ok((Box::new(Gpu::open(&adapter)?), !adapter.is_software()))
        });
        let cpu = Box::new(Cpu::new(Level::best()));
        let scheduler = Scheduler::new(options.backend, options.verify, cpu, LazyDevice::new(opener, warn));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, usize::from)).build();
        let pool = pool.map_err(|cause| Error::limit(format!("cannot start the threads: {cause}")))?;
        Ok(Self { pool, scheduler, memory: options.memory_limit() })
    }

    pub(crate) fn pool(&self) -> &rayon::ThreadPool {
        &self.pool
    }

    pub(crate) fn memory(&self) -> MemoryLimit {
        self.memory
    }

    /// Starts all the tasks and runs them in rounds. Outcomes go to `finish` in order, each as soon as it can.
    pub(crate) fn drive<T: Send, E>(
        &mut self,
        tasks: Vec<T>,
        start: impl Fn(T, Context) -> Result<Running> + Sync,
        mut finish: impl FnMut(Vec<Outcome>) -> Result<(), E>,
    ) -> Result<(), E> {
        let memory = self.memory;
        let start = |task| {
            let context = Context::new(memory);
            let state =
                contained(|| start(task, context.clone())).map_or_else(|error| State::Done(Err(error)), State::Running);
            Job { context, state, meta: Meta::default() }
        };
        let mut jobs: Vec<Job> = self.pool.install(|| tasks.into_par_iter().map(start).collect());
        while !jobs.is_empty() {
            self.pool.install(|| jobs.par_iter_mut().for_each(Job::advance));
            let finished = jobs.iter().take_while(|job| matches!(job.state, State::Done(_))).count();
            finish(jobs.drain(..finished).filter_map(Job::into_outcome).collect())?;

            let mut requests = Vec::new();
            let post = |job: &Job| {
                let before = requests.len();
                requests.extend(job.context.take_requests());
                requests.len() - before
            };
            let counts: Vec<usize> = jobs.iter().map(post).collect();
            let mut answers = self.scheduler.run(&self.pool, &requests).into_iter();
            for (job, count) in jobs.iter_mut().zip(counts) {
                job.context.deliver(answers.by_ref().take(count).map(|answer| Ok(job.meta.record(answer?))));
            }
        }
        Ok(())
    }
}

struct Job {
    context: Context,
    state: State,
    meta: Meta,
}

enum State {
    Running(Running),
    Done(Result<Value>),
}

impl Job {
    fn advance(&mut self) {
        let State::Running(running) = &mut self.state else { return };
        let started = Instant::now();
        let polled = contained(|| Ok(running.as_mut().poll(&mut std::task::Context::from_waker(Waker::noop()))));
        if let Poll::Ready(result) = polled.unwrap_or_else(|error| Poll::Ready(Err(error))) {
            self.state = State::Done(result);
            // A job that failed may leave requests behind.
            self.context.take_requests();
        }
        self.meta.computing += started.elapsed();
    }

    fn into_outcome(self) -> Option<Outcome> {
        let State::Done(result) = self.state else { return None };
        Some(result.map(|value| (value, self.meta)))
    }
}
