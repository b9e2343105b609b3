//! Counts the digits of a file's long numbers against the memory.
//!
//! A reader counts only its entries, which may take half of the free memory. Their digits may take the other half.

use crate::arith::Modulus;
use crate::error::Result;
use crate::expr::Number;
use crate::formats::collect::Collector;
use crate::memory::MemoryLimit;
use crate::ops::Storage;

/// A number of up to so many bits lies within its entry.
const INLINE_BITS: u64 = 128;
/// The allocator's share of a longer one.
const BLOCK_BYTES: f64 = 32.0;
/// What parsing a number takes for each of its characters.
const PARSING_BYTES: f64 = 8.0;
/// Parsing a token up to this long takes nothing worth counting.
const SHORT_TOKEN: usize = 64;

pub struct Metered<C> {
    numbers: C,
    memory: MemoryLimit,
    digit_bytes: f64,
}

impl<C> Metered<C> {
    pub fn new(numbers: C, memory: MemoryLimit) -> Self {
        Self { numbers, memory, digit_bytes: 0.0 }
    }

    fn admit(&self, working_bytes: f64) -> Result<()> {
        self.memory.admit(2.0 * (self.digit_bytes + working_bytes), "an array of such long numbers")
    }
}

impl<C: Collector> Collector for Metered<C> {
    #[inline(always)]
    fn push_word(&mut self, negative: bool, magnitude: u64) {
        self.numbers.push_word(negative, magnitude);
    }

    fn push_number(&mut self, number: Number) -> Result<()> {
        if self.modulus().is_none() && number.bits() > INLINE_BITS {
            // `bits` is the longer part of a fraction, and its other part may be as long.
            let parts = if number.is_integer() { 1.0 } else { 2.0 };
            self.digit_bytes += parts * (BLOCK_BYTES + number.bits() as f64 / 6.0);
            self.admit(0.0)?;
        }
        self.numbers.push_number(number)
    }

    fn discard(&mut self, count: usize) {
        self.numbers.discard(count);
    }

    fn reserve(&mut self, count: usize) {
        self.numbers.reserve(count);
    }

    fn finish(self) -> Storage {
        self.numbers.finish()
    }

    fn modulus(&self) -> Option<Modulus> {
        self.numbers.modulus()
    }

    fn parse(&self, text: &str) -> Result<Number> {
        self.numbers.parse(text)
    }

    fn check_decimal(&self, token: &[u8]) -> Result<()> {
        self.numbers.check_decimal(token)
    }

    fn admit_token(&self, token: &[u8]) -> Result<()> {
        if token.len() <= SHORT_TOKEN { Ok(()) } else { self.admit(PARSING_BYTES * token.len() as f64) }
    }
}
