//! Coin-turning games without a closed form.

use super::Mex;
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;

const MAX_VALUE_BITS: u32 = 31;

/// A move turns at most `most` coins: each value is the least that is no XOR of fewer than `most` earlier ones.
pub fn values(most: u64, len: usize, memory: MemoryLimit) -> Result<Vec<u32>> {
    // For each number below a power of two, the fewest values that it is the XOR of. That is at most its bits.
    let mut fewest = vec![0u8];
    let mut values: Vec<u32> = Vec::new();
    let too_large = || Error::limit(format!("the values of this game outgrow {MAX_VALUE_BITS} bits"));
    if most.min(len as u64) > MAX_VALUE_BITS.into() {
        return Err(too_large());
    }
    while values.len() < len {
        let from = values.last().map_or(0, |&last| last as usize);
        let value = from + fewest[from..].iter().take_while(|&&count| u64::from(count) < most).count();
        values.push(value as u32);
        if values.len() == len {
            break;
        }
        if value < fewest.len() {
            // Each pair of numbers that differ by the value has one member with the value's top bit clear.
            let top = 1 << value.ilog2();
            for low in (0..fewest.len()).step_by(2 * top).flat_map(|first| first..first + top) {
                let (x, y) = (fewest[low], fewest[low ^ value]);
                (fewest[low], fewest[low ^ value]) = (x.min(y + 1), y.min(x + 1));
            }
        } else if value.ilog2() + 1 >= MAX_VALUE_BITS {
            return Err(too_large());
        } else {
            memory.admit(4.0 * value as f64, "this coin game")?;
            fewest.extend_from_within(..);
            fewest[value..].iter_mut().for_each(|count| *count += 1);
        }
    }
    Ok(values)
}

/// The lexicographically least set of at most `most` of the coins whose values XOR to `target`.
pub fn least_set(values: &[u32], most: usize, target: usize, memory: MemoryLimit) -> Result<Option<Vec<usize>>> {
    let bound = (values.iter().max().map_or(0, |&value| value as usize) + 1).next_power_of_two();
    if target >= bound {
        return Ok(None);
    }
    let most = most.min(values.len());
    memory.admit(4.0 * (bound * (most + 1)) as f64, "finding the move")?;
    // By count and by XOR: one more than the last coin at which such a set can start; 0 if none can.
    let mut latest = vec![vec![0u32; bound]; most + 1];
    latest.iter_mut().for_each(|latest| latest[0] = u32::MAX);
    for count in 1..=most {
        let [.., fewer, current] = &mut latest[..=count] else { unreachable!("count is at least 1") };
        for (after, &value) in (1..).zip(values) {
            for (xor, latest) in current.iter_mut().enumerate().skip(1) {
                *latest = if fewer[xor ^ value as usize] > after { after } else { *latest };
            }
        }
    }
    let (mut set, mut rest) = (Vec::new(), target);
    for (coin, &value) in values.iter().enumerate() {
        if rest != 0 && set.len() < most && latest[most - set.len() - 1][rest ^ value as usize] > coin as u32 + 1 {
            set.push(coin);
            rest ^= value as usize;
        }
    }
    Ok((rest == 0).then_some(set))
}

/// The sets of coins that can be turned with this one, each ascending.
pub fn offset_options(sets: &[Vec<u32>], coin: u64) -> impl Iterator<Item = impl Iterator<Item = u64>> {
    let possible = sets.iter().filter(move |set| u64::from(set[0]) <= coin);
    possible.map(move |set| set.iter().map(move |&distance| coin - u64::from(distance)))
}

pub fn offset_values(sets: &[Vec<u32>], mut values: Vec<u32>, len: usize) -> Vec<u32> {
    let mut mex = Mex::default();
    for coin in values.len()..len {
        let options =
            offset_options(sets, coin as u64).map(|set| set.fold(0, |xor, other| xor ^ values[other as usize]));
        values.push(mex.of(sets.len(), options));
    }
    values
}
