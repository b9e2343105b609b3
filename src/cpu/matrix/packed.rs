//! The classical matrix product, blocked for the caches.
//!
//! A panel of B is packed once, as strips of one tile's width, and stays in the second-level cache. A few rows of A at
//! a time are packed for the first-level cache and run along all those strips, with a tile of sums in registers.

use super::schemes::{STEPS, Scheme};
use super::view::{Block, BlockMut};
use crate::arith::Buffer;
use crate::cpu::stop::Stop;
use std::cell::Cell;

const TILE_ROWS: usize = 6;
/// Packed words of B at a time.
const PANEL_WORDS: usize = 64 << 10;

thread_local! {
    /// Packed rows of A, then a packed panel of B. Small products are too many to allocate for each.
    static PACKED: Cell<Option<Buffer<u32>>> = const { Cell::new(None) };
}

/// C -= A B, tile by tile. No size is 0.
#[inline(always)]
pub fn sub_product_packed<P: Scheme>(
    scheme: P,
    mut c: BlockMut<P::Word>,
    a: Block<P::Word>,
    b: Block<P::Word>,
    stop: &Stop,
) {
    let depth = a.cols();
    let most_terms = depth.div_ceil(depth.div_ceil(scheme.max_terms()));
    let most_cols = (PANEL_WORDS / (most_terms * P::TERM_WORDS) * P::TILE_COLS).min(c.cols());
    let mut packed = PACKED.take().unwrap_or_else(|| Buffer::scratch(TILE_ROWS * STEPS + PANEL_WORDS));
    let (packed_a, panel) = packed.split_at_mut(TILE_ROWS * STEPS);
    let (packed_a, _) = packed_a.as_chunks_mut();
    for first_col in (0..c.cols()).step_by(most_cols) {
        if stop.is_due() {
            break;
        }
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
            let mut a = a.columns(first_term..first_term + terms);
            let mut c = c.reborrow().columns(first_col..first_col + cols);
            while c.rows() > 0 {
                // Tiles of one row are slow, so the last eight rows go as four and four.
                let rows = match c.rows() {
                    8 | 4 | 5 => sub_tile_row::<P, 4>(scheme, &mut c, a, packed_a, panel),
                    TILE_ROWS.. => sub_tile_row::<P, TILE_ROWS>(scheme, &mut c, a, packed_a, panel),
                    _ => sub_tile_row::<P, 1>(scheme, &mut c, a, packed_a, panel),
                };
                a = a.rows_from(rows);
                c = c.rows_from(rows);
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
    let (mut rest, _) = c.reborrow().split_rows(ROWS);
    for strip in panel.chunks_exact(a.cols() * P::TERM_WORDS) {
        let (tile, later) = rest.split_cols(P::TILE_COLS);
        scheme.tile(packed_a, strip, tile);
        rest = later;
    }
    ROWS
}
