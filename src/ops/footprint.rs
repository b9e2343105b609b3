//! The memory that numbers, lists and answers take, with what the allocator adds.

use super::value::Value;
use dashu_int::IBig;
use dashu_ratio::RBig;

/// A number in a [`Value`]'s list, unless that is a list of words.
pub const ITEM_BYTES: f64 = size_of::<Value>() as f64;
/// A list within a [`Value`], without its items: its own value, the rounding of its block, and what a writer notes.
pub const LIST_BYTES: f64 = ITEM_BYTES + 96.0;
/// A computation that waits beside others: its future, its request and its response, without their arrays.
pub const PENDING_BYTES: f64 = 4096.0;

/// What an integer of so many bits has on the heap. Up to two words it has nothing there. A longer one has room for an
/// eighth more, in a block that the allocator rounds up by as much as a quarter.
#[inline]
pub fn digit_bytes(bits: f64) -> f64 {
    if bits <= 128.0 { 0.0 } else { 32.0 + bits / 8.0 * 1.4 }
}

/// The most that computing a long integer, or writing it in decimal, takes at once.
pub fn long_work_bytes(bits: f64) -> f64 {
    12.0 * digit_bytes(bits)
}

/// An integer of so many bits, in a list.
pub fn integer_bytes(bits: f64) -> f64 {
    size_of::<IBig>() as f64 + digit_bytes(bits)
}

/// The length of an integer in bits, rounded up to whole words.
#[inline]
pub fn stored_bits(integer: &IBig) -> f64 {
    8.0 * size_of_val(integer.as_sign_words().1) as f64
}

/// What these integers have on the heap.
pub fn digits_of<'a>(integers: impl IntoIterator<Item = &'a IBig>) -> f64 {
    // Short ones are passed over, since a sum of floats is slow.
    let is_long = |integer: &&IBig| size_of_val(integer.as_sign_words().1) > size_of::<u128>();
    integers.into_iter().filter(is_long).map(|integer| digit_bytes(stored_bits(integer))).sum()
}

pub fn parts(fraction: &RBig) -> [&IBig; 2] {
    [fraction.numerator(), fraction.denominator().as_ibig()]
}

/// What a [`Value`] takes for each of these naturals.
pub fn natural_bytes(largest: u128) -> f64 {
    if largest <= u32::MAX.into() { size_of::<u32>() as f64 } else { ITEM_BYTES }
}
