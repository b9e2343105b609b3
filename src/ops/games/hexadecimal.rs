//! Games whose moves can leave three heaps.
//!
//! Three heaps are the smallest of them and a pair. The pairs with a given sum have few distinct values, which are
//! remembered, so the triples of a heap cost far less than their quadratic number.

use super::mex::Mex;
use crate::error::Result;
use crate::kernel::Rules;
use crate::memory::MemoryLimit;

/// Extends `values` to `len` heaps. `leave_three` has the takes that may leave three non-empty heaps.
pub fn values(
    rules: &Rules,
    leave_three: &[u32],
    mut values: Vec<u32>,
    len: usize,
    memory: MemoryLimit,
) -> Result<Vec<u32>> {
    // For each number of stones, the distinct values of its splits in two.
    let mut pair_values: Vec<Vec<u32>> = Vec::new();
    let mut stored = 0;
    let mut mex = Mex::default();
    // A power of two above every value so far, and so above every option.
    let mut bound = 1;
    for heap in 0..len {
        let distinct = distinct_pair_values(&values, heap);
        // With what a list takes beside its values.
        stored += distinct.len() + distinct.len() / 8 + 8;
        memory.admit(4.0 * stored as f64, "a hexadecimal game of this length")?;
        pair_values.push(distinct);
        if heap == values.len() {
            let value = mex.of(bound, options(rules, leave_three, &values, &pair_values));
            values.push(value);
        }
        bound = bound.max((values[heap] as usize + 1).next_power_of_two());
    }
    Ok(values)
}

fn distinct_pair_values(values: &[u32], stones: usize) -> Vec<u32> {
    let mut distinct: Vec<u32> = (1..=stones / 2).map(|part| values[part] ^ values[stones - part]).collect();
    distinct.sort_unstable();
    distinct.dedup();
    distinct.shrink_to_fit();
    distinct
}

/// The values of the options of the heap that follows the `known` ones, with repeats.
fn options<'a>(
    rules: &'a Rules,
    leave_three: &'a [u32],
    known: &'a [u32],
    pair_values: &'a [Vec<u32>],
) -> impl Iterator<Item = u32> {
    let heap = known.len();
    let rests = move |takes| Rules::rests(takes, heap as u64).map(|rest| rest as usize);
    let triple_values = move |rest: usize| {
        (1..=rest / 3).flat_map(move |part| pair_values[rest - part].iter().map(move |pair| pair ^ known[part]))
    };
    let to_no_heap = rules.leave_none.contains(&(heap as u32)).then_some(0);
    let to_one_heap = rests(&rules.leave_one).map(|rest| known[rest]);
    let to_two_heaps = rests(&rules.leave_two).flat_map(|rest| pair_values[rest].iter().copied());
    let to_three_heaps = rests(leave_three).flat_map(triple_values);
    to_no_heap.into_iter().chain(to_one_heap).chain(to_two_heaps).chain(to_three_heaps)
}
