//! The stages of `modmill probe`, which checks and measures a GPU. Each tells its findings one by one, as it has them.

mod checks;
mod kernels;
mod measures;
mod report;
mod rows;
mod table;
mod variants;

pub use report::{Ending, Finding, Report};

use crate::cpu::Level;
use crate::engine::{Engine, Setup, cpu_name, host};
use crate::error::{Error, Result};
use crate::gpu::{Adapter, Gpu, Host, Shader};
use crate::{Backend, Options};
use report::{AdapterInfo, CpuInfo};
use std::time::{Duration, Instant};

/// A narrow prime with long transforms, and a wide one.
const NARROW: u64 = 998_244_353;
const WIDE: u64 = (1 << 61) - 1;

const CHECKS: &str = "checks";

pub struct Stage {
    pub name: &'static str,
    /// Its claim on the time that is left, against those of the stages after it.
    pub weight: u32,
    run: fn(&Probe) -> Result<()>,
}

/// In the order in which they run. The checks rarely need their time, but nothing else counts without them.
pub const STAGES: [Stage; 8] = [
    Stage { name: "adapter", weight: 20, run: describe },
    Stage { name: CHECKS, weight: 150, run: checks::run },
    Stage { name: "measures", weight: 10, run: measures::run },
    Stage { name: "gpu-rows", weight: 30, run: rows::on_gpu },
    Stage { name: "kernels", weight: 15, run: kernels::run },
    Stage { name: "variants", weight: 10, run: variants::run },
    Stage { name: "auto-rows", weight: 15, run: rows::under_auto },
    Stage { name: "cpu-rows", weight: 30, run: rows::on_cpu },
];

/// What a stage works with.
struct Probe<'a> {
    options: Options,
    adapter: Adapter,
    host: Host,
    deadline: Instant,
    tell: &'a (dyn Fn(Finding) -> Result<()> + Sync),
}

impl Stage {
    /// Such a stage does its main work however little time it has, so that no probe passes without its checks.
    pub fn is_essential(&self) -> bool {
        self.name == CHECKS
    }

    /// It starts nothing that is expected to end after its `time`.
    pub fn run(&self, options: Options, time: Duration, tell: &(dyn Fn(Finding) -> Result<()> + Sync)) -> Result<()> {
        let deadline = Instant::now() + time;
        let adapter = Adapter::choose(options.adapter.as_deref())?;
        if adapter.is_software() && options.backend != Backend::Gpu {
            let name = adapter.name();
            return Err(Error::device(format!(
                "the adapter {name} is software, not a GPU; `--backend gpu` probes it all the same, at small sizes"
            )));
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, usize::from)).build();
        let pool = pool.map_err(|cause| Error::limit(format!("cannot start the threads: {cause}")))?;
        // An engine would otherwise use every GPU of the machine.
        let options = Options { adapter: Some(adapter.selector()), ..options };
        let host = host(pool.current_num_threads());
        pool.install(|| (self.run)(&Probe { options, adapter, host, deadline, tell }))
    }
}

impl Probe<'_> {
    /// Chooses a size: software adapters get small ones.
    fn size<T>(&self, for_card: T, for_software: T) -> T {
        if self.adapter.is_software() { for_software } else { for_card }
    }

    fn open(&self) -> Result<Gpu> {
        Gpu::open(&self.adapter, self.host)
    }

    fn engine(&self, options: Options) -> Result<Engine> {
        Engine::with_setup(options, Setup { is_probed: true, ..Setup::default() })
    }

    /// Whether there is time for an item that is expected to take so long. Tells that it starts, or is skipped.
    fn starts(&self, item: &str, expected_seconds: f64) -> Result<bool> {
        let has_time = self.deadline.saturating_duration_since(Instant::now()).as_secs_f64() > expected_seconds;
        if has_time {
            (self.tell)(Finding::Started(item.into()))?;
        } else {
            self.skip(item, "no time")?;
        }
        Ok(has_time)
    }

    fn skip(&self, item: &str, reason: &str) -> Result<()> {
        (self.tell)(Finding::Skipped(format!("{item}: {reason}")))
    }

    fn tell_check(&self, item: &str, outcome: Result<()>) -> Result<()> {
        match outcome {
            Ok(()) => (self.tell)(Finding::Passed),
            Err(error) => (self.tell)(Finding::Failed(format!("{item}: {error}"))),
        }
    }

    /// The value, or else `None` after telling that the item failed.
    fn unless_failed<T>(&self, item: &str, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(error) => self.tell_check(item, Err(error)).map(|()| None),
        }
    }
}

fn describe(probe: &Probe) -> Result<()> {
    let adapter = &probe.adapter;
    let capacity = adapter.capacity(probe.host.memory_bytes);
    (probe.tell)(Finding::Machine {
        adapter: AdapterInfo {
            name: adapter.name().into(),
            driver: adapter.driver(),
            api: adapter.api().into(),
            software: adapter.is_software(),
            timestamps: adapter.has_timestamps(),
            binding_bytes: capacity.binding_bytes,
            budget_bytes: capacity.memory_bytes,
            properties: adapter.properties().into_iter().map(|(label, value)| (label.into(), value)).collect(),
            shaders: format!("{:016x}", Shader::fingerprint()),
        },
        cpu: CpuInfo { name: cpu_name(), simd: Level::best().name().into(), threads: probe.host.threads },
    })?;
    let item = "opening with the self-test";
    (probe.tell)(Finding::Started(item.into()))?;
    let mut engine = probe.engine(probe.options.clone())?;
    let started = Instant::now();
    let opened = engine.start_gpu();
    if opened.is_ok() {
        measures::tell(probe, "start", started.elapsed().as_secs_f64(), "s", None)?;
    }
    probe.tell_check(item, opened)
}
