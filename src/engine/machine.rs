//! What the operating system says of this machine.

use crate::gpu::Host;
use std::path::PathBuf;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

/// For a system that does not tell its memory.
const ASSUMED_MEMORY: u64 = 8 << 30;

pub fn cpu_name() -> String {
    let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing())).ok();
    let first = system.as_ref().and_then(|system| system.cpus().first());
    first.map_or(std::env::consts::ARCH, |cpu| cpu.brand().trim()).to_owned()
}

/// The machine's memory, or less if the process's cgroup or its Slurm allocation has less.
pub fn memory() -> u64 {
    let refresh = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let Ok(mut system) = System::new_with_specifics(refresh) else { return ASSUMED_MEMORY };
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[pid]),
            false,
            ProcessRefreshKind::nothing().without_tasks(),
        );
        system.process(pid)?.cgroup_limits()
    });
    let limits = [own, system.cgroup_limits()].into_iter().flatten().map(|limits| limits.total_memory);
    // Not every site enforces a Slurm allocation with a cgroup.
    let limits = limits.chain([system.total_memory()]).chain(slurm_memory());
    limits.filter(|&bytes| bytes > 0).min().unwrap_or(ASSUMED_MEMORY)
}

/// The bytes that Slurm has allocated on this node, if it runs this process.
fn slurm_memory() -> Option<u64> {
    let number = |name| std::env::var(name).ok()?.parse::<u64>().ok();
    let for_all_cpus = || number("SLURM_MEM_PER_CPU")?.checked_mul(number("SLURM_CPUS_ON_NODE")?);
    let mebibytes = number("SLURM_MEM_PER_NODE").or_else(for_all_cpus)?;
    mebibytes.checked_mul(1 << 20)
}

/// What a GPU may use of this machine, beside an engine with so many threads.
pub fn host(threads: usize) -> Host {
    Host { threads, memory_bytes: memory() }
}

/// Where measured speeds are kept.
pub fn cache_folder() -> Option<PathBuf> {
    dirs::cache_dir().map(|folder| folder.join("modmill"))
}
