//! Blocked LU on the device. A matrix goes up once, and nothing comes back before its last panel.

use super::program::{Arithmetic, program};
use super::recording::{LANES, Recording, Storage};
use super::ring::Ring;
use super::{Span, batches};
use crate::arith::{Buffer, PrimePower, Residues, inverse_mod_word};
use crate::error::Result;
use crate::kernel::{Det, Determinants, Factors};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// Columns per panel, as in `det/shared.wgsl`.
const WIDTH: usize = 32;
/// The side of a workgroup's tile, as in `det/update.wgsl`.
const TILE: usize = 64;
/// Up to this order, one invocation factors a whole matrix.
const SMALL_ORDER: usize = 16;
/// Entries per batch of a stack, to keep dispatches short.
const BATCH_ENTRIES: usize = 1 << 26;

/// `Request` in `det/shared.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Descriptor {
    ring: Ring,
    prime_inverse: u64,
    largest_quotient: u64,
    end: u32,
    padding: u32,
}

impl Descriptor {
    fn new(ring: PrimePower, end: usize) -> Self {
        let largest = if ring.modulus.is_narrow() { u32::MAX.into() } else { u64::MAX };
        Self {
            ring: Ring::new(ring.modulus),
            prime_inverse: inverse_mod_word(ring.prime | 1),
            largest_quotient: largest / ring.prime,
            end: end as u32,
            padding: 0,
        }
    }
}

/// Columns of all matrices of a batch, in one binding.
struct Strip {
    cols: Range<usize>,
    storage: Storage,
}

fn panel_bytes(order: usize, word: usize) -> usize {
    (order + 2) * WIDTH * word
}

pub fn fits(request: &Det, binding_bytes: usize) -> bool {
    panel_bytes(request.order, request.ring.modulus.word_bytes()) <= binding_bytes
}

pub fn run(recording: &mut Recording, requests: &[&Det], evidence: bool) -> Result<Vec<Determinants>> {
    let (n, word) = (requests[0].order, requests[0].ring.modulus.word_bytes());
    let blank = |request: &&Det| {
        let (modulus, count) = (request.ring.modulus, request.count());
        let factors =
            || Factors { lu: Residues::scratch(modulus, count * n * n), stride: n, swaps: Buffer::scratch(count * n) };
        Determinants {
            values: Residues::scratch(modulus, count),
            factors: request.needs_factors(evidence).then(factors),
        }
    };
    let mut results: Vec<Determinants> = requests.iter().map(blank).collect();
    let largest_share = if n <= SMALL_ORDER { size_of::<Descriptor>() } else { panel_bytes(n, word) }.max(n * n * word);
    let capacity = (recording.binding_bytes() / largest_share).min(BATCH_ENTRIES / (n * n));
    for spans in batches(requests.iter().map(|request| request.count()), capacity, 0) {
        let batch = Batch::upload(recording, requests, &spans);
        batch.factor(recording)?;
        batch.download(recording, &spans, &mut results)?;
    }
    Ok(results)
}

struct Batch {
    order: usize,
    word: usize,
    matrices: usize,
    arithmetic: Arithmetic,
    descriptors: Storage,
    strips: Vec<Strip>,
    panels: Storage,
    swaps: Storage,
    determinants: Storage,
}

impl Batch {
    fn upload(recording: &mut Recording, requests: &[&Det], spans: &[Span]) -> Self {
        let (n, modulus) = (requests[0].order, requests[0].ring.modulus);
        let word = modulus.word_bytes();
        let mut matrices = 0;
        let describe = |span: &Span| {
            matrices += span.items.len();
            Descriptor::new(requests[span.request].ring, matrices)
        };
        let descriptors = recording.upload(&spans.iter().map(describe).collect::<Vec<_>>());

        let room = recording.binding_bytes() / (matrices * n * word);
        let strip_cols = if room >= n { n } else { room / WIDTH * WIDTH };
        let upload_strip = |first: usize| {
            let cols = first..n.min(first + strip_cols);
            let storage = recording.allocate(matrices * n * cols.len() * word);
            let entries = spans.iter().map(|span| &requests[span.request].entries.bytes()[span.scaled(n * n * word)]);
            if cols.len() == n {
                recording.write_all(&storage, entries);
            } else {
                let rows = entries.flat_map(|entries| entries.chunks(n * word));
                recording.write_all(&storage, rows.map(|row| &row[cols.start * word..cols.end * word]));
            }
            Strip { cols, storage }
        };
        Self {
            order: n,
            word,
            matrices,
            arithmetic: Arithmetic::of(modulus),
            descriptors,
            strips: (0..n).step_by(strip_cols).map(upload_strip).collect(),
            panels: recording.allocate(if n <= SMALL_ORDER { 0 } else { matrices * panel_bytes(n, word) }),
            swaps: recording.allocate(matrices * n * 4),
            determinants: recording.allocate(matrices * word),
        }
    }

    fn factor(&self, recording: &mut Recording) -> Result<()> {
        let (n, matrices) = (self.order, self.matrices);
        let dispatch = |recording: &mut Recording, program, groups: usize, first: usize, strip: &Strip| {
            let params = [matrices, n, first, strip.cols.start, strip.cols.len()].map(|param| param as u32);
            let buffers = [&self.descriptors, &strip.storage, &self.panels, &self.swaps, &self.determinants];
            recording.dispatch(program, groups, &params, &buffers)
        };
        if n <= SMALL_ORDER {
            let small = program!("det/shared", "det/small", self.arithmetic);
            return dispatch(recording, small, matrices.div_ceil(LANES), 0, &self.strips[0]);
        }
        let pivots = program!("det/shared", "det/pivots", self.arithmetic);
        let multipliers = program!("det/shared", "det/multipliers", self.arithmetic);
        let upper = program!("det/shared", "det/upper", self.arithmetic);
        let update = program!("det/shared", "det/update", self.arithmetic);
        for first in (0..n).step_by(WIDTH) {
            let home = &self.strips[first / self.strips[0].cols.len()];
            dispatch(recording, pivots, matrices, first, home)?;
            dispatch(recording, multipliers, matrices * (n - first).div_ceil(LANES), first, home)?;
            let next = first + WIDTH;
            for strip in &self.strips {
                dispatch(recording, upper, matrices * strip.cols.len().div_ceil(LANES), first, strip)?;
                if next < strip.cols.end {
                    let tiles =
                        (n - next).div_ceil(TILE) * (strip.cols.end - next.max(strip.cols.start)).div_ceil(TILE);
                    dispatch(recording, update, matrices * tiles, first, strip)?;
                }
                recording.submit();
            }
        }
        Ok(())
    }

    fn download(&self, recording: &mut Recording, spans: &[Span], results: &mut [Determinants]) -> Result<()> {
        let (n, word) = (self.order, self.word);
        let mut ranges = vec![(&self.determinants, 0..self.matrices * word)];
        if spans.iter().any(|span| results[span.request].factors.is_some()) {
            ranges.push((&self.swaps, 0..self.matrices * n * 4));
            ranges.extend(
                self.strips.iter().map(|strip| (&strip.storage, 0..self.matrices * n * strip.cols.len() * word)),
            );
        }
        recording.read_back(&ranges, |downloads| {
            let mut first = 0;
            for span in spans {
                let result = &mut results[span.request];
                let share =
                    |download: usize, each: usize| &downloads[download][first * each..][..span.items.len() * each];
                result.values.bytes_mut()[span.scaled(word)].copy_from_slice(share(0, word));
                if let Some(factors) = &mut result.factors {
                    bytemuck::cast_slice_mut(&mut factors.swaps[span.scaled(n)]).copy_from_slice(share(1, n * 4));
                    for (index, Strip { cols, .. }) in self.strips.iter().enumerate() {
                        let rows = factors.lu.bytes_mut()[span.scaled(n * n * word)].chunks_mut(n * word);
                        for (row, part) in rows.zip(share(2 + index, n * cols.len() * word).chunks(cols.len() * word)) {
                            row[cols.start * word..cols.end * word].copy_from_slice(part);
                        }
                    }
                }
                first += span.items.len();
            }
        })
    }
}
