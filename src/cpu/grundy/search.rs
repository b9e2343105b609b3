//! The vectorised mex: unmarked values are looked for among the remaining splits, several at a time.

use super::table::{Table, Value};

/// Splits compared between looks at the outcome.
pub const TILE: usize = 256;
/// Values looked for at once. They share the loads.
const SLOTS: usize = 4;

impl<V: Value> Table<'_, V> {
    /// The least value from `from` on that is neither marked in `row` nor that of a far split.
    ///
    /// `spare_tiles` counts the tiles that more marks might have saved.
    #[inline(always)]
    pub fn least_missing(
        &self,
        start: usize,
        heap: usize,
        row: &mut [u8],
        from: usize,
        spare_tiles: &mut usize,
    ) -> usize {
        let (mut all_tiles, mut takes) = (0, 0);
        for take in self.splitting_takes(heap) {
            let splits = self.splits(start, heap, take);
            takes += 1;
            match splits.far.len() {
                ..TILE => self.mark_splits(splits.rest, splits.far, row),
                len => all_tiles += len.div_ceil(TILE),
            }
        }
        if all_tiles == 0 {
            return first_unmarked(row, from, self.bound);
        }

        // The tiles are visited in a circle. A value enters at any point, and is missing if it goes all the way round.
        let (mut targets, mut tiles_left) = ([V::zeroed(); SLOTS], [0; SLOTS]);
        let (mut next, mut least, mut visited, mut needed) = (from, self.bound, 0, 0);
        let (mut take_index, mut rest, mut parts) = (takes - 1, 0, 0..0);
        loop {
            for slot in 0..SLOTS {
                if tiles_left[slot] > 0 && targets[slot].index() < least {
                    continue;
                }
                (tiles_left[slot], next) = (0, first_unmarked(row, next, least));
                if next >= least {
                    continue;
                }
                if self.sparsity.is_some_and(|sparsity| sparsity.is_common(heap, next as u32)) {
                    // The rare heaps have marked every such option.
                    least = next;
                } else {
                    (targets[slot], tiles_left[slot], next) = (V::truncate(next as u64), all_tiles, next + 1);
                }
            }
            // An empty slot wraps round to the largest value.
            let timeout = tiles_left
                .map(|left: usize| left.wrapping_sub(1))
                .into_iter()
                .fold(usize::MAX, usize::min)
                .wrapping_add(1);
            if timeout == 0 {
                *spare_tiles += visited - needed;
                return least;
            }
            let (mut hits, mut run) = ([false; SLOTS], 0);
            while run < timeout && hits == [false; SLOTS] {
                while parts.start >= parts.end {
                    take_index = if take_index + 1 == takes { 0 } else { take_index + 1 };
                    let splits = self.splits(start, heap, self.rules.leave_two[take_index] as usize);
                    (rest, parts) = (splits.rest, if splits.far.len() < TILE { 0..0 } else { splits.far });
                }
                // The last tile is moved back to end with the splits.
                parts.start = parts.end.min(parts.start + TILE);
                let smaller = &self.reversed[self.reversed.len() - parts.start..];
                hits = find(&smaller[..TILE], &self.values[rest + 1 - parts.start..][..TILE], targets);
                (0..SLOTS).for_each(|slot| hits[slot] &= tiles_left[slot] > 0);
                run += 1;
            }
            visited += run;
            for slot in 0..SLOTS {
                if hits[slot] {
                    (row[targets[slot].index()], tiles_left[slot]) = (1, 0);
                } else if tiles_left[slot] == run {
                    (least, needed) = (least.min(targets[slot].index()), all_tiles);
                }
                tiles_left[slot] = tiles_left[slot].saturating_sub(run);
            }
        }
    }
}

/// Which of the targets is the XOR of some matching pair. Minima keep the loop in plain vector operations.
#[inline(always)]
fn find<V: Value>(a: &[V], b: &[V], targets: [V; SLOTS]) -> [bool; SLOTS] {
    let mut least = [V::truncate(u64::MAX); SLOTS];
    for (&a, &b) in a.iter().zip(b) {
        for (least, &target) in least.iter_mut().zip(&targets) {
            *least = (*least).min(a ^ b ^ target);
        }
    }
    least.map(|least| least == V::zeroed())
}

/// At most `end`. Marks are 1, and the row has a word to spare after `end`.
#[inline(always)]
fn first_unmarked(row: &[u8], mut from: usize, end: usize) -> usize {
    while from < end {
        let unmarked =
            !u64::from_le_bytes(*row[from..].first_chunk().expect("rows are padded")) & 0x0101_0101_0101_0101;
        if unmarked != 0 {
            return end.min(from + unmarked.trailing_zeros() as usize / 8);
        }
        from += 8;
    }
    end
}
