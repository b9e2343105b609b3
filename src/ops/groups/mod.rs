//! Permutation groups: their orbits, their cycle types, and colourings up to symmetry.

mod chain;
mod colorings;
mod group;
mod named;
mod operations;
mod totals;

pub use operations::{CycleClass, CycleIndex, GroupOrbits, Orbits, Polya};

/// Pairs of a cycle length and how many cycles have it, by ascending length.
type CycleType = Vec<(u64, u64)>;

/// Sorts pairs of a length and a count, joins those of equal length, and drops empty ones.
fn normalize(cycles: &mut CycleType) {
    cycles.retain(|&(_, count)| count > 0);
    cycles.sort_unstable();
    cycles.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
        next.0 == kept.0
    });
}
