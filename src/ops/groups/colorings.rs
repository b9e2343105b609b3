//! Burnside's lemma. With a modulus m, sums are taken modulo m times the order, so that the division is exact.

use super::CycleType;
use super::group::Group;
use super::named::{Named, for_each_partition, for_pair_cycles};
use crate::arith::{Modulus, binomials};
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::ops::exact::admit_bits;
use dashu_base::BitTest;
use dashu_int::UBig;
use dashu_int::fast_div::ConstDivisor;
use std::collections::{BTreeMap, HashMap};

/// The most points, beyond those of the commonest colour, that are counted over.
const MAX_POINTS: u64 = 200_000_000;
/// The most factors of a binomial coefficient whose top does not fit in 64 bits.
const MAX_WIDE_FACTORS: u64 = 200_000;
/// The most ways to have used some colours that are kept apart.
const MAX_STATES: usize = 1 << 22;

/// Natural numbers, or their residues.
struct Totals(Option<ConstDivisor>);

impl Totals {
    fn new(modulus: Option<Modulus>, order: &UBig) -> Self {
        // The spare factor keeps the divisor above 1.
        Self(modulus.map(|modulus| ConstDivisor::new(order * modulus.get() * 2u8)))
    }

    fn pow(&self, base: &UBig, exponent: u64) -> Result<UBig> {
        match &self.0 {
            Some(divisor) => Ok(divisor.reduce(base.clone()).pow(&exponent.into()).residue()),
            None if *base <= UBig::ONE => Ok(base.pow(exponent.min(1) as usize)),
            None => {
                admit_bits(exponent.saturating_mul(base.bit_len() as u64 - 1)).map(|()| base.pow(exponent as usize))
            }
        }
    }

    /// By halves, so that exact multiplications are balanced.
    fn product(&self, factors: &[UBig]) -> UBig {
        let product = match factors.split_at(factors.len() / 2) {
            ([], rest) => rest.iter().product(),
            (left, right) => self.product(left) * self.product(right),
        };
        match &self.0 {
            Some(divisor) => product % divisor,
            None => product,
        }
    }

    /// The ways to arrange so many items of each kind, which are listed ascending.
    fn multinomial(&self, counts: &[u64]) -> Result<UBig> {
        let (total, most) = (counts.iter().sum::<u64>(), counts.last().copied().unwrap_or(0));
        if total - most <= 1000 {
            let placed =
                counts.iter().rev().scan(0, |placed, &count| Some((std::mem::replace(placed, *placed + count), count)));
            return Ok(self.product(
                &placed.skip(1).flat_map(|(before, count)| binomials::diagonal(before, &[count])).collect::<Vec<_>>(),
            ));
        }
        if total > MAX_POINTS {
            return Err(Error::limit(format!("counts: past {MAX_POINTS} points, all but 1000 must have one colour")));
        }
        if self.0.is_none() {
            admit_bits(
                counts
                    .iter()
                    .filter(|&&count| count > 0)
                    .map(|&count| count as f64 * (total as f64 / count as f64).log2())
                    .sum::<f64>() as u64,
            )?;
        }
        // Legendre's formula gives each prime's exponent.
        let in_factorial = |n: u64, prime: u64| {
            std::iter::successors(Some(n / prime), |&rest| (rest >= prime).then_some(rest / prime)).sum::<u64>()
        };
        let power = |prime: u64| {
            let large = counts.iter().rev().take_while(|&&count| count >= prime);
            let exponent = in_factorial(total, prime) - large.map(|&count| in_factorial(count, prime)).sum::<u64>();
            if exponent <= 1 { Ok(UBig::from(prime.pow(exponent as u32))) } else { self.pow(&prime.into(), exponent) }
        };
        let primes = num_prime::nt_funcs::primes(total + 1).into_iter().filter(|&prime| prime <= total);
        Ok(self.product(&primes.map(power).collect::<Result<Vec<_>>>()?))
    }
}

/// A number that is the count, or is congruent to it.
pub fn with_colors(group: &Group, colors: &UBig, modulus: Option<Modulus>) -> Result<UBig> {
    let mut by_cycles: BTreeMap<u64, UBig> = BTreeMap::new();
    let mut record = |cycles: u64, count: &UBig| {
        *by_cycles.entry(cycles).or_default() += count;
        Ok(())
    };
    match *group {
        Group::Named(Named::Symmetric(n @ 1..)) if !colors.is_zero() => return multisets(n, colors, modulus),
        Group::Named(Named::Symmetric(n)) => return Ok(u8::from(n == 0).into()),
        // Only the number of cycles matters, so they need not be sorted.
        Group::Named(Named::Graph(n)) => for_each_partition(n, &mut |cycles, count| {
            let mut on_pairs = 0;
            for_pair_cycles(cycles, |_, count| on_pairs += count);
            record(on_pairs, count)
        })?,
        _ => group.for_each_class(&mut |cycles, count| record(cycles.iter().map(|&(_, count)| count).sum(), count))?,
    }
    let order = group.order()?;
    let totals = Totals::new(modulus, &order);
    let fixed = by_cycles.into_iter().rev().map(|(cycles, count)| Ok(totals.pow(colors, cycles)? * count));
    Ok(fixed.sum::<Result<UBig>>()? / order)
}

/// C(n + colors - 1, n).
fn multisets(n: u64, colors: &UBig, modulus: Option<Modulus>) -> Result<UBig> {
    let bars = colors - UBig::ONE;
    let (fewer, more) = u64::try_from(&bars).ok().filter(|&bars| bars < n).map_or((n, bars), |bars| (bars, n.into()));
    if modulus.is_none() {
        admit_bits(fewer.saturating_mul((&more + fewer).bit_len() as u64))?;
    }
    match (modulus, u64::try_from(&more + fewer)) {
        (Some(modulus), Ok(sum)) if fewer <= MAX_POINTS => {
            Ok(binomials::diagonal_mod(modulus, sum - fewer, &[fewer])[0].into())
        }
        (Some(_), _) if fewer > MAX_WIDE_FACTORS => {
            Err(Error::limit("both N and colors are too large for symmetric:N"))
        }
        _ => {
            let orders = binomials::rising_product(0, fewer);
            Ok(Totals::new(modulus, &orders).product(&(1..=fewer).map(|step| &more + step).collect::<Vec<_>>())
                / orders)
        }
    }
}

/// A number that is the count, or is congruent to it.
pub fn with_counts(group: &Group, mut counts: Vec<u64>, modulus: Option<Modulus>, memory: MemoryLimit) -> Result<UBig> {
    let (used, degree) = (counts.iter().map(|&count| u128::from(count)).sum::<u128>(), group.degree());
    if used != degree.into() {
        return Err(Error::invalid(format!("counts sum to {used}, and the group acts on {degree} points")));
    }
    if let Group::Named(Named::Symmetric(_)) = group {
        return Ok(UBig::ONE);
    }
    counts.retain(|&count| count > 0);
    counts.sort_unstable();
    let (order, mut sum) = (group.order()?, UBig::ZERO);
    let totals = Totals::new(modulus, &order);
    group.for_each_class(&mut |cycles, count| {
        fixed_colorings(cycles, &counts, &totals, memory).map(|fixed| sum += fixed * count)
    })?;
    Ok(sum / order)
}

/// Colours the cycles one by one, except those of the commonest length, which a multinomial finishes.
///
/// What remains of the counts is kept sorted, since colours that are left equally often are interchangeable.
fn fixed_colorings(cycles: &CycleType, counts: &[u64], totals: &Totals, memory: MemoryLimit) -> Result<UBig> {
    let Some(&(last_len, _)) = cycles.iter().max_by_key(|&&(_, count)| count) else { return Ok(UBig::ONE) };
    let mut ways: HashMap<Vec<u64>, UBig> = [(counts.to_vec(), UBig::ONE)].into();
    let others = cycles.iter().rev().filter(|&&(len, _)| len != last_len);
    for len in others.flat_map(|&(len, count)| std::iter::repeat_n(len, count as usize)) {
        let mut next: HashMap<Vec<u64>, UBig> = HashMap::new();
        for (left, ways) in ways {
            let mut first = 0;
            for equal in left.chunk_by(|a, b| a == b) {
                if equal[0] >= len {
                    let mut after = left.clone();
                    after[first] -= len;
                    after[..=first].sort_unstable();
                    *next.entry(after).or_default() += &ways * equal.len();
                }
                first += equal.len();
            }
            memory.admit((next.len() * (160 + 16 * counts.len())) as f64, "counts")?;
            if next.len() > MAX_STATES {
                return Err(Error::limit("counts: there are too many ways to share these colours among the cycles"));
            }
        }
        ways = next;
    }
    let finish = |(left, ways): (Vec<u64>, UBig)| {
        Ok(totals.multinomial(&left.iter().map(|count| count / last_len).collect::<Vec<_>>())? * ways)
    };
    ways.into_iter().filter(|(left, _)| left.iter().all(|count| count % last_len == 0)).map(finish).sum()
}
