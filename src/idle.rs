//! Memory that no job's ledger counts: what caches and allocators keep, because fresh pages and tables cost time.
//!
//! It belongs to the whole process, and is kept to small shares of the limit of the newest engine.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

static LIMIT: AtomicU64 = AtomicU64::new(u64::MAX);
static OWNS_ALLOCATORS: AtomicBool = AtomicBool::new(false);

/// Sizes the caches for this limit.
pub fn keep_small_beside(limit: u64) {
    LIMIT.store(limit, Relaxed);
}

/// Sizes what the allocators keep for so many threads. A library leaves them as its user has set them.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn tune_allocators(threads: usize) {
    OWNS_ALLOCATORS.store(true, Relaxed);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for setting in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // Below this size a thread's heap reuses blocks, as the lists of a wave need; larger ones go back at once.
        let bytes = part_of_limit(64 * threads.max(4) as u64).clamp(128 << 10, 8 << 20);
        // SAFETY: these settings change no block that exists.
        unsafe { libc::mallopt(setting, bytes as libc::c_int) };
    }
    // Huge pages round each thread's small blocks up by about 2 MiB, and its heap keeps as much again for a while after
    // they are freed. Both must stay a small share of the limit.
    #[cfg(target_os = "linux")]
    if part_of_limit(threads as u64) < 48 << 20 {
        #[cfg(feature = "cli")]
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
        let on: libc::c_ulong = 1;
        let unused: libc::c_ulong = 0;
        // SAFETY: it takes no pointer, and changes only the size of the pages that are mapped from now on.
        unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, on, unused, unused, unused) };
    }
}

/// One of so many equal parts of the limit.
#[inline]
pub fn part_of_limit(parts: u64) -> usize {
    (LIMIT.load(Relaxed) / parts).try_into().unwrap_or(usize::MAX)
}

/// Before a notable part of the limit is allocated, has the allocators return their free pages to the system.
///
/// Small and large blocks have different allocators, so pages that one keeps are of no use to the other.
#[inline]
pub fn make_room_for(bytes: u64) {
    const LEAST_NOTABLE: u64 = 1 << 20;
    if bytes >= LEAST_NOTABLE && bytes >= part_of_limit(16) as u64 && OWNS_ALLOCATORS.load(Relaxed) {
        return_free_pages();
    }
}

#[cold]
fn return_free_pages() {
    #[cfg(feature = "cli")]
    mimalloc::collect(true);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it changes no block that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}
