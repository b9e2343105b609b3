//! Grundy tables: a few options are marked one by one, and each value still missing is searched for with vectors.

use super::simd::{Simd, vectorized};
use crate::arith::{Buffer, Word};
use crate::kernel::{Grundy, Rules};
use std::ops::BitXor;

/// Splits marked one by one, for each possible value.
const MARKS_PER_VALUE: usize = 4;

pub fn extend<S: Simd>(simd: S, request: &Grundy) -> Buffer<u32> {
    let mut values = request.known.to_vec();
    vectorized!(simd, extend_while_fitting::<u8>(&request.rules, &mut values, request.len));
    vectorized!(simd, extend_while_fitting::<u16>(&request.rules, &mut values, request.len));
    vectorized!(simd, extend_while_fitting::<u32>(&request.rules, &mut values, request.len));
    values.into()
}

#[inline(always)]
fn extend_while_fitting<W: Word + BitXor<Output = W>>(rules: &Rules, values: &mut Vec<u32>, len: usize) {
    // Every option is below this power of two.
    let mut bound = (values.iter().max().map_or(0, |&max| max as usize) + 1).next_power_of_two();
    let fits = |bound: usize| (bound as u64 - 1) >> (8 * size_of::<W>()) == 0;
    if values.len() == len || !fits(bound) {
        return;
    }
    let (mut forward, mut backward) = (vec![W::zeroed(); len], vec![W::zeroed(); len]);
    for (heap, &value) in values.iter().enumerate() {
        (forward[heap], backward[len - 1 - heap]) = (W::truncate(value.into()), W::truncate(value.into()));
    }
    let mut seen = Vec::new();
    while values.len() < len && fits(bound) {
        let heap = values.len();
        seen.clear();
        seen.resize(bound, false);
        seen[0] = rules.leave_none.binary_search(&(heap as u32)).is_ok();
        for &take in rules.leave_one.iter().take_while(|&&take| (take as usize) < heap) {
            seen[values[heap - take as usize] as usize] = true;
        }
        let mut unmarked = Vec::new();
        for &take in rules.leave_two.iter().take_while(|&&take| (take as usize) < heap) {
            let rest = heap - take as usize;
            let splits = (rest - usize::from(rules.unequal)) / 2;
            let (small, large) = (&forward[1..][..splits], &backward[len - rest..][..splits]);
            let marked = splits.min(MARKS_PER_VALUE * bound);
            for (&a, &b) in small[..marked].iter().zip(large) {
                seen[(a ^ b).into() as usize] = true;
            }
            unmarked.push((&small[marked..], &large[marked..]));
        }
        let mut value = 0;
        'candidates: while value < bound {
            value += 1;
            if seen[value - 1] {
                continue;
            }
            for &(small, large) in &unmarked {
                if has_xor(small, large, W::truncate(value as u64 - 1)) {
                    continue 'candidates;
                }
            }
            value -= 1;
            break;
        }
        values.push(value as u32);
        (forward[heap], backward[len - 1 - heap]) = (W::truncate(value as u64), W::truncate(value as u64));
        bound = bound.max((value + 1).next_power_of_two());
    }
}

#[inline(always)]
fn has_xor<W: Word + BitXor<Output = W>>(a: &[W], b: &[W], target: W) -> bool {
    for (a, b) in a.chunks(256).zip(b.chunks(256)) {
        let mut least = W::truncate(u64::MAX);
        for (&a, &b) in a.iter().zip(b) {
            least = least.min(a ^ b ^ target);
        }
        if least == W::zeroed() {
            return true;
        }
    }
    false
}
