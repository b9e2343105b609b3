//! Arrays of machine words whose memory is reused: first touches of fresh pages cost as much as a fast kernel.

use std::fmt::Debug;
use std::ops::{Deref, DerefMut, Range};
use std::sync::{Mutex, MutexGuard, PoisonError};

const CACHE_LINE: usize = 64;
/// The system allocator already recycles blocks below this size.
const SMALLEST_POOLED_BYTES: usize = 64 << 10;
/// Idle blocks must not raise the peak of a large job, so a fresh block of this size evicts them.
const EVICTING_BYTES: usize = 64 << 20;
const POOL_BLOCKS: usize = 64;

/// The most that the idle blocks of one word type take.
fn pool_bytes() -> usize {
    crate::idle::part_of_limit(32).min(512 << 20)
}

/// An unsigned machine word.
pub trait Word: bytemuck::Pod + Into<u64> + Ord + Debug + Send + Sync {
    /// The low bits of `value`.
    fn truncate(value: u64) -> Self;

    /// The idle blocks of this word type, oldest first.
    fn pool() -> MutexGuard<'static, Vec<Vec<Self>>>;
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            #[inline(always)]
            fn truncate(value: u64) -> Self {
                value as Self
            }

            fn pool() -> MutexGuard<'static, Vec<Vec<Self>>> {
                static POOL: Mutex<Vec<Vec<$word>>> = Mutex::new(Vec::new());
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
    /// A block taken over from a `Vec` is of a size that will hardly be asked for again.
    pooled: bool,
}

impl<W: Word> Buffer<W> {
    /// `len` words of unspecified value, starting on a cache line.
    pub fn scratch(len: usize) -> Self {
        let needed = len + CACHE_LINE / size_of::<W>();
        let block = take_pooled::<W>(needed).unwrap_or_else(|| fresh_block(needed));
        let start = block.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<W>();
        Self { block, start, len, pooled: true }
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

fn take_pooled<W: Word>(len: usize) -> Option<Vec<W>> {
    if len * size_of::<W>() < SMALLEST_POOLED_BYTES {
        return None;
    }
    let mut pool = W::pool();
    let fits = |&index: &usize| (len..=len + len / 4).contains(&pool[index].len());
    if let Some(index) = (0..pool.len()).rfind(fits) {
        return Some(pool.remove(index));
    }
    if len * size_of::<W>() >= EVICTING_BYTES {
        pool.clear();
    }
    None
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

impl<W: Word> Drop for Buffer<W> {
    fn drop(&mut self) {
        let bytes = |block: &Vec<W>| block.capacity() * size_of::<W>();
        let limit = pool_bytes();
        if self.pooled && (SMALLEST_POOLED_BYTES..=limit / 2).contains(&bytes(&self.block)) {
            let mut pool = W::pool();
            pool.push(std::mem::take(&mut self.block));
            while pool.len() > POOL_BLOCKS || pool.iter().map(bytes).sum::<usize>() > limit {
                pool.remove(0);
            }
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
