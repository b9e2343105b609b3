//! The packed matrix product, in which elimination spends nearly all of its time.

use super::view::{Block, BlockMut};
use crate::arith::{Buffer, Word};
use crate::cpu::simd::{MAX_LANES, Simd};
use std::cell::Cell;

/// Widths of blocks are multiples of this, so no kernel meets a partial vector.
pub const ALIGN: usize = MAX_LANES;
/// Packed words per row of A. A tile's rows then stay in the first-level cache.
pub const STEPS: usize = 768;
const TILE_ROWS: usize = 6;
/// Packed words of B at a time, to stay in the second-level cache.
const PANEL_WORDS: usize = 64 << 10;
/// Products of fewer terms are not worth a second task.
const TASK_TERMS: usize = 1 << 20;

/// Rows of A, packed for one tile.
pub type PackedRows<const ROWS: usize> = [[u32; STEPS]; ROWS];

/// What becomes of a target x, given y.
#[derive(Clone, Copy)]
pub enum Combine {
    /// x + y.
    Plus,
    /// x - y.
    Minus,
    /// y - x.
    TakenFrom,
}

thread_local! {
    /// Packed rows of A, then a packed panel of B. Small products are too many to allocate for each.
    static PACKED: Cell<Option<Buffer<u32>>> = const { Cell::new(None) };
}

/// How residues of some size are spread over 32-bit lanes and multiplied.
pub trait Scheme: Copy + Send + Sync {
    type Word: Word;
    type Simd: Simd;
    /// Columns of a tile. Divides [`ALIGN`].
    const TILE_COLS: usize;
    /// Packed words of B for each term of a tile.
    const TERM_WORDS: usize;
    /// The size of product from which a level of Strassen's method pays, measured on Zen 3.
    const STRASSEN_SIZE: usize;

    fn simd(self) -> Self::Simd;
    /// The most terms that one tile may sum.
    fn max_terms(self) -> usize;
    fn pack_a(self, row: &[Self::Word], packed: &mut [u32]);
    /// Packs `TILE_COLS` entries of a row of B.
    fn pack_b(self, entries: &[Self::Word], packed: &mut [u32]);
    /// Subtracts the product from a tile of `ROWS` by `TILE_COLS`.
    fn tile<const ROWS: usize>(self, a: &PackedRows<ROWS>, b: &[u32], c: BlockMut<Self::Word>);

    /// Adds or subtracts rows whose length is a multiple of [`ALIGN`].
    fn combine(self, target: &mut [Self::Word], how: Combine, other: &[Self::Word]);
    /// Subtracts `factor` times `source` from `target`, whose length is a multiple of [`ALIGN`].
    fn sub_multiple(self, target: &mut [Self::Word], source: &[Self::Word], factor: u64);
    /// Multiplies `target`, whose length is a multiple of [`ALIGN`], by `factor`.
    fn scale(self, target: &mut [Self::Word], factor: u64);
}

/// The multiple of [`ALIGN`] at which to halve a length above it.
pub fn midpoint(len: usize) -> usize {
    len.div_ceil(ALIGN) / 2 * ALIGN
}

/// Shares a length out between two groups of tasks, the first of them `tasks / 2` strong.
pub fn share(len: usize, tasks: usize) -> usize {
    (len * (tasks / 2) / tasks).next_multiple_of(ALIGN)
}

/// C -= A B, in up to `tasks` parallel pieces.
pub fn sub_product<P: Scheme>(scheme: P, c: BlockMut<P::Word>, a: Block<P::Word>, b: Block<P::Word>, tasks: usize) {
    let (rows, cols) = (c.rows(), c.cols());
    if tasks <= 1 || rows * cols * a.cols() < TASK_TERMS || rows.max(cols) < 4 * ALIGN {
        return super::strassen::sub_product(scheme, c, a, b);
    }
    let at = share(rows.max(cols), tasks);
    let ((c0, c1), (a0, a1), (b0, b1)) = match rows >= cols {
        true => (c.split_rows(at), a.split_rows(at), (b, b)),
        false => (c.split_cols(at), (a, a), b.split_cols(at)),
    };
    rayon::join(|| sub_product(scheme, c0, a0, b0, tasks / 2), || sub_product(scheme, c1, a1, b1, tasks.div_ceil(2)));
}

/// C -= A B, tile by tile.
#[inline(always)]
pub fn sub_product_packed<P: Scheme>(scheme: P, mut c: BlockMut<P::Word>, a: Block<P::Word>, b: Block<P::Word>) {
    let depth = a.cols();
    let most_terms = depth.div_ceil(depth.div_ceil(scheme.max_terms()));
    let most_cols = (PANEL_WORDS / (most_terms * P::TERM_WORDS) * P::TILE_COLS).min(c.cols());
    let mut packed = PACKED.take().unwrap_or_else(|| Buffer::scratch(TILE_ROWS * STEPS + PANEL_WORDS));
    let (packed_a, panel) = packed.split_at_mut(TILE_ROWS * STEPS);
    let packed_a = packed_a.as_chunks_mut().0;
    for first_col in (0..c.cols()).step_by(most_cols) {
        let cols = most_cols.min(c.cols() - first_col);
        for first_term in (0..depth).step_by(most_terms) {
            let terms = most_terms.min(depth - first_term);
            let strip_words = terms * P::TERM_WORDS;
            let panel = &mut panel[..cols / P::TILE_COLS * strip_words];
            for term in 0..terms {
                let entries = b.row(first_term + term)[first_col..][..cols].chunks_exact(P::TILE_COLS);
                for (entries, strip) in entries.zip(panel.chunks_exact_mut(strip_words)) {
                    scheme.pack_b(entries, &mut strip[term * P::TERM_WORDS..][..P::TERM_WORDS]);
                }
            }
            let mut a = a.split_cols(first_term).1.split_cols(terms).0;
            let mut c = c.reborrow().split_cols(first_col).1.split_cols(cols).0;
            while c.rows() > 0 {
                let rows = match c.rows() {
                    8 | 4 | 5 => sub_tile_row::<P, 4>(scheme, &mut c, a, packed_a, panel),
                    TILE_ROWS.. => sub_tile_row::<P, TILE_ROWS>(scheme, &mut c, a, packed_a, panel),
                    _ => sub_tile_row::<P, 1>(scheme, &mut c, a, packed_a, panel),
                };
                (a, c) = (a.split_rows(rows).1, c.split_rows(rows).1);
            }
        }
    }
    PACKED.set(Some(packed));
}

/// Finishes the first `ROWS` rows of C, and returns their number.
#[inline(always)]
fn sub_tile_row<P: Scheme, const ROWS: usize>(
    scheme: P,
    c: &mut BlockMut<P::Word>,
    a: Block<P::Word>,
    packed_a: &mut [[u32; STEPS]],
    panel: &[u32],
) -> usize {
    let packed_a = packed_a.first_chunk_mut::<ROWS>().expect("no tile is taller");
    for (row, packed) in packed_a.iter_mut().enumerate() {
        scheme.pack_a(a.row(row), packed);
    }
    let mut rest = c.reborrow().split_rows(ROWS).0;
    for strip in panel.chunks_exact(a.cols() * P::TERM_WORDS) {
        let tile;
        (tile, rest) = rest.split_cols(P::TILE_COLS);
        scheme.tile(packed_a, strip, tile);
    }
    ROWS
}
