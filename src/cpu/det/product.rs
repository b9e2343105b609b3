//! The packed matrix product, in which elimination spends nearly all of its time.

use super::view::{Block, BlockMut};
use crate::arith::{Buffer, Word};
use crate::cpu::simd::{MAX_LANES, Simd, vectorized};

/// Widths of blocks are multiples of this, so no kernel meets a partial vector.
pub const ALIGN: usize = MAX_LANES;
/// Packed words per row of A. A tile's rows then stay in the first-level cache.
pub const STEPS: usize = 256;
const TILE_ROWS: usize = 6;
/// Packed words of B at a time, to stay in the second-level cache.
const PANEL_WORDS: usize = 64 << 10;
/// Products of fewer terms are not worth a second task.
const TASK_TERMS: usize = 1 << 20;

/// Rows of A, packed for one tile.
pub type PackedRows<const ROWS: usize> = [[u32; STEPS]; ROWS];

/// How residues of some size are spread over 32-bit lanes and multiplied.
///
/// A tile advances in steps: one word from each row of A, against `STEP_WORDS` words of B.
pub trait Scheme: Copy + Send + Sync {
    type Word: Word;
    type Simd: Simd;
    /// Columns of a tile. Divides [`ALIGN`].
    const TILE_COLS: usize;
    const STEP_WORDS: usize;

    fn simd(self) -> Self::Simd;
    fn steps_per_term(self) -> usize;
    /// The most terms that one tile may sum.
    fn max_terms(self) -> usize;
    fn pack_a(self, row: &[Self::Word], packed: &mut [u32]);
    /// Packs `TILE_COLS` entries of a row of B.
    fn pack_b(self, entries: &[Self::Word], packed: &mut [u32]);
    /// Subtracts the product from a tile of `ROWS` by `TILE_COLS`.
    fn tile<const ROWS: usize>(self, a: &PackedRows<ROWS>, b: &[u32], c: BlockMut<Self::Word>);

    /// Subtracts `factor` times `source` from `target`, whose length is a multiple of [`ALIGN`].
    fn sub_multiple(self, target: &mut [Self::Word], source: &[Self::Word], factor: u64);
    /// Multiplies `target`, whose length is a multiple of [`ALIGN`], by `factor`.
    fn scale(self, target: &mut [Self::Word], factor: u64);
}

/// The multiple of [`ALIGN`] at which to halve a length above it.
pub fn midpoint(len: usize) -> usize {
    len.div_ceil(ALIGN) / 2 * ALIGN
}

/// C -= A B, in about `tasks` parallel pieces.
pub fn sub_product<P: Scheme>(scheme: P, c: BlockMut<P::Word>, a: Block<P::Word>, b: Block<P::Word>, tasks: usize) {
    let (rows, cols) = (c.rows(), c.cols());
    if tasks <= 1 || rows * cols * a.cols() < TASK_TERMS || rows.max(cols) < 4 * ALIGN {
        return vectorized!(scheme.simd(), sub_product_serial(scheme, c, a, b));
    }
    let half = |c, a, b| sub_product(scheme, c, a, b, tasks.div_ceil(2));
    if rows >= cols {
        let at = (rows / 2).next_multiple_of(TILE_ROWS);
        let ((c0, c1), (a0, a1)) = (c.split_rows(at), a.split_rows(at));
        rayon::join(|| half(c0, a0, b), || half(c1, a1, b));
    } else {
        let ((c0, c1), (b0, b1)) = (c.split_cols(midpoint(cols)), b.split_cols(midpoint(cols)));
        rayon::join(|| half(c0, a, b0), || half(c1, a, b1));
    }
}

#[inline(always)]
fn sub_product_serial<P: Scheme>(scheme: P, mut c: BlockMut<P::Word>, a: Block<P::Word>, b: Block<P::Word>) {
    let depth = a.cols();
    let most_terms = depth.div_ceil(depth.div_ceil(scheme.max_terms()));
    let term_words = scheme.steps_per_term() * P::STEP_WORDS;
    let most_cols = (PANEL_WORDS / (most_terms * term_words) * P::TILE_COLS).min(c.cols());
    let mut panel = Buffer::scratch(most_cols / P::TILE_COLS * most_terms * term_words);
    let mut packed_a = [[0; STEPS]; TILE_ROWS];
    for first_col in (0..c.cols()).step_by(most_cols) {
        let cols = most_cols.min(c.cols() - first_col);
        for first_term in (0..depth).step_by(most_terms) {
            let terms = most_terms.min(depth - first_term);
            let strip_words = terms * term_words;
            let panel = &mut panel[..cols / P::TILE_COLS * strip_words];
            for term in 0..terms {
                let entries = b.row(first_term + term)[first_col..][..cols].chunks_exact(P::TILE_COLS);
                for (entries, strip) in entries.zip(panel.chunks_exact_mut(strip_words)) {
                    scheme.pack_b(entries, &mut strip[term * term_words..][..term_words]);
                }
            }
            let mut a = a.split_cols(first_term).1.split_cols(terms).0;
            let mut c = c.reborrow().split_cols(first_col).1.split_cols(cols).0;
            while c.rows() > 0 {
                let rows = match c.rows() {
                    8 | 4 | 5 => sub_tile_row::<P, 4>(scheme, &mut c, a, &mut packed_a, panel),
                    TILE_ROWS.. => sub_tile_row::<P, TILE_ROWS>(scheme, &mut c, a, &mut packed_a, panel),
                    _ => sub_tile_row::<P, 1>(scheme, &mut c, a, &mut packed_a, panel),
                };
                (a, c) = (a.split_rows(rows).1, c.split_rows(rows).1);
            }
        }
    }
}

/// Finishes the first `ROWS` rows of C, and returns their number.
#[inline(always)]
fn sub_tile_row<P: Scheme, const ROWS: usize>(
    scheme: P,
    c: &mut BlockMut<P::Word>,
    a: Block<P::Word>,
    packed_a: &mut PackedRows<TILE_ROWS>,
    panel: &[u32],
) -> usize {
    let packed_a = packed_a.first_chunk_mut::<ROWS>().expect("no tile is taller");
    for (row, packed) in packed_a.iter_mut().enumerate() {
        scheme.pack_a(a.row(row), packed);
    }
    let mut rest = c.reborrow().split_rows(ROWS).0;
    for strip in panel.chunks_exact(a.cols() * scheme.steps_per_term() * P::STEP_WORDS) {
        let tile;
        (tile, rest) = rest.split_cols(P::TILE_COLS);
        scheme.tile(packed_a, strip, tile);
    }
    ROWS
}
