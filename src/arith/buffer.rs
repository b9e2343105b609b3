//! Arrays of machine words whose memory is reused.

use super::pool::{Pool, SMALLEST_POOLED_BYTES};
use std::fmt::Debug;
use std::ops::{Deref, DerefMut, Range};
use std::sync::{Mutex, MutexGuard, PoisonError};

const CACHE_LINE: usize = 64;

/// An unsigned machine word.
pub trait Word: bytemuck::Pod + Default + Into<u64> + Ord + Debug + Send + Sync {
    /// The low bits of `value`.
    fn truncate(value: u64) -> Self;

    fn pool() -> MutexGuard<'static, Pool<Self>>;
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            #[inline(always)]
            fn truncate(value: u64) -> Self {
                value as Self
            }

            fn pool() -> MutexGuard<'static, Pool<Self>> {
                static POOL: Mutex<Pool<$word>> = Mutex::new(Pool::new());
                POOL.lock().unwrap_or_else(PoisonError::into_inner)
            }
        }
    )*};
}
words!(u8, u16, u32, u64);

/// A slice of words whose block returns to a bounded pool when dropped.
pub struct Buffer<W: Word> {
    block: Vec<W>,
    start: usize,
    len: usize,
    /// The pool counts it as lent. A block taken over from a `Vec` is of a size that will hardly be asked for again.
    pooled: bool,
}

impl<W: Word> Buffer<W> {
    /// `len` words of unspecified value, starting on a cache line.
    pub fn scratch(len: usize) -> Self {
        let needed = len + CACHE_LINE / size_of::<W>();
        let pooled = needed * size_of::<W>() >= SMALLEST_POOLED_BYTES;
        let reused = if pooled { W::pool().lend(needed) } else { None };
        let block = reused.unwrap_or_else(|| fresh_block(needed));
        let start = block.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<W>();
        Self { block, start, len, pooled }
    }

    pub fn zeroed(len: usize) -> Self {
        let mut buffer = Self::scratch(len);
        buffer.fill(W::zeroed());
        buffer
    }

    pub fn copy_of(words: &[W]) -> Self {
        let mut buffer = Self::scratch(words.len());
        buffer.copy_from_slice(words);
        buffer
    }

    /// A part of it. Only one of at most half its length is copied, so this takes at most half as much memory again.
    pub fn into_part(mut self, range: Range<usize>) -> Self {
        let part = &self[range.clone()];
        if 2 * part.len() <= self.block.len() {
            return part.to_vec().into();
        }
        self.start += range.start;
        self.len = range.len();
        self
    }

    /// The memory of its block.
    pub fn block_bytes(&self) -> usize {
        size_of_val(self.block.as_slice())
    }
}

fn fresh_block<W: Word>(len: usize) -> Vec<W> {
    let block = vec![W::zeroed(); len];
    prefer_huge_pages(&block);
    block
}

/// Makes the first touches of a large block cheaper, where the system can.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn prefer_huge_pages<T>(block: &[T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = block.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        let bytes = size_of_val(block).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if bytes > 0 {
            let first = block.as_ptr().wrapping_byte_add(skipped).cast_mut().cast();
            // SAFETY: the range lies inside `block`, and this advice changes no contents. A refusal is harmless.
            unsafe { libc::madvise(first, bytes, libc::MADV_HUGEPAGE) };
        }
    }
}

/// Asks the CPU to start loading `len` items from `offset` on. They may lie beyond the slice, where the next one is.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn prefetch<T>(items: &[T], offset: usize, len: usize) {
    #[cfg(target_arch = "x86_64")]
    for byte in (0..len * size_of::<T>()).step_by(CACHE_LINE) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 has this instruction. It reads nothing that the program can see, at any address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(items.as_ptr().wrapping_add(offset).wrapping_byte_add(byte).cast()) };
    }
}

impl<W: Word> Drop for Buffer<W> {
    fn drop(&mut self) {
        if self.pooled {
            let unwanted = W::pool().take_back(std::mem::take(&mut self.block));
            drop(unwanted);
        }
    }
}

impl<W: Word> From<Vec<W>> for Buffer<W> {
    fn from(block: Vec<W>) -> Self {
        Self { start: 0, len: block.len(), block, pooled: false }
    }
}

impl<W: Word> FromIterator<W> for Buffer<W> {
    fn from_iter<I: IntoIterator<Item = W>>(words: I) -> Self {
        Vec::from_iter(words).into()
    }
}

impl<W: Word> Deref for Buffer<W> {
    type Target = [W];

    #[inline]
    fn deref(&self) -> &[W] {
        &self.block[self.start..][..self.len]
    }
}

impl<W: Word> DerefMut for Buffer<W> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [W] {
        &mut self.block[self.start..][..self.len]
    }
}

impl<W: Word> Clone for Buffer<W> {
    fn clone(&self) -> Self {
        Self::copy_of(self)
    }
}

impl<W: Word> PartialEq for Buffer<W> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<W: Word> Debug for Buffer<W> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(f)
    }
}
