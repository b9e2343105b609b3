//! Coin-turning games without a closed form.
//!
//! A position's value is the XOR of the values of its coins that show heads. So a coin's value is the least number that
//! is not the XOR of the other coins that some move turns with it.

use super::mex::Mex;
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;

const MAX_VALUE_BITS: u32 = 31;

/// A move turns at most `most` coins: each value is the least that is no XOR of fewer than `most` earlier ones.
pub fn values(most: u64, len: usize, memory: MemoryLimit) -> Result<Vec<u32>> {
    let too_large = || Error::limit(format!("the values of this game outgrow {MAX_VALUE_BITS} bits"));
    // The first `most` values are the powers of two.
    if most.min(len as u64) > MAX_VALUE_BITS.into() {
        return Err(too_large());
    }
    // For each number below a power of two, the fewest values that it is the XOR of. That is at most its bits.
    let mut fewest = vec![0u8];
    let mut values: Vec<u32> = Vec::new();
    while values.len() < len {
        // Counts only fall, so values never do.
        let from = values.last().map_or(0, |&last| last as usize);
        let value = from + fewest[from..].iter().take_while(|&&count| u64::from(count) < most).count();
        values.push(value as u32);
        if values.len() == len {
            break;
        }
        if value < fewest.len() {
            allow_value(&mut fewest, value);
            continue;
        }
        // The value is a new power of two, which each number from it on needs once.
        if value.ilog2() + 1 >= MAX_VALUE_BITS {
            return Err(too_large());
        }
        memory.admit(4.0 * value as f64, "this coin game")?;
        fewest.extend_from_within(..);
        for count in &mut fewest[value..] {
            *count += 1;
        }
    }
    Ok(values)
}

/// Lowers the `fewest` values that each number is the XOR of, now that `value` may be one of them.
fn allow_value(fewest: &mut [u8], value: usize) {
    // Each pair of numbers that differ by the value has one member with the value's top bit clear.
    let top = 1 << value.ilog2();
    for low in (0..fewest.len()).step_by(2 * top).flat_map(|first| first..first + top) {
        let high = low ^ value;
        let for_low = fewest[low];
        let for_high = fewest[high];
        fewest[low] = for_low.min(for_high + 1);
        fewest[high] = for_high.min(for_low + 1);
    }
}

/// The lexicographically least set of at most `most` of the coins whose values XOR to `target`.
///
/// It goes through the coins in order, and takes each one after which later coins can still complete the set.
pub fn least_set(values: &[u32], most: usize, target: usize, memory: MemoryLimit) -> Result<Option<Vec<usize>>> {
    let bound = (values.iter().max().map_or(0, |&value| value as usize) + 1).next_power_of_two();
    if target >= bound {
        return Ok(None);
    }
    let most = most.min(values.len());
    memory.admit(4.0 * (bound * (most + 1)) as f64, "finding the move")?;
    let latest = latest_starts(values, most, bound);
    let mut set = Vec::new();
    let mut rest = target;
    for (coin, &value) in values.iter().enumerate() {
        if rest == 0 || set.len() == most {
            break;
        }
        let can_be_completed = latest[most - set.len() - 1][rest ^ value as usize] > coin as u32 + 1;
        if can_be_completed {
            set.push(coin);
            rest ^= value as usize;
        }
    }
    Ok((rest == 0).then_some(set))
}

/// At `[count][xor]`, the latest coin, counted from 1, that starts a set of at most `count` coins with that XOR.
///
/// It is 0 where there is no such set. The empty set counts as starting after all coins.
fn latest_starts(values: &[u32], most: usize, bound: usize) -> Vec<Vec<u32>> {
    let mut latest = vec![vec![0u32; bound]; most + 1];
    for by_xor in &mut latest {
        by_xor[0] = u32::MAX;
    }
    for count in 1..=most {
        let [.., fewer, current] = &mut latest[..=count] else { unreachable!("count is at least 1") };
        for (coin, &value) in (1..).zip(values) {
            for (xor, start) in current.iter_mut().enumerate().skip(1) {
                // A choice of values in place of a branch lets this loop be vectorised.
                *start = if fewer[xor ^ value as usize] > coin { coin } else { *start };
            }
        }
    }
    latest
}

/// The sets of coins that can be turned with this one, each ascending, given descending `sets` of distances.
pub fn offset_options(sets: &[Vec<u32>], coin: u64) -> impl Iterator<Item = impl Iterator<Item = u64>> {
    let possible = sets.iter().filter(move |set| u64::from(set[0]) <= coin);
    possible.map(move |set| set.iter().map(move |&distance| coin - u64::from(distance)))
}

/// Extends `values` to `len` coins of the game that turns a coin and those at one of the `sets` of distances before it.
pub fn offset_values(sets: &[Vec<u32>], mut values: Vec<u32>, len: usize) -> Vec<u32> {
    let mut mex = Mex::default();
    for coin in values.len()..len {
        let options =
            offset_options(sets, coin as u64).map(|set| set.fold(0, |xor, other| xor ^ values[other as usize]));
        values.push(mex.of(sets.len(), options));
    }
    values
}
