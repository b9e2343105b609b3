//! Plans the dispatches of a panel's pivot search, so that none passes the loop budget at any order.

use crate::gpu::{LANES, Load};

/// As in `det/pivots.wgsl`.
pub const FIRST_ROWS: usize = 64;
const WIDENING: usize = 16;
/// Rows that the lanes of a workgroup clear at once.
const ROWS_AT_ONCE: usize = LANES / super::WIDTH;
/// What a turn's barriers and loop exits count for.
const TURN_OVERHEAD: usize = 16;

/// The moduli of a batch, as far as they decide the passes of a loop.
#[derive(Clone, Copy)]
pub struct Moduli {
    /// An inversion makes a pass for each bit.
    pub least_bits: usize,
    pub most_bits: usize,
    /// Taking the primes out of an entry makes up to so many.
    pub largest_exponent: usize,
}

/// A search goes in turns. In each, a workgroup clears one column in up to `turn_rows` rows, and looks there for the next pivot.
pub struct Search {
    /// Enough to fail at the last column with each number of rows, and then to eliminate the whole panel.
    turns: usize,
    turns_per_dispatch: usize,
    pub turn_rows: usize,
    /// The most passes of one turn, for its time. The loops over an entry's primes are too quick to count here.
    most_turn_passes: usize,
    /// The passes of the first dispatch, if the first rows have all the pivots. Later ones then end at once.
    least_passes: usize,
}

/// One dispatch of a search.
pub struct Stretch {
    pub turns_done: usize,
    pub turns: usize,
    most_passes: usize,
    least_passes: usize,
}

impl Search {
    /// For a panel of so many `rows` and `cols`, with `pass_budget` for each invocation of a dispatch.
    pub fn new(rows: usize, cols: usize, moduli: Moduli, pass_budget: usize) -> Self {
        let turn_rows = (pass_budget / 16).min(rows);
        let mut searched_rows = FIRST_ROWS.min(rows);
        let mut turns_per_column = searched_rows.div_ceil(turn_rows);
        while searched_rows < rows {
            searched_rows = rows.min(searched_rows * WIDENING);
            turns_per_column += searched_rows.div_ceil(turn_rows);
        }
        let turn_passes = |rows: usize, bits: usize| rows.div_ceil(ROWS_AT_ONCE) + bits + TURN_OVERHEAD;
        let most_turn_passes = turn_passes(turn_rows, moduli.most_bits);
        // Each lane's rows lose their primes once for their multipliers and once as candidates, and so does the pivot.
        let prime_passes = (2 * turn_rows.div_ceil(LANES) + 1) * (moduli.largest_exponent + 2);
        let turns_per_dispatch = (pass_budget / (most_turn_passes + prime_passes)).max(1);
        Self {
            turns: (cols + 1) * turns_per_column,
            turns_per_dispatch,
            turn_rows,
            most_turn_passes,
            least_passes: cols.min(turns_per_dispatch) * turn_passes(turn_rows.min(FIRST_ROWS), moduli.least_bits),
        }
    }

    pub fn stretches(&self) -> impl Iterator<Item = Stretch> {
        (0..self.turns).step_by(self.turns_per_dispatch).map(|turns_done| {
            let turns = self.turns_per_dispatch.min(self.turns - turns_done);
            let least_passes = if turns_done == 0 { self.least_passes } else { 0 };
            Stretch { turns_done, turns, most_passes: turns * self.most_turn_passes, least_passes }
        })
    }
}

impl Stretch {
    pub fn load(&self, matrices: usize) -> Load<'static> {
        Load::between(matrices, self.least_passes, self.most_passes)
    }
}
