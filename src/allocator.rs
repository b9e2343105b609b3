//! The command's allocator.
//!
//! A batch of small jobs frees on one thread what it allocated on another, at which mimalloc is much faster than the
//! system's allocator. But it holds on to large blocks, which raises a large job's peak, so those stay with the system.

use mimalloc::MiMalloc;
use std::alloc::{GlobalAlloc, Layout, System};

const SMALLEST_LARGE: usize = 8 << 10;

pub struct BySize;

/// Fixes two limits that glibc would otherwise move: the lists of a wave then reuse their pages, and blocks of many
/// megabytes go back to the system at once.
pub fn tune_system() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (limit, bytes) in [(libc::M_MMAP_THRESHOLD, 8 << 20), (libc::M_TRIM_THRESHOLD, 8 << 20)] {
        // SAFETY: these settings change no block that exists.
        unsafe { libc::mallopt(limit, bytes) };
    }
}

// SAFETY: a block's size decides which allocator has it, and callers give the same size when they return it.
// Each call passes its caller's guarantees on unchanged.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        unsafe { if layout.size() < SMALLEST_LARGE { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        unsafe {
            if layout.size() < SMALLEST_LARGE { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: see above.
        unsafe {
            if layout.size() < SMALLEST_LARGE { MiMalloc.dealloc(block, layout) } else { System.dealloc(block, layout) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches that `size` makes a valid layout. A block that changes hands is copied, as far
        // as both are long, to a new one that cannot overlap it; on failure it is left as it was.
        unsafe {
            match (layout.size() < SMALLEST_LARGE, size < SMALLEST_LARGE) {
                (true, true) => MiMalloc.realloc(block, layout, size),
                (false, false) => System.realloc(block, layout, size),
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
