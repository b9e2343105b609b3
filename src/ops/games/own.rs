//! Heap games whose moves the user has written as formulas.

use super::growth::Checkpoint;
use super::mex::Mex;
use super::solution::Solution;
use crate::error::{Error, Result, excerpt};
use crate::expr::{Bindings, Number};
use crate::ops::context::Context;
use crate::ops::given::{Bound, CompiledRule, OwnRules};
use std::time::{Duration, Instant};

const SLICE: Duration = Duration::from_millis(500);
/// The most cases that the rules may go through for one heap.
const MAX_CASES: u64 = 1 << 28;

impl CompiledRule {
    /// Whether the case is a move; if so, `parts` are the heaps that it leaves.
    fn applies(&self, values: &Bindings, heap: u64, parts: &mut Vec<u64>) -> Result<bool> {
        if self.condition.as_ref().map(|condition| condition.exact(values)).transpose()? == Some(Number::ZERO) {
            return Ok(false);
        }
        parts.clear();
        for part in &self.parts {
            let size = part.exact(values)?;
            parts.push(size.natural().filter(|&size| size < heap).ok_or_else(|| {
                let size = excerpt(&size.to_string());
                Error::invalid(format!("a part is {size}, and must be from 0 to n-1; an `if` can leave this case out"))
            })?);
        }
        Ok(true)
    }

    /// How many cases it has for the heap that ends `values`.
    fn cases(&self, values: &mut Bindings) -> Result<u64> {
        let admit = |cases, _| {
            if cases > MAX_CASES {
                return Err(Error::limit("a rule may have at most 2^28 cases for one heap"));
            }
            Ok(())
        };
        Ok(self.ranges.outline(values, admit)?.cells())
    }
}

fn values_for(own: &Bound<OwnRules>, heap: u64) -> Bindings {
    own.values.with(heap.into())
}

/// Tells `visit` the parts that each move from `heap` leaves.
pub fn for_each_option(own: &Bound<OwnRules>, heap: u64, visit: &mut impl FnMut(&[u64])) -> Result<()> {
    let mut values = values_for(own, heap);
    let mut parts = Vec::new();
    for (index, rule) in own.compiled.rules.iter().enumerate() {
        let mut case = |values: &mut Bindings| {
            if rule.applies(values, heap, &mut parts).map_err(|error| rule.ranges.at_cell(values, error))? {
                visit(&parts);
            }
            Ok(())
        };
        let outcome = rule.cases(&mut values).and_then(|_| rule.ranges.for_each(&mut values, &mut case));
        outcome.map_err(|error| error.at(format_args!("game: at [{index}]: n={heap}")))?;
    }
    Ok(())
}

/// Extends `values` to `len` heaps.
pub async fn values(context: &Context, own: &Bound<OwnRules>, mut values: Vec<u32>, len: usize) -> Result<Vec<u32>> {
    let name = || own.values.iter().fold(own.compiled.text.clone(), |name, value| format!("{name} {value}"));
    let mut checkpoint = Checkpoint::open(context, name, &mut values, len);
    let cases = |heap: usize| -> f64 {
        let of_rule = |rule: &CompiledRule| rule.cases(&mut values_for(own, heap as u64)).unwrap_or(0) as f64;
        own.compiled.rules.iter().map(of_rule).sum()
    };
    let mut options = Vec::new();
    let mut mex = Mex::default();
    let mut slice_started = Instant::now();
    for heap in values.len()..len {
        // A dry run thus checks the rules on the first heaps.
        if heap == 100 {
            context.plan_unknown_time();
            context.estimate(|| 60.0 * len as f64 * (5.0 + cases(len / 2))).await;
        }
        if slice_started.elapsed() >= SLICE {
            checkpoint.update(&values);
            let cost = |heaps: usize| heaps * (1 + cases(heaps) as usize);
            context.next_round_does(cost(heap)..cost(heap), cost(len));
            context.pause().await;
            slice_started = Instant::now();
        }
        options.clear();
        let mut visit = |parts: &[u64]| {
            drop_repeats_if_full(&mut options);
            options.push(parts.iter().fold(0, |xor, &part| xor ^ values[part as usize]));
        };
        for_each_option(own, heap as u64, &mut visit)?;
        values.push(mex.of(options.len(), options.iter().copied()));
    }
    Ok(values)
}

/// A heap may have far more options than there is memory for, but few of their values differ.
#[inline]
fn drop_repeats_if_full(options: &mut Vec<u32>) {
    const LEAST_FULL: usize = 1 << 18;
    if options.len() == options.capacity() && options.len() >= LEAST_FULL {
        options.sort_unstable();
        options.dedup();
        options.reserve(options.len());
    }
}

/// The lexicographically least move to a position of value `target`, without empty heaps.
pub fn least_move(own: &Bound<OwnRules>, solution: &Solution, heap: u64, target: u128) -> Result<Option<Vec<u64>>> {
    let mut least: Option<Vec<u64>> = None;
    for_each_option(own, heap, &mut |parts| {
        if parts.iter().fold(0, |xor, &part| xor ^ solution.value(part)) == target {
            let mut listed: Vec<u64> = parts.iter().copied().filter(|&part| part > 0).collect();
            listed.sort_unstable();
            least = least.take().into_iter().chain([listed]).min();
        }
    })?;
    Ok(least)
}
