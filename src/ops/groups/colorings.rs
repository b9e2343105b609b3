//! Burnside's lemma: the colourings up to symmetry are the mean, over the group's elements, of those that each fixes.
//!
//! An element fixes a colouring exactly if each of its cycles has one colour.

use super::cycles::CycleType;
use super::group::Group;
use super::named::{Named, for_each_partition, for_pair_cycles};
use super::totals::{MAX_POINTS, Totals};
use crate::arith::{Modulus, binomials};
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::ops::exact::admit_bits;
use crate::ops::footprint::{digit_bytes, integer_bytes};
use dashu_base::BitTest;
use dashu_int::UBig;
use std::collections::{BTreeMap, HashMap};

/// The most factors of a binomial coefficient whose top does not fit in 64 bits.
const MAX_WIDE_FACTORS: u64 = 200_000;
/// The most ways to have used some colours that are kept apart.
const MAX_STATES: usize = 1 << 22;

/// The colourings with any of so many colours at each point. With a modulus, a number congruent to that.
pub fn with_colors(group: &Group, colors: &UBig, modulus: Option<Modulus>, memory: MemoryLimit) -> Result<UBig> {
    if let Group::Named(Named::Symmetric(n)) = *group {
        if n == 0 || colors.is_zero() {
            return Ok(u8::from(n == 0).into());
        }
        return multisets(n, colors, modulus, memory);
    }
    let elements_by_cycles = count_elements_by_cycles(group)?;
    let order = group.order()?;
    let totals = Totals::new(modulus, &order);
    let mut sum = UBig::ZERO;
    // The largest power comes first, so that an answer too long for the limit is refused at once.
    for (cycles, elements) in elements_by_cycles.into_iter().rev() {
        sum += totals.pow(colors, cycles)? * elements;
    }
    Ok(sum / order)
}

/// For each number of cycles, how many elements have that many.
fn count_elements_by_cycles(group: &Group) -> Result<BTreeMap<u64, UBig>> {
    let mut by_cycles: BTreeMap<u64, UBig> = BTreeMap::new();
    let mut record = |cycles: u64, elements: &UBig| {
        *by_cycles.entry(cycles).or_default() += elements;
        Ok(())
    };
    if let Group::Named(Named::Graph(n)) = *group {
        // This spares sorting the cycles on pairs, since only their number matters.
        for_each_partition(n, &mut |cycles, elements| {
            let mut on_pairs = 0;
            for_pair_cycles(cycles, |_, count| on_pairs += count);
            record(on_pairs, elements)
        })?;
    } else {
        group.for_each_class(&mut |cycles, elements| record(cycles.iter().map(|&(_, count)| count).sum(), elements))?;
    }
    Ok(by_cycles)
}

/// The multisets of n colours: C(n + colors - 1, n), the arrangements of n stars and colors - 1 bars.
fn multisets(n: u64, colors: &UBig, modulus: Option<Modulus>, memory: MemoryLimit) -> Result<UBig> {
    let bars = colors - UBig::ONE;
    let (fewer, more) = match u64::try_from(&bars) {
        Ok(bars) if bars < n => (bars, UBig::from(n)),
        _ => (n, bars),
    };
    let places = &more + fewer;
    if let Some(modulus) = modulus {
        if let Ok(places) = u64::try_from(&places)
            && fewer <= MAX_POINTS
        {
            return Ok(binomials::diagonal_mod(modulus, places - fewer, &[fewer])[0].into());
        }
        if fewer > MAX_WIDE_FACTORS {
            return Err(Error::limit("both N and colors are too large for symmetric:N"));
        }
    } else {
        admit_bits(fewer.saturating_mul(places.bit_len() as u64))?;
    }
    memory.admit(fewer as f64 * (integer_bytes(places.bit_len() as f64) + 32.0), "the number of multisets")?;
    let denominator = binomials::rising_product(0, fewer);
    let factors: Vec<UBig> = (1..=fewer).map(|step| &more + step).collect();
    Ok(Totals::new(modulus, &denominator).product(&factors) / denominator)
}

/// The colourings that use each colour on its count of points. With a modulus, a number congruent to that.
pub fn with_counts(group: &Group, mut counts: Vec<u64>, modulus: Option<Modulus>, memory: MemoryLimit) -> Result<UBig> {
    let used: u128 = counts.iter().map(|&count| u128::from(count)).sum();
    let degree = group.degree();
    if used != degree.into() {
        return Err(Error::invalid(format!("counts sum to {used}, and the group acts on {degree} points")));
    }
    if let Group::Named(Named::Symmetric(_)) = group {
        return Ok(UBig::ONE);
    }
    counts.retain(|&count| count > 0);
    counts.sort_unstable();
    let order = group.order()?;
    let totals = Totals::new(modulus, &order);
    let mut sum = UBig::ZERO;
    group.for_each_class(&mut |cycles, elements| {
        sum += fixed_colorings(cycles, &counts, &totals, memory)? * elements;
        Ok(())
    })?;
    Ok(sum / order)
}

/// For each list of the counts that are left of the colours, the ways to have coloured the cycles so far.
///
/// The lists are kept sorted, since colours that are left equally often are interchangeable.
type States = HashMap<Vec<u64>, UBig>;

/// The colourings with these counts that an element with these cycles fixes.
///
/// It colours the cycles one by one, except those of the commonest length, which a multinomial coefficient finishes.
fn fixed_colorings(cycles: &CycleType, counts: &[u64], totals: &Totals, memory: MemoryLimit) -> Result<UBig> {
    let Some(&(commonest_len, _)) = cycles.iter().max_by_key(|&&(_, count)| count) else { return Ok(UBig::ONE) };
    let mut states: States = [(counts.to_vec(), UBig::ONE)].into();
    for &(len, count) in cycles.iter().rev().filter(|&&(len, _)| len != commonest_len) {
        for _ in 0..count {
            states = color_one_cycle(states, len, memory)?;
        }
    }
    let mut fixed = UBig::ZERO;
    for (left, ways) in states {
        if left.iter().all(|count| count % commonest_len == 0) {
            let cycles_of_each_color: Vec<u64> = left.iter().map(|count| count / commonest_len).collect();
            fixed += totals.multinomial(&cycles_of_each_color, memory)? * ways;
        }
    }
    Ok(fixed)
}

fn color_one_cycle(states: States, len: u64, memory: MemoryLimit) -> Result<States> {
    let mut next = States::new();
    let earlier_states = states.len();
    for (left, ways) in states {
        // The first colour of each run of equal counts stands for the whole run.
        let mut first = 0;
        for run in left.chunk_by(|a, b| a == b) {
            if left[first] >= len {
                let mut after = left.clone();
                after[first] -= len;
                after[..=first].sort_unstable();
                *next.entry(after).or_default() += &ways * run.len();
            }
            first += run.len();
        }
        // A map that grows has its old table and its new one, each with spare slots.
        let state_bytes = 176.0 + 10.0 * left.len() as f64 + digit_bytes(ways.bit_len() as f64);
        memory.admit((earlier_states + next.len()) as f64 * state_bytes, "counts")?;
        if next.len() > MAX_STATES {
            return Err(Error::limit("counts: there are too many ways to share these colours among the cycles"));
        }
    }
    Ok(next)
}
