//! What the operating system says of this machine.

use super::allowance::Allowance;
use crate::gpu::Host;
use std::path::PathBuf;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

pub fn cpu_name() -> String {
    let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing())).ok();
    let first = system.as_ref().and_then(|system| system.cpus().first());
    first.map_or(std::env::consts::ARCH, |cpu| cpu.brand().trim()).to_owned()
}

/// What a GPU may use of this machine, beside an engine with so many threads.
pub fn host(threads: usize) -> Host {
    Host { threads, memory_bytes: Allowance::of_process().memory() }
}

/// Where measured speeds are kept.
pub fn cache_folder() -> Option<PathBuf> {
    dirs::cache_dir().map(|folder| folder.join("modmill"))
}
