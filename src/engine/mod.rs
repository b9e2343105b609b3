//! Builds the backends, and drives operations through the scheduler, many at a time.

mod machine;
mod meta;
mod monitor;
mod options;
mod rounds;

pub use machine::cpu_name;
pub use meta::Meta;
pub use monitor::Monitor;
pub use options::Options;
pub use rounds::Outcome;

use crate::cpu::{Cpu, Level};
use crate::error::{Error, Result};
use crate::gpu::{Adapter, Choice, Gpu};
use crate::ops::MemoryLimit;
use crate::schedule::{Backend, Device, Faults, Opened, Scheduler, Timings, Verify, Warn};
use std::sync::Arc;
use std::time::Duration;

/// What any group may take on a device, whatever its size, before it counts as hung.
const PATIENCE: Duration = Duration::from_secs(60);

/// Runs jobs, and keeps its threads, its GPU and its tables between them.
pub struct Engine {
    pool: Arc<rayon::ThreadPool>,
    scheduler: Scheduler,
    memory: MemoryLimit,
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
    pub is_rehearsal: bool,
}

impl Engine {
    /// Starts the threads. The GPU is opened when a job first needs it; warnings about it go to stderr.
    pub fn new(options: Options) -> Result<Self> {
        let warn = Arc::new(|warning: &str| eprintln!("warning: {warning}"));
        Self::with_setup(options, Setup { warn, monitor: Arc::default(), profiled: false, is_rehearsal: false })
    }

    pub(crate) fn with_setup(options: Options, setup: Setup) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, usize::from)).build();
        let pool = pool.map_err(|cause| Error::limit(format!("cannot start the threads: {cause}")))?;
        let (level, threads, profiled) = (Level::best(), pool.current_num_threads(), setup.profiled);
        let cpu = move || format!("{}, {}, {threads} threads", cpu_name(), level.name());
        let cpu_timings = Timings::new(machine::cache_folder().as_deref(), false, cpu);

        let allow_software = options.backend == Backend::Gpu || options.verify == Verify::Cross;
        let choice = Choice { selector: options.adapter.clone(), allow_software };
        let device = Device::new(move || open(&Adapter::choose(&choice)?, profiled), setup.warn.clone());
        let scheduler = Scheduler::new(options.backend, options.verify, Box::new(Cpu::new(level)), cpu_timings, device);
        let memory = MemoryLimit(options.memory.unwrap_or_else(|| machine::memory() / 5 * 4));
        crate::arith::limit_idle_buffers(memory.0);
        Ok(Self { pool: pool.into(), scheduler, memory, setup })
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

fn open(adapter: &Adapter, profiled: bool) -> Result<Opened> {
    let gpu = Gpu::open(adapter)?;
    let (capacity, name) = (gpu.capacity(), format!("{}, {}", adapter.name(), adapter.driver()));
    Ok(Opened {
        backend: Box::new(if profiled { gpu.profiled() } else { gpu }),
        accepts: Box::new(move |request| capacity.accepts(request)),
        timings: Timings::new(machine::cache_folder().as_deref(), true, || name),
        patience: if adapter.is_software() { 10 * PATIENCE } else { PATIENCE },
        assumed_slowness: if adapter.is_software() { 1000.0 } else { 1.0 },
    })
}
