//! Keeps the blocks of dropped buffers: first touches of fresh pages cost as much as a fast kernel.

/// The system allocator already recycles blocks below this size.
pub const SMALLEST_POOLED_BYTES: usize = 64 << 10;
/// Idle blocks must not raise the peak of a large job, so a fresh block of this size evicts them.
const EVICTING_BYTES: usize = 64 << 20;
const MOST_IDLE_BYTES: usize = 512 << 20;
const MOST_IDLE_BLOCKS: usize = 64;

/// The blocks of one word type. Idle and lent ones together take at most twice the most that was ever lent, so jobs of
/// ever new sizes do not pile them up.
pub struct Pool<W> {
    /// Oldest first.
    idle: Vec<Vec<W>>,
    lent_bytes: usize,
    most_lent_bytes: usize,
}

impl<W> Pool<W> {
    pub(super) const fn new() -> Self {
        Self { idle: Vec::new(), lent_bytes: 0, most_lent_bytes: 0 }
    }

    /// A block of `len` words or a few more. Without one, it counts the fresh block of `len` that the caller makes.
    pub(super) fn lend(&mut self, len: usize) -> Option<Vec<W>> {
        let fitting = self.idle.iter().rposition(|block| (len..=len + len / 4).contains(&block.len()));
        let block = fitting.map(|index| self.idle.remove(index));
        let bytes = block.as_ref().map_or(len, Vec::len) * size_of::<W>();
        self.lent_bytes += bytes;
        self.most_lent_bytes = self.most_lent_bytes.max(self.lent_bytes);
        if block.is_none() && bytes >= EVICTING_BYTES {
            self.idle.clear();
        }
        self.evict();
        block
    }

    /// Returns the block if it is too large to keep, so that the caller can free it outside the lock.
    pub(super) fn take_back(&mut self, block: Vec<W>) -> Option<Vec<W>> {
        let bytes = size_of_val(block.as_slice());
        self.lent_bytes -= bytes;
        if bytes > idle_limit() / 2 {
            return Some(block);
        }
        self.idle.push(block);
        self.evict();
        None
    }

    #[cfg(test)]
    pub fn idle_blocks(&mut self) -> &mut [Vec<W>] {
        &mut self.idle
    }

    fn idle_bytes(&self) -> usize {
        self.idle.iter().map(|block| size_of_val(block.as_slice())).sum()
    }

    fn evict(&mut self) {
        let room = idle_limit().min(self.most_lent_bytes.saturating_mul(2) - self.lent_bytes);
        while self.idle.len() > MOST_IDLE_BLOCKS || self.idle_bytes() > room {
            self.idle.remove(0);
        }
    }
}

fn idle_limit() -> usize {
    crate::idle::part_of_limit(32).min(MOST_IDLE_BYTES)
}
