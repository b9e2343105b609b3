//! Finds and opens the GPU that an engine's options ask for.

use super::{Options, Setup, cpu_name, host, machine};
use crate::cancel::Cancellation;
use crate::cpu::{Cpu, Level};
use crate::error::{Error, Result};
use crate::gpu::{Adapter, Gpu, Shader};
use crate::schedule::{Backend, Device, Limits, Opened, Scheduler, Timings, Verify};
use std::any::Any;
use std::path::PathBuf;
use std::time::Duration;

/// What opening a device, or any group whatever its size, may take before the device counts as hung.
pub const TIMEOUT: Duration = Duration::from_secs(60);

/// Loads the drivers in another process, if it can. It blocks if they hang there, and fails if they crash.
pub type Scout = fn() -> Result<Option<Scouted>>;

pub struct Scouted {
    pub has_only_software: bool,
    /// It ends when this is dropped.
    pub _process: Box<dyn Any>,
}

/// The scheduler of an engine with so many threads. No GPU is opened before work needs it.
pub fn scheduler(options: &Options, threads: usize, setup: &Setup, _cancellation: Cancellation) -> Scheduler {
    let level = Level::best();
    let cache = machine::cache_folder().filter(|_| !setup.is_probed);
    let describe_cpu = move || format!("{}, {}, {threads} threads", cpu_name(), level.name());
    let cpu_timings = Timings::new(cache.as_deref(), describe_cpu);
    let wanted = WantedGpu {
        selector: options.adapter.clone(),
        may_be_software: options.backend == Backend::Gpu || options.verify == Verify::Cross || setup.is_probed,
        profiled: setup.profiled,
        threads,
        cache,
        scout: setup.scout.filter(|_| options.backend == Backend::Auto),
    };
    let device = Device::new(move || wanted.open(), TIMEOUT, setup.warn.clone());
    Scheduler::new(options.backend, options.verify, Box::new(Cpu::new(level)), cpu_timings, device)
}

pub struct WantedGpu {
    pub selector: Option<String>,
    pub may_be_software: bool,
    pub profiled: bool,
    pub threads: usize,
    pub cache: Option<PathBuf>,
    pub scout: Option<Scout>,
}

impl WantedGpu {
    pub fn open(&self) -> Result<Option<Opened>> {
        // Many machines have a software adapter that their users have never heard of.
        let ignores_software = !self.may_be_software && self.selector.is_none();
        let scouted = self.scout.map_or(Ok(None), |scout| scout())?;
        if ignores_software && scouted.as_ref().is_some_and(|scouted| scouted.has_only_software) {
            return Ok(None);
        }
        let adapter = Adapter::choose(self.selector.as_deref())?;
        if adapter.is_software() && !self.may_be_software {
            let refusal = format!("the adapter {} is software, slower than the CPU kernels", adapter.name());
            return if ignores_software { Ok(None) } else { Err(Error::device(refusal)) };
        }
        let gpu = Gpu::open(&adapter, host(self.threads))?;
        let capacity = gpu.capacity();
        let name = format!("{}, {}, {}, {} threads", adapter.name(), adapter.api(), adapter.driver(), self.threads);
        Ok(Some(Opened {
            backend: Box::new(if self.profiled { gpu.profiled() } else { gpu }),
            reference: Box::new(Cpu::new(Level::best())),
            timings: Timings::new(self.cache.as_deref(), move || {
                format!("{name}, shaders {:016x}", Shader::fingerprint())
            }),
            limits: Limits {
                accepts: Box::new(move |request| capacity.accepts(request)),
                timeout: if adapter.is_software() { 10 * TIMEOUT } else { TIMEOUT },
                assumed_slowness: if adapter.is_software() { 1000.0 } else { 1.0 },
            },
        }))
    }
}
