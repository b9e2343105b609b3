//! Products and shifts on the device: factorials, scaling, transforms and CRT.

mod fields;

use super::driver::Storage;
use super::kernels::{GpuKernel, Span, batches};
use super::program::{Arithmetic, Shader, shader_struct};
use super::ring::DeviceRing;
use super::{Capacity, LANES, Load, OVERLAPPED_BYTES, Recording};
use crate::arith::{Modulus, Residues};
use crate::error::Result;
use crate::kernel::{Convolve, Shift, TransformPrimes};
use bytemuck::Zeroable;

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

shader_struct! {
    struct Descriptor is Request in STORE {
        ring: DeviceRing,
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
        first_wanted: u32,
    }
}

shader_struct! {
    struct Params is Params in STORE {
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
}

/// Either kind of request, as rows times a fixed factor.
struct Operands<'a> {
    kind: Kind,
    modulus: Modulus,
    primes: TransformPrimes,
    rows: &'a Residues,
    row_len: usize,
    /// Empty for a shift, whose fixed factor is made on the device.
    fixed: &'a [u8],
    fixed_len: usize,
    /// The lowest degree of the product that is returned.
    first_wanted: usize,
    out_len: usize,
    by: u64,
}

impl<'a> From<&'a Convolve> for Operands<'a> {
    fn from(request: &'a Convolve) -> Self {
        Self {
            kind: Kind::Convolve,
            modulus: request.modulus,
            primes: request.primes(),
            rows: &request.a,
            row_len: request.a_len,
            fixed: request.b.bytes(),
            fixed_len: request.b.len(),
            first_wanted: request.wanted.start,
            out_len: request.wanted.len(),
            by: 0,
        }
    }
}

impl<'a> From<&'a Shift> for Operands<'a> {
    fn from(request: &'a Shift) -> Self {
        Self {
            kind: if request.transposed { Kind::TransposedShift } else { Kind::Shift },
            modulus: request.modulus,
            primes: request.primes(),
            rows: &request.values,
            row_len: request.len,
            fixed: &[],
            fixed_len: request.len,
            first_wanted: 0,
            out_len: request.len,
            by: request.by,
        }
    }
}

impl Operands<'_> {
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
        (4 * padded * self.primes.count()).max(in_data).max(size_of::<Descriptor>())
    }

    fn fits(&self, binding_bytes: usize) -> bool {
        2 * self.slot_bytes() <= binding_bytes
    }
}

impl GpuKernel for Convolve {
    fn fits(&self, capacity: Capacity) -> bool {
        Operands::from(self).fits(capacity.binding_bytes)
    }

    fn record<'out>(
        recording: &mut Recording<'_, 'out>,
        requests: &[&Self],
        outputs: &'out mut [Residues],
    ) -> Result<()> {
        let products: Vec<Operands> = requests.iter().map(|&request| request.into()).collect();
        run(recording, &products, outputs)
    }
}

impl GpuKernel for Shift {
    fn fits(&self, capacity: Capacity) -> bool {
        Operands::from(self).fits(capacity.binding_bytes)
    }

    fn record<'out>(
        recording: &mut Recording<'_, 'out>,
        requests: &[&Self],
        outputs: &'out mut [Residues],
    ) -> Result<()> {
        let products: Vec<Operands> = requests.iter().map(|&request| request.into()).collect();
        run(recording, &products, outputs)
    }
}

fn run<'out>(recording: &mut Recording<'_, 'out>, products: &[Operands], outputs: &'out mut [Residues]) -> Result<()> {
    let mut found: Vec<&mut [u8]> = outputs.iter_mut().map(Residues::bytes_mut).collect();
    let first = &products[0];
    let word = products[0].modulus.word_bytes();
    let counts = products.iter().map(|product| product.rows.len() / product.row_len);
    // Each batch transforms its fixed factors anew, so it takes a good many rows even if they are long.
    let overlapped = (OVERLAPPED_BYTES / (first.product_len() * word)).max(16);
    for spans in batches(counts, (recording.binding_bytes() / first.slot_bytes()).min(overlapped), 1) {
        let batch = ProductBatch::allocate(recording, products, &spans)?;
        // Factorials need no input, so the device makes them while the host stages that.
        batch.make_factorials(recording)?;
        let inputs = spans.iter().flat_map(|span| {
            let product = &products[span.request];
            [&product.rows.bytes()[span.scaled(product.row_len * word)], product.fixed]
        });
        recording.write_all(batch.data, inputs)?;
        batch.multiply(recording)?;
        let outputs = spans.iter().map(|span| {
            let bytes = span.items.len() * products[span.request].out_len * word;
            found[span.request].split_off_mut(..bytes).expect("a response has room for every row")
        });
        recording.read_all(batch.data, batch.first_output * word, outputs)?;
        recording.end_batch();
    }
    Ok(())
}

struct ProductBatch {
    kind: Kind,
    arithmetic: Arithmetic,
    requests: usize,
    params: Params,
    descriptors: Storage,
    /// The inputs, then the shifts' tables, then the outputs.
    data: Storage,
    first_output: usize,
    work: Storage,
    fields: Storage,
    roots: Storage,
}

impl ProductBatch {
    fn allocate(recording: &mut Recording, products: &[Operands], spans: &[Span]) -> Result<Self> {
        let members = || spans.iter().map(|span| (&products[span.request], span.items.len()));
        let first = &products[0];
        let word = products[0].modulus.word_bytes();
        let primes = first.primes.count();
        let longest_product = members().map(|(product, _)| product.product_len()).fold(1, usize::max);
        let log_len = longest_product.div_ceil(MAX_PLANES).next_power_of_two().ilog2().max(2);
        let planes = longest_product.div_ceil(1 << log_len);

        let mut sets: Vec<TransformPrimes> = members().map(|(product, _)| product.primes).collect();
        sets.sort_unstable();
        sets.dedup();
        let input_len: usize =
            members().map(|(product, rows)| rows * product.row_len + product.fixed.len() / word).sum();
        let first_output = input_len + spans.len() * first.table_len();
        // Where the next request has its first row, and its places in `data`.
        let mut row = 0;
        let mut input_at = 0;
        let mut table_at = input_len;
        let mut out_at = first_output;
        // Gives a cursor's place, and moves it on.
        let advance = |cursor: &mut usize, by: usize| std::mem::replace(cursor, *cursor + by) as u32;
        let describe = |(product, rows): (&Operands, usize)| {
            let mut place_values = [0; 6];
            for (out, place_value) in place_values.iter_mut().zip(product.primes.place_values(product.modulus)) {
                *out = place_value;
            }
            Descriptor {
                ring: DeviceRing::new(product.modulus),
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
                first_wanted: product.first_wanted as u32,
            }
        };
        let descriptors = recording.upload(&members().map(describe).collect::<Vec<_>>())?;
        let key =
            |table: u32| [table, log_len].iter().chain(sets.iter().flat_map(|set| set.as_slice())).copied().collect();
        Ok(Self {
            kind: first.kind,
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
            data: recording.allocate(out_at * word)?,
            first_output,
            work: recording.allocate(4 * (((spans.len() + row) * primes * planes) << log_len))?,
            // Garner's constants also depend on how the primes are grouped.
            fields: recording.table(key(primes as u32), || fields::constants(&sets, log_len))?,
            roots: recording.table(key(0), || fields::roots(&sets, log_len))?,
        })
    }

    fn uses_pascals_rule(&self) -> bool {
        self.kind != Kind::Convolve && self.params.longest as usize <= Shift::PASCAL_LEN
    }

    fn dispatch(&self, recording: &mut Recording, shader: Shader, load: Load, params: Params) -> Result<()> {
        let buffers = [self.descriptors, self.data, self.work, self.fields, self.roots];
        recording.dispatch(shader.with(self.arithmetic), load, bytemuck::cast_slice(&[params]), &buffers)
    }

    fn make_factorials(&self, recording: &mut Recording) -> Result<()> {
        if self.kind == Kind::Convolve || self.uses_pascals_rule() {
            return Ok(());
        }
        let chunks = (self.params.longest as usize).div_ceil(CHUNK);
        let scan = Load::even(self.requests, 3 * chunks.div_ceil(LANES) + chunks.min(LANES) + u64::BITS as usize);
        self.dispatch(recording, Shader::CHUNK_PRODUCTS, spread(self.requests * chunks, CHUNK), self.params)?;
        self.dispatch(recording, Shader::CHUNK_SCAN, scan, self.params)?;
        self.dispatch(recording, Shader::FACTORIALS, spread(self.requests * chunks, 4 * CHUNK), self.params)?;
        recording.submit()
    }

    fn multiply(&self, recording: &mut Recording) -> Result<()> {
        let params = self.params;
        let rows = params.rows as usize;
        let primes = params.primes as usize;
        let planes = params.planes as usize;
        let longest = params.longest as usize;
        if self.uses_pascals_rule() {
            return self.dispatch(recording, Shader::PASCAL, spread(rows, longest * (longest + 1) / 2), params);
        }
        let slot_len = planes << params.log_len;
        let transform = |recording: &mut Recording, slots: usize, Pass { low_bit, stages }: Pass, is_inverse: bool| {
            let load = spread(slots * primes * slot_len / 4, 8 + 4 * stages as usize);
            self.dispatch(
                recording,
                Shader::STAGES,
                load,
                Params { low_bit, stages, inverse: is_inverse.into(), ..params },
            )
        };
        let passes = passes(params.log_len);
        self.dispatch(recording, Shader::LOAD, spread((self.requests + rows) * slot_len, 4 + 2 * primes), params)?;
        for &pass in passes.iter().rev() {
            transform(recording, self.requests + rows, pass, false)?;
        }
        let leaves = spread((rows * primes * MAX_PLANES) << params.log_len, 8 + planes);
        self.dispatch(recording, Shader::LEAVES, leaves, params)?;
        for &pass in &passes {
            transform(recording, rows, pass, true)?;
        }
        self.dispatch(recording, Shader::STORE, spread(rows * longest, 6 + primes * (primes + 1) / 2), params)
    }
}

/// The load of so many invocations with the same `passes`.
fn spread(invocations: usize, passes: usize) -> Load<'static> {
    Load::even(invocations.div_ceil(LANES), passes)
}

/// The stages of a transform that one dispatch does: one for each of some neighbouring bits of the position.
#[derive(Clone, Copy)]
struct Pass {
    low_bit: u32,
    stages: u32,
}

/// From the leaves up. Each has at least two stages.
fn passes(log_len: u32) -> Vec<Pass> {
    let mut done = if log_len <= TILE_BITS { log_len } else { TILE_BITS.min(log_len - 2) };
    let mut passes = vec![Pass { low_bit: 0, stages: done }];
    for remaining in (1..=(log_len - done).div_ceil(STRIDED_STAGES)).rev() {
        let stages = (log_len - done) / remaining;
        passes.push(Pass { low_bit: done, stages });
        done += stages;
    }
    passes
}
