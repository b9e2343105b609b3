//! Periods that a table proves, by the test of Guy and Smith.
//!
//! Let t be the largest take, and s at least 1. If G(n + p) = G(n) for s <= n < 2s + p + t - 1, then it holds for all
//! later n. For when a later heap n + p is split, its larger part is at least s + p, and can lose p stones without
//! changing its value; so by induction heaps n + p and n have options with the same values. A game without splits
//! needs only the t equalities from s on, since a value depends on just the t before it.

use crate::kernel::Rules;

/// G(n + length) = G(n) for every n from `start` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub start: usize,
    pub length: usize,
}

/// The least period, if `values` prove it.
pub fn prove(rules: &Rules, values: &[u32]) -> Option<Period> {
    let len = values.len();
    let take = rules.largest_take();
    // The table has enough equalities if max(start, 1) + length is at most this.
    let reach = if rules.leave_two.is_empty() { len.checked_sub(take)? } else { (len + 1).checked_sub(take)? / 2 };

    // The Z algorithm on the reversed table finds how many last values match under each shift, in linear time.
    let from_end = |index: usize| values[len - 1 - index];
    let mut matched = vec![0u32; reach.max(1)];
    // The match that has reached furthest back so far. Shifts inside it repeat what is known of smaller ones.
    let mut furthest = 0..0;
    for length in 1..reach {
        let mut count = 0;
        if length < furthest.end {
            count = (furthest.end - length).min(matched[length - furthest.start] as usize);
        }
        while length + count < len && from_end(count) == from_end(length + count) {
            count += 1;
        }
        let start = len - length - count;
        if start.max(1) + length <= reach {
            return Some(Period { start, length });
        }
        matched[length] = count as u32;
        if length + count > furthest.end {
            furthest = length..length + count;
        }
    }
    None
}
