//! The command's allocator.
//!
//! A batch of small jobs frees on one thread what it allocated on another, at which mimalloc is much faster than the
//! system's allocator. But it holds on to large blocks, which raises a large job's peak, so those stay with the system.

use mimalloc::MiMalloc;
use std::alloc::{GlobalAlloc, Layout, System};

const SMALLEST_LARGE: usize = 8 << 10;

pub struct BySize;

/// Rust's runtime allocates before `main`, so the loader calls this.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section lists C functions, and this one neither allocates nor needs the runtime.
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = spare_address_space;

/// Under `ulimit -v` or `-d`, keeps the allocators from setting aside addresses that the jobs need: by default mimalloc
/// takes 1 GiB with its first block, and glibc 64 MiB for each thread.
#[cfg(target_os = "linux")]
extern "C" fn spare_address_space() {
    const ARENA_KIB: libc::c_long = 32 << 10;
    let is_limited = |resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: it writes only to `limit`.
        let status = unsafe { libc::getrlimit(resource, &mut limit) };
        status == 0 && limit.rlim_cur != libc::RLIM_INFINITY
    };
    if is_limited(libc::RLIMIT_AS) || is_limited(libc::RLIMIT_DATA) {
        mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, ARENA_KIB);
        #[cfg(target_env = "gnu")]
        // SAFETY: this setting changes no block that exists.
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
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
