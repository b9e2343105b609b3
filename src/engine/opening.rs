//! Builds the scheduler that an engine's options ask for: finds the GPUs, and tells how each is opened.

#[cfg(test)]
mod tests;

use super::{Options, Setup, cpu_name, host, machine};
use crate::cancel::Cancellation;
use crate::cpu::{Cpu, Level};
use crate::error::{Error, Result};
use crate::gpu::{Adapter, Gpu, Shader};
use crate::schedule::{Backend, CpuWorker, FoundGpu, Gpus, Limits, Opened, Scheduler, Timeouts, Timings, Verify};
use std::any::Any;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_64;

/// What opening a device may take, and any part whatever its size.
const TIMEOUTS: Timeouts = Timeouts { late: Duration::from_secs(10), hung: Duration::from_secs(60) };
/// For the parts of a software adapter, which shares the cores with everything else.
const SOFTWARE_TIMEOUTS: Timeouts = Timeouts { late: Duration::from_secs(100), hung: Duration::from_secs(600) };
/// See [`Limits::assumed_slowness`].
const SOFTWARE_SLOWNESS: f64 = 1000.0;

/// Loads the drivers in another process, if it can. It blocks if they hang there, and fails if they crash.
pub type Scout = fn() -> Result<Option<Scouted>>;

pub struct Scouted {
    pub has_only_software: bool,
    /// The other process, which ends when this is dropped.
    pub _process: Box<dyn Any + Send + Sync>,
}

/// When software adapters are used.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Software {
    Never,
    /// One is used if there is no hardware adapter, or if the selector names it.
    AsLastResort,
    /// All are used, and no hardware.
    #[cfg(test)]
    Only,
}

/// Which GPUs an engine wants, and what opening them needs.
struct WantedGpus {
    selector: Option<String>,
    software: Software,
    profiled: bool,
    threads: usize,
    cache: Option<PathBuf>,
    scout: Option<Scout>,
}

/// An adapter that is ready to be opened.
struct Listed {
    adapter: Adapter,
    /// It keeps the cards initialised until all have been opened.
    _scouted: Arc<Option<Scouted>>,
}

/// The scheduler of an engine with so many threads. No GPU is opened before work needs it.
pub fn scheduler(options: &Options, threads: usize, setup: &Setup, cancellation: Cancellation) -> Scheduler {
    let level = Level::best();
    let cache = machine::cache_folder().filter(|_| !setup.is_probed);
    let describe_cpu = move || format!("{}, {}, {threads} threads", cpu_name(), level.name());
    let processor = Cpu::new(level).with_cancellation(cancellation.clone());
    let cpu = CpuWorker::new(Box::new(processor), Timings::new(cache.as_deref(), describe_cpu));

    let needs_gpu = options.backend == Backend::Gpu || options.verify == Verify::Cross || setup.is_probed;
    let wanted = WantedGpus {
        selector: options.adapter.clone(),
        software: if needs_gpu { Software::AsLastResort } else { Software::Never },
        profiled: setup.profiled,
        threads,
        cache,
        scout: setup.scout.filter(|_| options.backend == Backend::Auto),
    };
    let gpus = Gpus::new(move || wanted.find(), TIMEOUTS, setup.warn.clone());
    Scheduler::new(options.backend, options.verify, cpu, gpus, cancellation)
}

impl WantedGpus {
    fn find(self) -> Result<Vec<FoundGpu>> {
        let wanted = Arc::new(self);
        Ok(wanted.list()?.into_iter().map(|listed| wanted.clone().found(listed)).collect())
    }

    /// The most capable first.
    fn list(&self) -> Result<Vec<Listed>> {
        let scouted = self.scout.map_or(Ok(None), |scout| scout())?;
        // Many machines have a software adapter that their users have never heard of, so nothing is said of it.
        let ignores_software = self.software == Software::Never && self.selector.is_none();
        if ignores_software && scouted.as_ref().is_some_and(|scouted| scouted.has_only_software) {
            return Ok(Vec::new());
        }
        let scouted = Arc::new(scouted);
        Ok(self.adapters()?.into_iter().map(|adapter| Listed { adapter, _scouted: scouted.clone() }).collect())
    }

    fn adapters(&self) -> Result<Vec<Adapter>> {
        if self.selector.is_some() {
            let adapter = Adapter::choose(self.selector.as_deref())?;
            if adapter.is_software() && self.software == Software::Never {
                let name = adapter.name();
                return Err(Error::device(format!("the adapter {name} is software, slower than the CPU kernels")));
            }
            return Ok(vec![adapter]);
        }
        let (software, hardware): (Vec<_>, Vec<_>) = Adapter::distinct()?.into_iter().partition(Adapter::is_software);
        Ok(match self.software {
            Software::AsLastResort if hardware.is_empty() => software.into_iter().take(1).collect(),
            Software::AsLastResort | Software::Never => hardware,
            #[cfg(test)]
            Software::Only => software,
        })
    }

    fn found(self: Arc<Self>, listed: Listed) -> FoundGpu {
        let name = label(&listed.adapter);
        let wanted_name = name.clone();
        let first_listing = Mutex::new(Some(listed));
        let open = move || {
            let first_listing = first_listing.lock().expect("nothing panics while it is locked").take();
            // A lost device may take its adapter with it, so after a failure the adapters are listed again.
            let listed = match first_listing {
                Some(listed) => Some(listed),
                None => self.list()?.into_iter().find(|listed| label(&listed.adapter) == wanted_name),
            };
            let listed = listed.ok_or_else(|| Error::device(format!("{wanted_name} is gone")))?;
            self.open(&listed.adapter)
        };
        FoundGpu { name, open: Box::new(open) }
    }

    fn open(&self, adapter: &Adapter) -> Result<Opened> {
        let mut gpu = Gpu::open(adapter, host(self.threads))?;
        let capacity = gpu.capacity();
        let device = format!("{}, {}, {}, {} threads", adapter.name(), adapter.api(), adapter.driver(), self.threads);
        let description = format!("{device}, shaders {:016x}", Shader::fingerprint());
        if let Some(folder) = &self.cache {
            gpu.variants.use_cache(folder.join(format!("variants-{:016x}.json", xxh3_64(description.as_bytes()))));
        }
        Ok(Opened {
            processor: Box::new(if self.profiled { gpu.profiled() } else { gpu }),
            reference: Box::new(Cpu::new(Level::best())),
            timings: Timings::new(self.cache.as_deref(), move || description),
            limits: Limits {
                accepts: Box::new(move |request| capacity.accepts(request)),
                timeouts: if adapter.is_software() { SOFTWARE_TIMEOUTS } else { TIMEOUTS },
                assumed_slowness: if adapter.is_software() { SOFTWARE_SLOWNESS } else { 1.0 },
            },
        })
    }
}

/// Tells an adapter from its twin, by its index in `modmill devices`.
fn label(adapter: &Adapter) -> String {
    format!("adapter {} ({})", adapter.selector(), adapter.name())
}
