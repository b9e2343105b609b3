//! Products and shifts on the device: factorials, scaling, transforms and CRT, with one readback per batch.

mod fields;

use super::program::{Arithmetic, program};
use super::recording::{LANES, Recording, Storage};
use super::ring::Ring;
use super::{Span, batches};
use crate::arith::{Modulus, Residues};
use crate::error::Result;
use crate::kernel::{Convolve, Shift, TransformPrimes};
use bytemuck::{Pod, Zeroable};

/// As in `ntt/leaves.wgsl`, `ntt/stages.wgsl` and `ntt/shared.wgsl`.
const MAX_PLANES: usize = 16;
const TILE_BITS: u32 = 10;
const CHUNK: usize = 64;
/// A strided pass has at most this many stages, so that it moves runs of 16 neighbouring words.
const STRIDED_STAGES: u32 = 6;

/// The shaders' constants of the same names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Convolve,
    Shift,
    TransposedShift,
}

/// `Request` in `ntt/shared.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Descriptor {
    ring: Ring,
    by: u64,
    place_values: [u64; 6],
    start: u32,
    end: u32,
    rows_at: u32,
    row_len: u32,
    fixed_at: u32,
    fixed_len: u32,
    out_at: u32,
    out_len: u32,
    first_field: u32,
    padding: u32,
}

/// `Params` in `ntt/shared.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    kind: u32,
    rows: u32,
    primes: u32,
    planes: u32,
    log_len: u32,
    longest: u32,
    low_bit: u32,
    stages: u32,
    inverse: u32,
}

/// Either kind of request, as rows times a fixed factor.
pub struct Product<'a> {
    kind: Kind,
    modulus: Modulus,
    primes: TransformPrimes,
    rows: &'a Residues,
    row_len: usize,
    /// Empty for a shift, whose fixed factor is made on the device.
    fixed: &'a [u8],
    fixed_len: usize,
    out_len: usize,
    by: u64,
}

impl<'a> From<&'a Convolve> for Product<'a> {
    fn from(request: &'a Convolve) -> Self {
        Self {
            kind: Kind::Convolve,
            modulus: request.modulus,
            primes: request.primes(),
            rows: &request.a,
            row_len: request.a_len,
            fixed: request.b.bytes(),
            fixed_len: request.b.len(),
            out_len: request.product_len(),
            by: 0,
        }
    }
}

impl<'a> From<&'a Shift> for Product<'a> {
    fn from(request: &'a Shift) -> Self {
        Self {
            kind: if request.transposed { Kind::TransposedShift } else { Kind::Shift },
            modulus: request.modulus,
            primes: request.primes(),
            rows: &request.values,
            row_len: request.len,
            fixed: &[],
            fixed_len: request.len,
            out_len: request.len,
            by: request.by,
        }
    }
}

impl Product<'_> {
    fn product_len(&self) -> usize {
        self.row_len + self.fixed_len - 1
    }

    /// Words of `data` for a shift's tables.
    fn table_len(&self) -> usize {
        if self.kind == Kind::Convolve { 0 } else { 3 * self.row_len + 2 * self.row_len.div_ceil(CHUNK) }
    }

    /// A bound on the bytes that a row or a fixed factor takes in any one binding, for all requests of this shape.
    fn slot_bytes(&self) -> usize {
        let padded = self.product_len().next_power_of_two().max(4);
        let in_data = (2 * padded).max(self.table_len()) * self.modulus.word_bytes();
        (4 * padded * self.primes.as_slice().len()).max(in_data).max(size_of::<Descriptor>())
    }

    pub fn fits(&self, binding_bytes: usize) -> bool {
        2 * self.slot_bytes() <= binding_bytes
    }
}

pub fn convolve(recording: &mut Recording, requests: &[&Convolve]) -> Result<Vec<Residues>> {
    run(recording, &requests.iter().map(|&request| request.into()).collect::<Vec<_>>())
}

pub fn shift(recording: &mut Recording, requests: &[&Shift]) -> Result<Vec<Residues>> {
    run(recording, &requests.iter().map(|&request| request.into()).collect::<Vec<_>>())
}

fn run(recording: &mut Recording, products: &[Product]) -> Result<Vec<Residues>> {
    let counts = || products.iter().map(|product| product.rows.len() / product.row_len);
    let blank = |(product, rows): (&Product, usize)| Residues::scratch(product.modulus, rows * product.out_len);
    let mut results: Vec<Residues> = products.iter().zip(counts()).map(blank).collect();
    let word = products[0].modulus.word_bytes();
    for spans in batches(counts(), recording.binding_bytes() / products[0].slot_bytes(), 1) {
        let batch = Batch::upload(recording, products, &spans);
        batch.compute(recording, products[0].kind)?;
        recording.read_back(&[(&batch.data, batch.outputs.start * word..batch.outputs.end * word)], |downloads| {
            let mut rest = downloads[0];
            for span in &spans {
                let out = &mut results[span.request].bytes_mut()[span.scaled(products[span.request].out_len * word)];
                out.copy_from_slice(rest.split_off(..out.len()).expect("outputs are laid out in this order"));
            }
        })?;
    }
    Ok(results)
}

struct Batch {
    arithmetic: Arithmetic,
    requests: usize,
    params: Params,
    descriptors: Storage,
    /// The inputs, then the shifts' tables, then the `outputs`.
    data: Storage,
    outputs: std::ops::Range<usize>,
    work: Storage,
    fields: Storage,
    roots: Storage,
}

impl Batch {
    fn upload(recording: &mut Recording, products: &[Product], spans: &[Span]) -> Self {
        let members = || spans.iter().map(|span| (&products[span.request], span.items.len()));
        let (first, word) = (&products[0], products[0].modulus.word_bytes());
        let primes = first.primes.as_slice().len();
        let longest_product = members().map(|(product, _)| product.product_len()).fold(1, usize::max);
        let log_len = longest_product.div_ceil(MAX_PLANES).next_power_of_two().ilog2().max(2);
        let planes = longest_product.div_ceil(1 << log_len);

        let mut sets: Vec<TransformPrimes> = members().map(|(product, _)| product.primes).collect();
        sets.sort_unstable();
        sets.dedup();
        let input_len: usize =
            members().map(|(product, rows)| rows * product.row_len + product.fixed.len() / word).sum();
        let first_output = input_len + spans.len() * first.table_len();
        let (mut row, mut input_at, mut table_at, mut out_at) = (0, 0, input_len, first_output);
        let advance = |cursor: &mut usize, by: usize| std::mem::replace(cursor, *cursor + by) as u32;
        let describe = |(product, rows): (&Product, usize)| {
            let mut place_values = [0; 6];
            place_values.iter_mut().zip(product.primes.place_values(product.modulus)).for_each(|(out, x)| *out = x);
            Descriptor {
                ring: Ring::new(product.modulus),
                by: product.by,
                place_values,
                start: advance(&mut row, rows),
                end: row as u32,
                rows_at: advance(&mut input_at, rows * product.row_len),
                row_len: product.row_len as u32,
                fixed_at: match product.kind {
                    Kind::Convolve => advance(&mut input_at, product.fixed_len),
                    Kind::Shift | Kind::TransposedShift => advance(&mut table_at, product.table_len()),
                },
                fixed_len: product.fixed_len as u32,
                out_at: advance(&mut out_at, rows * product.out_len),
                out_len: product.out_len as u32,
                first_field: (sets.partition_point(|set| *set < product.primes) * primes) as u32,
                padding: 0,
            }
        };
        let descriptors = recording.upload(&members().map(describe).collect::<Vec<_>>());

        let data = recording.allocate(out_at * word);
        let inputs = spans.iter().flat_map(|span| {
            let product = &products[span.request];
            [&product.rows.bytes()[span.scaled(product.row_len * word)], product.fixed]
        });
        recording.write_all(&data, inputs);
        let key =
            |table: u32| [table, log_len].iter().chain(sets.iter().flat_map(|set| set.as_slice())).copied().collect();
        Self {
            arithmetic: Arithmetic::of(first.modulus),
            requests: spans.len(),
            params: Params {
                kind: first.kind as u32,
                rows: row as u32,
                primes: primes as u32,
                planes: planes as u32,
                log_len,
                longest: members().map(|(product, _)| product.out_len).fold(1, usize::max) as u32,
                ..Params::zeroed()
            },
            descriptors,
            data,
            outputs: first_output..out_at,
            work: recording.allocate(4 * (((spans.len() + row) * primes * planes) << log_len)),
            // Garner's constants also depend on how the primes are grouped.
            fields: recording.table(key(primes as u32), || fields::constants(&sets, log_len)),
            roots: recording.table(key(0), || fields::roots(&sets, log_len)),
        }
    }

    fn compute(&self, recording: &mut Recording, kind: Kind) -> Result<()> {
        macro_rules! dispatch {
            ($kernel:literal, $invocations:expr, $params:expr) => {
                recording.dispatch(
                    program!("ntt/shared", $kernel, self.arithmetic),
                    usize::div_ceil($invocations, LANES),
                    &$params,
                    &[&self.descriptors, &self.data, &self.work, &self.fields, &self.roots],
                )?
            };
        }
        let params = self.params;
        let [rows, primes, longest] = [params.rows, params.primes, params.longest].map(|count| count as usize);
        let slot_len = (params.planes as usize) << params.log_len;
        if kind != Kind::Convolve {
            if longest <= Shift::PASCAL_LEN {
                dispatch!("ntt/pascal", rows, params);
                return Ok(());
            }
            dispatch!("ntt/chunk_products", self.requests * longest.div_ceil(CHUNK), params);
            dispatch!("ntt/chunk_scan", self.requests * LANES, params);
            dispatch!("ntt/factorials", self.requests * longest.div_ceil(CHUNK), params);
        }
        dispatch!("ntt/load", (self.requests + rows) * slot_len, params);
        let passes = passes(params.log_len);
        for &(low_bit, stages) in passes.iter().rev() {
            dispatch!(
                "ntt/stages",
                (self.requests + rows) * primes * slot_len / 4,
                Params { low_bit, stages, ..params }
            );
            recording.submit();
        }
        dispatch!("ntt/leaves", (rows * primes * MAX_PLANES) << params.log_len, params);
        for &(low_bit, stages) in &passes {
            recording.submit();
            dispatch!("ntt/stages", rows * primes * slot_len / 4, Params { low_bit, stages, inverse: 1, ..params });
        }
        dispatch!("ntt/store", rows * longest, params);
        Ok(())
    }
}

/// The lowest position bit and the number of stages of each pass, from the leaves up. Each has at least two stages.
fn passes(log_len: u32) -> Vec<(u32, u32)> {
    let mut done = if log_len <= TILE_BITS { log_len } else { TILE_BITS.min(log_len - 2) };
    let mut passes = vec![(0, done)];
    for remaining in (1..=(log_len - done).div_ceil(STRIDED_STAGES)).rev() {
        let stages = (log_len - done) / remaining;
        passes.push((done, stages));
        done += stages;
    }
    passes
}
