//! Games whose moves can leave three heaps.

use super::Mex;
use crate::error::Result;
use crate::kernel::Rules;
use crate::memory::MemoryLimit;

/// Three heaps are one heap, the smallest, and a pair whose distinct values are remembered by their sum.
pub fn values(
    rules: &Rules,
    leave_three: &[u32],
    mut values: Vec<u32>,
    len: usize,
    memory: MemoryLimit,
) -> Result<Vec<u32>> {
    let (mut pairs, mut stored, mut mex) = (Vec::<Vec<u32>>::new(), 0, Mex::default());
    let mut bound = 1;
    for heap in 0..len {
        let mut distinct: Vec<u32> = (1..=heap / 2).map(|part| values[part] ^ values[heap - part]).collect();
        distinct.sort_unstable();
        distinct.dedup();
        distinct.shrink_to_fit();
        stored += distinct.len();
        memory.admit(4.0 * stored as f64, "a hexadecimal game of this length")?;
        pairs.push(distinct);
        if heap == values.len() {
            let rests = |takes| Rules::rests(takes, heap as u64).map(|rest| rest as usize);
            let (known, pairs) = (&values, &pairs);
            let triples = |rest: usize| {
                (1..=rest / 3).flat_map(move |part| pairs[rest - part].iter().map(move |pair| pair ^ known[part]))
            };
            let options = (rules.leave_none.contains(&(heap as u32)).then_some(0).into_iter())
                .chain(rests(&rules.leave_one).map(|rest| known[rest]))
                .chain(rests(&rules.leave_two).flat_map(|rest| pairs[rest].iter().copied()))
                .chain(rests(leave_three).flat_map(triples));
            values.push(mex.of(bound, options));
        }
        bound = bound.max((values[heap] as usize + 1).next_power_of_two());
    }
    Ok(values)
}
