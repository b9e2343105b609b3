//! Blocked LU on the device. A matrix goes up once, and the host never has to look at it before the end.
//!
//! Later panels exchange only later rows, so a panel's rows are final once it is done. If the factors are wanted,
//! those rows come down while the rest is factored.

mod outputs;
mod search;

use super::driver::Storage;
use super::kernels::{GpuKernel, Span, batches};
use super::program::{Arithmetic, Shader, shader_struct};
use super::ring::DeviceRing;
use super::{Capacity, LANES, Load, OVERLAPPED_BYTES, Recording};
use crate::arith::{PrimePower, inverse_mod_word};
use crate::error::Result;
use crate::kernel::{Determinants, Lu};
use bytemuck::Zeroable;
use outputs::{Outputs, Share, Unfilled};
use search::{FIRST_ROWS, Moduli, Search};
use std::ops::Range;

/// Columns per panel, as in `det/shared.wgsl`.
const WIDTH: usize = 32;
/// The side of a workgroup's tile, as in `det/update.wgsl`.
const TILE: usize = 64;
/// Up to this order, one invocation factors a whole matrix.
const SMALL_ORDER: usize = 16;
/// Matrices of several panels go in batches of up to this size, over which the panels' latency is spread.
const LARGE_BATCH_BYTES: usize = 256 << 20;
/// Finished rows of a matrix come down in bands of at least this size.
const BAND_BYTES: usize = 1 << 20;
/// The passes of a triangular solve with one panel.
const SOLVE_PASSES: usize = WIDTH * (WIDTH + 1) / 2;

shader_struct! {
    struct Descriptor is Request in PIVOTS {
        ring: DeviceRing,
        prime_inverse: u64,
        largest_quotient: u64,
        end: u32,
        padding: u32,
    }
}

impl Descriptor {
    fn new(ring: PrimePower, end: usize) -> Self {
        let largest = if ring.modulus.is_narrow() { u32::MAX.into() } else { u64::MAX };
        Self {
            ring: DeviceRing::new(ring.modulus),
            prime_inverse: inverse_mod_word(ring.prime | 1),
            largest_quotient: largest / ring.prime,
            end: end as u32,
            padding: 0,
        }
    }
}

shader_struct! {
    struct Params is Params in PIVOTS {
        matrices: u32,
        groups_per_matrix: u32,
        order: u32,
        first: u32,
        strip_first: u32,
        strip_cols: u32,
        turns_done: u32,
        turns: u32,
        turn_rows: u32,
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

/// The columns of each strip: all of them if they fit in one binding, and else whole panels.
fn strip_cols(order: usize, column_bytes: usize, binding_bytes: usize) -> usize {
    let room = binding_bytes / column_bytes;
    if room >= order { order } else { room / WIDTH * WIDTH }
}

impl GpuKernel for Lu {
    fn fits(&self, capacity: Capacity) -> bool {
        let n = self.rows;
        let word = self.ring.modulus.word_bytes();
        if !self.is_square() || self.reveals_rank || panel_bytes(n, word) > capacity.binding_bytes {
            return false;
        }
        let cols = strip_cols(n, n * word, capacity.binding_bytes);
        let strips = (0..n).step_by(cols).map(|first| capacity.buffer_size(cols.min(n - first) * n * word));
        // One more binding covers the swaps, the descriptors and other kernels' tables.
        let others = capacity.buffer_size(panel_bytes(n, word)) + capacity.binding_bytes;
        strips.sum::<usize>() + others <= capacity.memory_bytes
    }

    fn record<'out>(
        recording: &mut Recording<'_, 'out>,
        requests: &[&Self],
        outputs: &'out mut [Determinants],
    ) -> Result<()> {
        let n = requests[0].rows;
        let word = requests[0].ring.modulus.word_bytes();
        let matrix_bytes = n * n * word;
        let side_bytes = if n <= SMALL_ORDER { size_of::<Descriptor>() } else { panel_bytes(n, word) };
        let batch_bytes = if n <= 2 * WIDTH { OVERLAPPED_BYTES } else { LARGE_BATCH_BYTES };
        let capacity = (recording.binding_bytes() / matrix_bytes.max(side_bytes)).min(batch_bytes / matrix_bytes);
        let mut unfilled: Vec<Unfilled> = outputs.iter_mut().map(Unfilled::new).collect();
        for spans in batches(requests.iter().map(|request| request.count()), capacity, 0) {
            let batch = MatrixBatch::upload(recording, requests, &spans)?;
            let mut outputs = Outputs::take(&mut unfilled, &spans, n, word);
            batch.factor(recording, &mut outputs)?;
            recording.read_all(batch.determinants, 0, outputs.values)?;
            read_shares(recording, batch.swaps, n * size_of::<u32>(), outputs.swaps)?;
            recording.end_batch();
        }
        Ok(())
    }
}

/// Reads from a storage that has `matrix_bytes` for each matrix.
fn read_shares<'out>(
    recording: &mut Recording<'_, 'out>,
    storage: Storage,
    matrix_bytes: usize,
    shares: Vec<Share<'out>>,
) -> Result<()> {
    recording.read_at(storage, shares.into_iter().map(|share| (share.first_matrix * matrix_bytes, share.bytes)))
}

struct MatrixBatch {
    order: usize,
    word: usize,
    matrices: usize,
    arithmetic: Arithmetic,
    moduli: Moduli,
    descriptors: Storage,
    strips: Vec<Strip>,
    panels: Storage,
    swaps: Storage,
    determinants: Storage,
}

impl MatrixBatch {
    fn upload(recording: &mut Recording, requests: &[&Lu], spans: &[Span]) -> Result<Self> {
        let n = requests[0].rows;
        let modulus = requests[0].ring.modulus;
        let word = modulus.word_bytes();
        let mut matrices = 0;
        let mut descriptors = Vec::new();
        let mut moduli = Moduli { least_bits: usize::MAX, most_bits: 0, largest_exponent: 0 };
        for span in spans {
            let ring = requests[span.request].ring;
            matrices += span.items.len();
            descriptors.push(Descriptor::new(ring, matrices));
            moduli.least_bits = moduli.least_bits.min(ring.modulus.bits() as usize);
            moduli.most_bits = moduli.most_bits.max(ring.modulus.bits() as usize);
            moduli.largest_exponent = moduli.largest_exponent.max(ring.modulus.get().ilog(ring.prime) as usize);
        }
        let descriptors = recording.upload(&descriptors)?;

        let strip_cols = strip_cols(n, matrices * n * word, recording.binding_bytes());
        let mut strips = Vec::new();
        for first in (0..n).step_by(strip_cols) {
            let cols = first..n.min(first + strip_cols);
            let storage = recording.allocate(matrices * n * cols.len() * word)?;
            let entries = spans.iter().map(|span| &requests[span.request].entries.bytes()[span.scaled(n * n * word)]);
            if cols.len() == n {
                recording.write_all(storage, entries)?;
            } else {
                let rows = entries.flat_map(|entries| entries.chunks(n * word));
                recording.write_all(storage, rows.map(|row| &row[cols.start * word..cols.end * word]))?;
            }
            strips.push(Strip { cols, storage });
        }
        Ok(Self {
            order: n,
            word,
            matrices,
            arithmetic: Arithmetic::of(modulus),
            moduli,
            descriptors,
            strips,
            panels: recording.allocate(if n <= SMALL_ORDER { 0 } else { matrices * panel_bytes(n, word) })?,
            swaps: recording.allocate(matrices * n * size_of::<u32>())?,
            determinants: recording.allocate(matrices * word)?,
        })
    }

    /// Eliminates, and reads the rows of L and U that `outputs` has places for.
    fn factor<'out>(&self, recording: &mut Recording<'_, 'out>, outputs: &mut Outputs<'out>) -> Result<()> {
        let n = self.order;
        let row_bytes = n * self.word;
        let band_rows = BAND_BYTES.min(recording.tuning().chunk_bytes).div_ceil(row_bytes);
        let has_bands = n > SMALL_ORDER && (band_rows < n || self.strips.len() > 1) && !outputs.rows.is_empty();
        if has_bands {
            outputs.part_matrices(n * row_bytes);
        }
        if n <= SMALL_ORDER {
            let passes = n * n * n / 3 + n * (n + self.moduli.most_bits);
            let load = Load::between(self.matrices.div_ceil(LANES), passes / 2, passes);
            self.dispatch(recording, Shader::SMALL, load, &self.strips[0], Params::zeroed())?;
        } else {
            let mut rows_read = 0;
            for first in (0..n).step_by(WIDTH) {
                self.find_pivots(recording, first)?;
                self.apply_panel(recording, first)?;
                let rows_done = n.min(first + WIDTH);
                if has_bands && (rows_done - rows_read >= band_rows || rows_done == n) {
                    self.read_band(recording, rows_read..rows_done, &mut outputs.rows)?;
                    recording.submit()?;
                    rows_read = rows_done;
                }
            }
        }
        if has_bands {
            return Ok(());
        }
        read_shares(recording, self.strips[0].storage, n * row_bytes, std::mem::take(&mut outputs.rows))
    }

    /// The strip that holds the panel from column `first`.
    fn home(&self, first: usize) -> &Strip {
        &self.strips[first / self.strips[0].cols.len()]
    }

    fn find_pivots(&self, recording: &mut Recording, first: usize) -> Result<()> {
        let rows = self.order - first;
        let search = Search::new(rows, rows.min(WIDTH), self.moduli, recording.tuning().search_passes);
        for stretch in search.stretches() {
            let params = Params {
                first: first as u32,
                turns_done: stretch.turns_done as u32,
                turns: stretch.turns as u32,
                turn_rows: search.turn_rows as u32,
                ..Params::zeroed()
            };
            self.dispatch(recording, Shader::PIVOTS, stretch.load(self.matrices), self.home(first), params)?;
        }
        Ok(())
    }

    /// Completes the panel from column `first`, and takes it out of the rest of the matrix.
    fn apply_panel(&self, recording: &mut Recording, first: usize) -> Result<()> {
        let params = Params { first: first as u32, ..Params::zeroed() };
        let rows = self.order - first;
        let next = first + WIDTH;
        // Rows that the pivot search has eliminated are only copied.
        let passes = if rows <= FIRST_ROWS { WIDTH } else { SOLVE_PASSES };
        let load = Load::even(self.matrices * rows.div_ceil(LANES), passes);
        self.dispatch(recording, Shader::MULTIPLIERS, load, self.home(first), params)?;
        for strip in &self.strips {
            // Columns before the panel only exchange rows.
            let later_cols = strip.cols.end.saturating_sub(next.max(strip.cols.start));
            let most = if later_cols == 0 { WIDTH } else { SOLVE_PASSES };
            let least = WIDTH.max(most * later_cols / strip.cols.len());
            let load = Load::between(self.matrices * strip.cols.len().div_ceil(LANES), least, most);
            self.dispatch(recording, Shader::UPPER, load, strip, params)?;
            if later_cols > 0 {
                let tiles = (self.order - next).div_ceil(TILE) * later_cols.div_ceil(TILE);
                let load = Load::even(self.matrices * tiles, TILE * TILE * WIDTH / LANES);
                self.dispatch(recording, Shader::UPDATE, load, strip, params)?;
            }
        }
        Ok(())
    }

    /// Adds to `params` what the batch, the load and the strip determine.
    fn dispatch(
        &self,
        recording: &mut Recording,
        shader: Shader,
        load: Load,
        strip: &Strip,
        params: Params,
    ) -> Result<()> {
        let params = Params {
            matrices: self.matrices as u32,
            groups_per_matrix: (load.groups / self.matrices) as u32,
            order: self.order as u32,
            strip_first: strip.cols.start as u32,
            strip_cols: strip.cols.len() as u32,
            ..params
        };
        let buffers = [self.descriptors, strip.storage, self.panels, self.swaps, self.determinants];
        recording.dispatch(shader.with(self.arithmetic), load, bytemuck::cast_slice(&[params]), &buffers)
    }

    /// Reads these rows into the front of each matrix's share, and leaves it the rest.
    fn read_band<'out>(
        &self,
        recording: &mut Recording<'_, 'out>,
        rows: Range<usize>,
        matrices: &mut [Share<'out>],
    ) -> Result<()> {
        let row_bytes = self.order * self.word;
        for matrix in matrices {
            let band = matrix.bytes.split_off_mut(..rows.len() * row_bytes).expect("a share has all later rows");
            let mut unread: Vec<&mut [u8]> = band.chunks_mut(row_bytes).collect();
            for strip in &self.strips {
                let part_bytes = strip.cols.len() * self.word;
                let parts =
                    unread.iter_mut().map(|row| row.split_off_mut(..part_bytes).expect("the strips fill a row"));
                recording.read_all(
                    strip.storage,
                    (matrix.first_matrix * self.order + rows.start) * part_bytes,
                    parts,
                )?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::open_gpu;

    /// One panel of a matrix far too large to factor in a test, and too tall for a driver that cuts loops short.
    /// It is all zeros but for an antidiagonal in its last rows, so the pivot of each column is known.
    #[test]
    fn the_pivot_search_reaches_the_last_rows_of_a_huge_matrix() {
        const ORDER: usize = 70_000;
        let ring = PrimePower { prime: 2, modulus: crate::arith::Modulus::new(1 << 31) };
        let mut panel = vec![0u32; ORDER * WIDTH];
        (0..WIDTH).for_each(|col| panel[(ORDER - 1 - col) * WIDTH + col] = 1 << (col % 31));
        let mut swaps = [0u32; WIDTH];
        let search = open_gpu().guarded(|recording| {
            let batch = MatrixBatch {
                order: ORDER,
                word: 4,
                matrices: 1,
                arithmetic: Arithmetic::Narrow,
                moduli: Moduli { least_bits: 31, most_bits: 31, largest_exponent: 31 },
                descriptors: recording.upload(&[Descriptor::new(ring, 1)])?,
                strips: vec![Strip { cols: 0..WIDTH, storage: recording.upload(&panel)? }],
                panels: recording.allocate(panel_bytes(ORDER, 4))?,
                swaps: recording.allocate(4 * ORDER)?,
                determinants: recording.allocate(4)?,
            };
            batch.find_pivots(recording, 0)?;
            recording.read_all(batch.swaps, 0, [bytemuck::cast_slice_mut(&mut swaps)])
        });
        search.unwrap();
        assert_eq!(swaps, std::array::from_fn(|col| (ORDER - 1 - col) as u32));
    }
}
