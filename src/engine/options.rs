//! An engine's settings.

use crate::ops::MemoryLimit;
use crate::schedule::{Backend, Verify};
use std::num::NonZeroUsize;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// For a system that does not tell its memory.
const ASSUMED_MEMORY: u64 = 8 << 30;

/// Settings for an [`Engine`](crate::Engine). Start from the default and assign fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Where kernels run.
    pub backend: Backend,
    /// How results are checked.
    pub verify: Verify,
    /// The GPU's index, part of its name, or its PCI address. By default, the most capable one.
    pub adapter: Option<String>,
    /// CPU threads. By default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// The most bytes that one job may need. By default, four fifths of the machine's or its cgroup's memory.
    pub memory: Option<u64>,
}

impl Options {
    pub(super) fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit(self.memory.unwrap_or_else(|| {
            let system =
                System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
            let total =
                system.map(|system| system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory));
            total.ok().filter(|&bytes| bytes > 0).unwrap_or(ASSUMED_MEMORY) / 5 * 4
        }))
    }
}
