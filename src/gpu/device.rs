//! An open device, what it keeps between groups, and the guard that turns its failures into errors.

use super::driver::{CHUNK_BYTES, Driver};
use super::memory::{Allocation, Capacity, Pool};
use super::pace::Pace;
use super::program::ProgramKey;
use super::{Adapter, PASS_BUDGET, Recording, native};
use crate::error::{Error, Result};
use crate::kernel::GpuCounters;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

/// The time that a submission is planned to take. Even twice that is a twentieth of a watchdog's limit, and it is a
/// thousand times what submitting costs.
pub const SUBMISSION_TIME: Duration = Duration::from_millis(50);
/// A software adapter has no watchdog.
const SOFTWARE_SUBMISSION_TIME: Duration = Duration::from_secs(5);

/// What the host may use for a device.
#[derive(Clone, Copy)]
pub struct Host {
    /// Several of these threads copy to and from the staging chunks.
    pub threads: usize,
    /// The machine's memory, which an integrated GPU shares.
    pub memory_bytes: u64,
}

/// The sizes into which work is cut. Tests lower them, to reach every seam with small inputs.
#[derive(Clone, Copy)]
pub struct Tuning {
    pub capacity: Capacity,
    pub submission_time: Duration,
    /// How much of each staging chunk is used.
    pub chunk_bytes: usize,
    /// The loop passes of an invocation in one dispatch of the pivot search.
    pub search_passes: usize,
}

impl Tuning {
    pub fn new(capacity: Capacity, submission_time: Duration) -> Self {
        Self { capacity, submission_time, chunk_bytes: CHUNK_BYTES, search_passes: PASS_BUDGET }
    }
}

/// What one program has taken on a profiled device.
#[derive(Clone, Copy, Default)]
pub struct ShaderTime {
    pub dispatches: u64,
    pub total: Duration,
    pub longest: Duration,
}

pub struct Gpu {
    pub(super) driver: Box<dyn Driver>,
    pub(super) tuning: Tuning,
    pub(super) pool: Pool,
    pub(super) pace: Pace,
    pub(super) compiled: HashSet<ProgramKey>,
    /// Constant tables that many groups share, by what determines them.
    pub(super) tables: HashMap<Vec<u32>, Allocation>,
    /// Present on a profiled device.
    pub(super) profile: Option<BTreeMap<ProgramKey, ShaderTime>>,
    /// The last group failed, so the driver must be reset before the next.
    has_failed: bool,
}

impl Gpu {
    pub fn open(adapter: &Adapter, host: Host) -> Result<Self> {
        let submission_time = if adapter.is_software() { SOFTWARE_SUBMISSION_TIME } else { SUBMISSION_TIME };
        let tuning = Tuning::new(adapter.capacity(host.memory_bytes), submission_time);
        Ok(Self::new(native::open(adapter, adapter.description.traits, host.threads)?, tuning))
    }

    /// The adapter as if it had no 64-bit integers and needed its workgroup memory zeroed.
    #[cfg(test)]
    pub fn open_weakened(adapter: &Adapter, tuning: Tuning) -> Result<Self> {
        let traits = super::driver::Traits { has_u64: false, zeroes_workgroup_memory: true };
        Ok(Self::new(native::open(adapter, traits, 2)?, tuning))
    }

    pub fn new(driver: Box<dyn Driver>, tuning: Tuning) -> Self {
        Self {
            driver,
            tuning,
            pool: Pool::new(tuning.capacity),
            pace: Pace::new(tuning.submission_time),
            compiled: HashSet::new(),
            tables: HashMap::new(),
            profile: None,
            has_failed: false,
        }
    }

    pub fn capacity(&self) -> Capacity {
        self.tuning.capacity
    }

    /// The same device, waiting after each step so as to time transfers and each shader apart.
    pub fn profiled(self) -> Self {
        Self { profile: Some(BTreeMap::new()), ..self }
    }

    /// The times since the last call: by the device's clock if it has timestamps, and else by the host's.
    pub fn take_profile(&mut self) -> BTreeMap<ProgramKey, ShaderTime> {
        self.profile.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Records `work` and waits for it. Any error that the device met is reported, even if `work` saw none.
    ///
    /// Gives the time that it took without compiling shaders, and its counters.
    pub(super) fn guarded<'out>(
        &mut self,
        work: impl FnOnce(&mut Recording<'_, 'out>) -> Result<()>,
    ) -> Result<(Duration, GpuCounters)> {
        // wgpu panics when it meets a lost device.
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let watch = self.driver.watch();
            if self.has_failed {
                self.reset();
            }
            let started = self.driver.now();
            let mut recording = Recording::new(self);
            let counters = work(&mut recording).and_then(|()| recording.finish());
            watch()?;
            let counters = counters?;
            Ok(((self.driver.now() - started).saturating_sub(counters.compiling), counters))
        }));
        let outcome = outcome.unwrap_or_else(|_| Err(Error::device("the device was lost")));
        self.has_failed = outcome.is_err();
        outcome
    }

    fn reset(&mut self) {
        self.driver.reset();
        self.pool = Pool::new(self.tuning.capacity);
        self.compiled.clear();
        self.tables.clear();
    }
}
