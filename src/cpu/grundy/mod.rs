//! Grundy tables of heap games.
//!
//! Heaps go in blocks. First, in parallel, each finds the least value that its *far* options lack: those that lie
//! wholly before the block. Then, in order, each adds its few *near* options, and searches on if they have that value.

mod search;
mod table;

use super::simd::{Simd, vectorized};
use crate::kernel::Grundy;
use rayon::prelude::*;
use std::cell::Cell;
use table::{GROUP, ROW_PADDING, Table, Value};

/// Before this heap, a block is too little work to share out.
const FIRST_SHARED_HEAP: usize = 1 << 13;
const MAX_BLOCK: usize = 1024;

thread_local! {
    /// The rows that a thread marks in. They are sparse, and stay in its own cache.
    static MARKS: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// The new values, found by up to `threads` threads.
pub fn extend<S: Simd>(simd: S, request: &Grundy, threads: usize) -> Vec<u32> {
    let mut found = Vec::with_capacity(request.len - request.known.len());
    extend_while_fitting::<S, u8>(simd, request, threads, &mut found);
    extend_while_fitting::<S, u16>(simd, request, threads, &mut found);
    extend_while_fitting::<S, u32>(simd, request, threads, &mut found);
    found
}

/// What the far options of `GROUP` consecutive heaps show.
struct Group {
    /// For each heap, a byte for each value that an option is known to have.
    seen: Vec<u8>,
    /// For each heap, the least value that no far option has.
    missing: [usize; GROUP],
    spare_tiles: usize,
}

fn extend_while_fitting<S: Simd, V: Value>(simd: S, request: &Grundy, threads: usize, found: &mut Vec<u32>) {
    if request.known.len() + found.len() == request.len {
        return;
    }
    let Some(mut table) = Table::<V>::new(request, found) else { return };
    let has_far_work = !request.rules.leave_two.is_empty() || request.rules.leave_one.len() >= 512;
    let mut groups: Vec<Group> = Vec::new();
    while table.known < request.len {
        let shared = threads > 1 && has_far_work && table.known >= FIRST_SHARED_HEAP;
        let block = if shared { (128 * threads).min(MAX_BLOCK) } else { GROUP }.min(request.len - table.known);
        let empty = || Group { seen: Vec::new(), missing: [0; GROUP], spare_tiles: 0 };
        groups.resize_with(block.div_ceil(GROUP), empty);
        let (start, bound, row_len) = (table.known, table.bound, table.bound + ROW_PADDING);
        let survey = |(index, group): (usize, &mut Group)| {
            let first = start + index * GROUP;
            let mut marks = MARKS.take();
            group.seen.resize(GROUP * row_len, 0);
            vectorized!(simd, {
                table.mark_far(start, first, &mut marks);
                let rows = marks.chunks_exact_mut(table.row_len()).zip(group.seen.chunks_exact_mut(row_len));
                for (((row, kept), missing), heap) in rows.zip(&mut group.missing).zip(first..request.len) {
                    *missing = table.least_missing(start, heap, row, 0, &mut group.spare_tiles);
                    kept[..bound].copy_from_slice(&row[..bound]);
                }
            });
            MARKS.set(marks);
        };
        if shared {
            groups.par_iter_mut().enumerate().with_max_len(1).for_each(survey);
        } else {
            groups.iter_mut().enumerate().for_each(survey);
        }

        let fits = vectorized!(simd, 'block: {
            // A larger bound outdates the marks of the heaps after it.
            while table.known < start + block && table.bound == bound {
                let (heap, lane) = (table.known, (table.known - start) % GROUP);
                let group = &mut groups[(heap - start) / GROUP];
                let (row, mut value) = (&mut group.seen[lane * row_len..][..row_len], group.missing[lane]);
                if value < bound && table.near_has(start, heap, row, value) {
                    value = table.least_missing(start, heap, row, value, &mut group.spare_tiles);
                }
                found.push(value as u32);
                if !table.push(value as u32) {
                    break 'block false;
                }
            }
            true
        });
        if !fits {
            return;
        }
        table.retune(groups.iter_mut().map(|group| std::mem::take(&mut group.spare_tiles)).sum(), block);
    }
}
