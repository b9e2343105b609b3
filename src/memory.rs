//! A job's memory: its limit, and a ledger of what it holds.
//!
//! Whoever allocates something large reserves it in the ledger, and keeps the [`Reservation`] for as long as the memory.
//! So the parts of a job add up. Sizes are floats, so that absurd ones cannot overflow.

use crate::error::{Error, Result};
use std::cell::Cell;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

thread_local! {
    /// See [`most_admitted`].
    static MOST_ADMITTED: Cell<f64> = const { Cell::new(0.0) };
}

/// Does `work`, and also returns the most memory that was admitted on this thread meanwhile, with what was held.
///
/// Calls may nest, as they do when a waiting thread takes up another task. The inner one's memory is not the outer's.
pub fn most_admitted<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let outer = MOST_ADMITTED.replace(0.0);
    let output = work();
    (output, MOST_ADMITTED.replace(outer))
}

/// A limit, and how much of it was held when this was made.
#[derive(Clone, Copy)]
pub struct MemoryLimit {
    limit: u64,
    held: u64,
}

impl MemoryLimit {
    pub const fn new(bytes: u64) -> Self {
        Self { limit: bytes, held: 0 }
    }

    pub fn bytes(self) -> u64 {
        self.limit
    }

    pub fn free_bytes(self) -> u64 {
        self.limit.saturating_sub(self.held)
    }

    pub fn held_bytes(self) -> u64 {
        self.held
    }

    /// The same limit with so much more held.
    pub fn beside(self, bytes: u64) -> Self {
        Self { held: self.held.saturating_add(bytes), ..self }
    }

    /// Refuses work whose `bytes` do not fit beside what is held. It reserves nothing.
    pub fn admit(self, bytes: f64, what: impl Display) -> Result<()> {
        let needed = bytes + self.held as f64;
        if needed <= self.limit as f64 {
            MOST_ADMITTED.set(MOST_ADMITTED.get().max(needed));
            return Ok(());
        }
        let needed = describe_bytes(needed as u64);
        let limit = describe_bytes(self.limit);
        Err(Error::out_of_memory(format!("{what} needs at least {needed} of memory, and the limit is {limit}")))
    }
}

/// What one job holds. Its clones share the count.
#[derive(Clone)]
pub struct Ledger {
    limit: u64,
    held: Arc<AtomicU64>,
}

impl Ledger {
    pub fn new(limit: MemoryLimit) -> Self {
        Self { limit: limit.limit, held: Arc::new(AtomicU64::new(limit.held)) }
    }

    pub fn now(&self) -> MemoryLimit {
        MemoryLimit { limit: self.limit, held: self.held.load(Relaxed) }
    }

    /// Counts `bytes` as held until the reservation is dropped, or refuses them.
    pub fn reserve(&self, bytes: f64, what: impl Display) -> Result<Reservation> {
        self.now().admit(bytes, what)?;
        crate::idle::make_room_for(bytes as u64);
        self.held.fetch_add(bytes as u64, Relaxed);
        Ok(Reservation { held: self.held.clone(), bytes: bytes as u64 })
    }
}

#[must_use = "the memory counts as free again once this is dropped"]
#[derive(Debug)]
pub struct Reservation {
    held: Arc<AtomicU64>,
    bytes: u64,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.held.fetch_sub(self.bytes, Relaxed);
    }
}

/// As in `512 B` or `1.50 GiB`.
pub fn describe_bytes(bytes: u64) -> String {
    const UNITS: [&str; 6] = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    match bytes.checked_ilog(1024) {
        None | Some(0) => format!("{bytes} B"),
        Some(power) => format!("{:.2} {}", bytes as f64 / 1024f64.powi(power as i32), UNITS[power as usize - 1]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reservations_add_up_and_end_when_dropped() {
        let ledger = Ledger::new(MemoryLimit::new(3 << 20));
        let first = ledger.reserve(2f64.powi(21), "the first").unwrap();
        let refusal = ledger.reserve(2f64.powi(21), "the second").unwrap_err();
        assert_eq!(refusal.to_string(), "the second needs at least 4.00 MiB of memory, and the limit is 3.00 MiB");
        drop(first);
        assert!(ledger.reserve(2f64.powi(21), "the second").is_ok());
        assert_eq!(ledger.now().free_bytes(), 3 << 20);
    }

    #[test]
    fn sizes_are_described_in_powers_of_1024() {
        let described = [0, 1023, 1536, u64::MAX].map(describe_bytes);
        assert_eq!(described, ["0 B", "1023 B", "1.50 KiB", "16.00 EiB"]);
    }
}
