//! Periods that a table proves, by the test of Guy and Smith.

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
    // The test is that max(start, 1) + length is at most this.
    let reach = if rules.leave_two.is_empty() { len.checked_sub(take)? } else { (len + 1).checked_sub(take)? / 2 };

    // The Z algorithm, from the end: how many last values each shift matches.
    let from_end = |index: usize| values[len - 1 - index];
    let mut matched = vec![0u32; reach.max(1)];
    let (mut left, mut right) = (0, 0);
    for length in 1..reach {
        let mut count = if length < right { (right - length).min(matched[length - left] as usize) } else { 0 };
        while length + count < len && from_end(count) == from_end(length + count) {
            count += 1;
        }
        let start = len - length - count;
        if start.max(1) + length <= reach {
            return Some(Period { start, length });
        }
        matched[length] = count as u32;
        if length + count > right {
            (left, right) = (length, length + count);
        }
    }
    None
}
