//! A table under construction, and the marking of its heaps' options.
//!
//! `start` is always the first heap of the current block. A split is named by its smaller part.

use super::search::TILE;
use crate::arith::Word;
use crate::kernel::{Grundy, Rules, Sparsity};
use std::ops::{BitXor, Range};

/// Heaps that mark their options together: the other parts of their splits are then neighbours.
pub const GROUP: usize = 8;

/// Bytes after a row of marks, which a search may read.
pub const ROW_PADDING: usize = 64;

/// A type that holds Grundy values. The narrower, the more of them a vector compares.
pub trait Value: Word + BitXor<Output = Self> {
    #[inline(always)]
    fn index(self) -> usize {
        self.into() as usize
    }
}
impl<W: Word + BitXor<Output = W>> Value for W {}

pub struct Table<'a, V> {
    pub rules: &'a Rules,
    pub values: Vec<V>,
    /// The heaps that can be a smaller part, last first, so that splits are two runs in the same direction.
    pub reversed: Vec<V>,
    pub known: usize,
    /// A power of two above every value, and so above every option.
    pub bound: usize,
    pub sparsity: Option<Sparsity>,
    rare: Vec<(u32, V)>,
    /// Smaller parts whose splits are marked one by one, and how many of them are in use.
    witnesses: Vec<(u32, V)>,
    marks: usize,
}

/// The splits that one take allows a heap.
pub struct Splits {
    /// The two parts' sum.
    pub rest: usize,
    pub near: Range<usize>,
    /// Empty for all heaps of a group, or for none.
    pub far: Range<usize>,
}

impl<'a, V: Value> Table<'a, V> {
    /// `None` if a value does not fit.
    pub fn new(request: &'a Grundy, found: &[u32]) -> Option<Self> {
        let known = || request.known.iter().chain(found).copied();
        if known().any(|value| V::truncate(value.into()).index() != value as usize) {
            return None;
        }
        let mut table = Self {
            rules: &request.rules,
            values: vec![V::zeroed(); request.len + GROUP],
            reversed: vec![V::zeroed(); if request.rules.leave_two.is_empty() { 0 } else { request.len / 2 + 1 }],
            known: 0,
            bound: 1,
            sparsity: request.sparsity(),
            rare: Vec::new(),
            witnesses: Vec::new(),
            marks: 0,
        };
        known().for_each(|value| _ = table.push(value));
        table.choose_witnesses();
        Some(table)
    }

    /// Takes heaps value by value in turn. Splits at random would find the same few options over and over.
    fn choose_witnesses(&mut self) {
        let Some(&take) = self.rules.leave_two.last() else { return };
        let (mut occurrences, turns) = (vec![0u32; self.bound], 64);
        let mut ranked = Vec::new();
        for (heap, &value) in self.values[..self.known.saturating_sub(take as usize) / 2].iter().enumerate().skip(GROUP)
        {
            let rank = &mut occurrences[value.index()];
            if *rank < turns && self.sparsity.is_none_or(|sparsity| sparsity.is_common(heap, value.index() as u32)) {
                ranked.push((*rank, heap as u32, value));
                *rank += 1;
            }
        }
        ranked.sort_by_key(|&(rank, ..)| rank);
        self.witnesses = ranked.into_iter().map(|(_, heap, value)| (heap, value)).collect();
        self.marks = self.witnesses.len().min(self.bound);
    }

    /// Appends the next heap's value, if it fits.
    #[inline(always)]
    pub fn push(&mut self, value: u32) -> bool {
        let (heap, stored) = (self.known, V::truncate(value.into()));
        self.values[heap] = stored;
        if let Some(mirrored) = self.reversed.len().checked_sub(heap + 1) {
            self.reversed[mirrored] = stored;
        }
        if heap > 0 && self.sparsity.is_some_and(|sparsity| !sparsity.is_common(heap, value)) {
            self.rare.push((heap as u32, stored));
        }
        self.known += 1;
        self.bound = self.bound.max((value as usize + 1).next_power_of_two());
        stored.index() == value as usize
    }

    /// Moves `marks` towards where marking and searching cost about the same, given the tiles that a block wasted.
    pub fn retune(&mut self, tiles: usize, heaps: usize) {
        const MARKS_PER_TILE: usize = 120;
        let more = tiles * MARKS_PER_TILE > self.marks * heaps;
        let step = self.marks / 16 + 1;
        self.marks = if more { self.witnesses.len().min(self.marks + step) } else { self.marks.saturating_sub(step) };
    }

    /// Bytes from one heap's marks to the next one's. Room for every narrow value spares the bounds checks.
    #[inline(always)]
    pub fn row_len(&self) -> usize {
        ROW_PADDING + if size_of::<V>() < 4 { 1 << (8 * size_of::<V>()) } else { self.bound }
    }

    /// The take must be less than the heap.
    #[inline(always)]
    pub fn splits(&self, start: usize, heap: usize, take: usize) -> Splits {
        let rest = heap - take;
        let end = (rest - usize::from(self.rules.unequal)) / 2 + 1;
        let least_rest = rest.saturating_sub((heap - start) % GROUP);
        let first_far = GROUP.max((least_rest + GROUP).saturating_sub(start));
        let first_far = if least_rest <= 2 * (first_far + 1) { end } else { first_far };
        Splits { rest, near: 1..first_far, far: first_far..end }
    }

    #[inline(always)]
    pub fn splitting_takes(&self, heap: usize) -> impl Iterator<Item = usize> {
        self.rules.leave_two.iter().map(|&take| take as usize).take_while(move |&take| take < heap)
    }

    /// The takes to one heap that are far for the whole group from `first`, as a range of `leave_one`.
    #[inline(always)]
    fn far_takes(&self, start: usize, first: usize) -> Range<usize> {
        let below = |limit: usize| self.rules.leave_one.partition_point(|&take| (take as usize) < limit);
        let end = below(first);
        below(first + GROUP - start).min(end)..end
    }

    /// Marks, for the group from heap `first`: far moves to one heap, far splits with a rare part, and some others.
    #[inline(always)]
    pub fn mark_far(&self, start: usize, first: usize, seen: &mut Vec<u8>) {
        let row_len = self.row_len();
        seen.resize(seen.len().max(GROUP * row_len), 0);
        let (seen, values) = (&mut seen[..GROUP * row_len], self.values.as_slice());
        seen.chunks_exact_mut(row_len).for_each(|row| row[..self.bound].fill(0));
        self.mark_witnesses(start, first, seen);
        for &take in &self.rules.leave_one[self.far_takes(start, first)] {
            mark_group(seen, row_len, &values[first - take as usize..][..GROUP], V::zeroed());
        }
        for take in self.splitting_takes(first) {
            let Splits { rest, far, .. } = self.splits(start, first, take);
            // Fewer than a tile are all marked later.
            if far.len() + GROUP < TILE {
                continue;
            }

            // A rare part from `rest` on has a near one beside it.
            let from = |heap: usize| self.rare.partition_point(|&(rare, _)| (rare as usize) < heap);
            let halves = if self.rules.unequal {
                from(rest.div_ceil(2))..from((rest + GROUP).div_ceil(2))
            } else {
                from(rest)..from(rest)
            };
            for run in [from(far.start)..halves.start, halves.end..from(rest)] {
                for &(rare, value) in &self.rare[run] {
                    mark_group(seen, row_len, &values[rest - rare as usize..][..GROUP], value);
                }
            }
            for &(rare, value) in &self.rare[halves] {
                for lane in (0..GROUP).filter(|lane| rest + lane != 2 * rare as usize) {
                    seen[lane * row_len + (values[rest + lane - rare as usize] ^ value).index()] = 1;
                }
            }
        }
    }

    /// Marks the splits of the least take in empty rows. A larger take makes the same splits of a larger heap.
    #[inline(always)]
    fn mark_witnesses(&self, start: usize, first: usize, seen: &mut [u8]) {
        let (row_len, values) = (self.row_len(), self.values.as_slice());
        let Some(least) = self.splitting_takes(first).next() else { return };
        let Splits { rest, far, .. } = self.splits(start, first, least);
        if far.len() < TILE {
            return;
        }
        for &(witness, value) in
            self.witnesses[..self.marks].iter().filter(|(witness, _)| *witness as usize >= far.start)
        {
            mark_group(seen, row_len, &values[rest - witness as usize..][..GROUP], value);
        }
        for lane in (1..GROUP).rev() {
            let (earlier, row) = seen.split_at_mut(lane * row_len);
            for take in self.splitting_takes(least + lane + 1).skip(1) {
                for (mark, other) in row[..self.bound].iter_mut().zip(&earlier[(lane + least - take) * row_len..]) {
                    *mark |= other;
                }
            }
        }
    }

    /// Whether a near option has this value. If so, all near options have been marked.
    #[inline(always)]
    pub fn near_has(&self, start: usize, heap: usize, row: &mut [u8], value: usize) -> bool {
        let far = self.far_takes(start, heap - (heap - start) % GROUP);
        let takes = self.rules.leave_one[..far.start].iter().chain(&self.rules.leave_one[far.end..]);
        let unsplit =
            takes.take_while(|&&take| (take as usize) < heap).map(|&take| self.values[heap - take as usize].index());
        let unsplit = unsplit.chain(self.rules.leave_none.binary_search(&(heap as u32)).ok().map(|_| 0));
        // This is the part that threads cannot share, and comparing is much faster than marking.
        let mut least = V::truncate(unsplit.clone().all(|option| option != value).into());
        for take in self.splitting_takes(heap) {
            let Splits { rest, near, .. } = self.splits(start, heap, take);
            let (smaller, larger) =
                (&self.reversed[self.reversed.len() - near.end..], &self.values[rest + 1 - near.end..rest]);
            for (&smaller, &larger) in smaller.iter().zip(larger) {
                least = least.min(smaller ^ larger ^ V::truncate(value as u64));
            }
        }
        if least != V::zeroed() {
            return false;
        }
        unsplit.for_each(|option| row[option] = 1);
        for take in self.splitting_takes(heap) {
            let splits = self.splits(start, heap, take);
            self.mark_splits(splits.rest, splits.near, row);
        }
        true
    }

    #[inline(always)]
    pub fn mark_splits(&self, rest: usize, parts: Range<usize>, row: &mut [u8]) {
        if parts.is_empty() {
            return;
        }
        let larger = &self.values[rest + 1 - parts.end..=rest - parts.start];
        for (&smaller, &larger) in self.values[parts].iter().zip(larger.iter().rev()) {
            row[(smaller ^ larger).index()] = 1;
        }
    }
}

/// Works on whole machine words: taking lanes out of a vector would cost more than the stores.
#[inline(always)]
fn mark_group<V: Value>(seen: &mut [u8], row_len: usize, others: &[V], value: V) {
    let (bits, per_word) = (8 * size_of::<V>(), 8 / size_of::<V>());
    let repeated = value.into() * (u64::MAX / V::truncate(u64::MAX).into());
    for (word, others) in others[..GROUP].chunks_exact(per_word).enumerate() {
        let options = bytemuck::pod_read_unaligned::<u64>(bytemuck::cast_slice(others)) ^ repeated;
        for place in 0..per_word {
            let lane = word * per_word + if cfg!(target_endian = "little") { place } else { per_word - 1 - place };
            seen[lane * row_len + V::truncate(options >> (place * bits)).index()] = 1;
        }
    }
}
