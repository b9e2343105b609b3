//! Builds the backends, and drives operations through the scheduler, many at a time.

mod machine;
mod meta;
mod monitor;
mod opening;
mod options;
mod rounds;

pub use machine::{cpu_name, host};
pub use meta::Meta;
pub use monitor::Monitor;
pub use opening::Scouted;
pub use options::Options;
pub use rounds::Outcome;

use crate::cancel::Cancellation;
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::schedule::{Faults, Predictions, Scheduler, Suspicion, Warn};
use opening::Scout;
use std::sync::Arc;

/// Runs jobs, and keeps its threads, its GPU and its tables between them.
pub struct Engine {
    pool: Arc<rayon::ThreadPool>,
    scheduler: Scheduler,
    memory: MemoryLimit,
    cancellation: Cancellation,
    setup: Setup,
}

/// What only the command needs to set.
#[derive(Clone)]
pub struct Setup {
    pub warn: Warn,
    pub monitor: Arc<Monitor>,
    /// The GPU times its transfers and its kernels apart, which slows it.
    pub profiled: bool,
    /// Jobs are checked and costed in place of being computed.
    pub is_dry_run: bool,
    /// `auto` is being examined: it takes any adapter, and measures it afresh without touching the cache.
    pub is_probed: bool,
    /// Used under `auto`.
    pub scout: Option<Scout>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            warn: Arc::new(|warning| eprintln!("warning: {warning}")),
            monitor: Arc::default(),
            profiled: false,
            is_dry_run: false,
            is_probed: false,
            scout: None,
        }
    }
}

impl Engine {
    /// Starts the threads. The GPU is opened when a job first needs it; warnings about it go to stderr.
    pub fn new(options: Options) -> Result<Self> {
        Self::with_setup(options, Setup::default())
    }

    pub(crate) fn with_setup(options: Options, setup: Setup) -> Result<Self> {
        crate::cpu::Level::chosen()?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, usize::from)).build();
        let pool = pool.map_err(|cause| Error::limit(format!("cannot start the threads: {cause}")))?;
        let cancellation = Cancellation::default();
        let scheduler = opening::scheduler(&options, pool.current_num_threads(), &setup, cancellation.clone());
        let memory = MemoryLimit::new(options.memory.unwrap_or_else(|| machine::memory() / 5 * 4));
        crate::arith::limit_idle_buffers(memory.bytes());
        Ok(Self { pool: pool.into(), scheduler, memory, cancellation, setup })
    }

    /// A handle with which another thread can stop this engine's work.
    pub fn cancellation(&self) -> Cancellation {
        self.cancellation.clone()
    }

    /// The same engine with other backends.
    #[cfg(test)]
    pub(crate) fn with_scheduler(self, scheduler: Scheduler) -> Self {
        Self { scheduler, ..self }
    }

    /// Opens the GPU now, so that `auto` weighs even the first job.
    pub(crate) fn start_gpu(&mut self) -> Result<()> {
        self.scheduler.start_gpu()
    }

    pub(crate) fn take_predictions(&mut self) -> Predictions {
        self.scheduler.take_predictions()
    }

    pub(crate) fn has_suspect_values(&self) -> bool {
        self.scheduler.has_suspect_values()
    }

    pub(crate) fn suspicion(&self) -> Suspicion {
        self.scheduler.suspicion().clone()
    }

    pub(crate) fn pool(&self) -> Arc<rayon::ThreadPool> {
        self.pool.clone()
    }

    pub(crate) fn memory(&self) -> MemoryLimit {
        self.memory
    }

    pub(crate) fn setup(&self) -> &Setup {
        &self.setup
    }

    pub(crate) fn faults(&self) -> Faults {
        self.scheduler.faults()
    }
}
