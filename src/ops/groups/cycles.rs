//! Cycle types.

/// Pairs of a cycle length and how many cycles have it, by ascending length.
pub type CycleType = Vec<(u64, u64)>;

/// Sorts pairs of a length and a count, joins those of equal length, and drops empty ones.
pub fn normalize(cycles: &mut CycleType) {
    cycles.retain(|&(_, count)| count > 0);
    cycles.sort_unstable();
    cycles.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
        next.0 == kept.0
    });
}
