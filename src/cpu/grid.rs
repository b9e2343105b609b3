//! Grundy values on a board.
//!
//! A ray cuts the board into lines, and a square's options along the ray are all the earlier squares of its line. So
//! each line keeps the bit set of its values so far, and a square's value is the first gap in the union of its lines'
//! sets and the values that its steps reach. This is exact in any order that fills a square after all its options,
//! since every line is then filled from one end, and its set holds just the squares before the current one.

use crate::arith::Buffer;
use crate::arith::simd::{Simd, vectorized};
use crate::kernel::{Front, Grid, Move};

/// Columns that are finished together, so that their lines' sets stay in cache.
const STRIP: usize = 32;
/// A piece of a bit set, which vectors treat as one.
type Piece = [u64; 8];
const PIECE_BITS: usize = 8 * size_of::<Piece>();
const EMPTY: Piece = [0; 8];
const FULL: Piece = [u64::MAX; 8];

pub fn values<S: Simd>(simd: S, grid: &Grid) -> Buffer<u32> {
    let mut board = Board::new(grid);
    let moves_only_to_the_corner = grid.steps.iter().chain(&grid.rays).all(|step| step.down >= 0 && step.left >= 0);
    vectorized!(simd, {
        if moves_only_to_the_corner {
            for first in (0..grid.cols).step_by(STRIP) {
                for row in 0..grid.rows {
                    for col in first..grid.cols.min(first + STRIP) {
                        board.fill(row, col);
                    }
                }
            }
        } else {
            for Front { row, col, count } in grid.fronts() {
                for index in 0..count {
                    board.fill(row + index * grid.weights[1], col - index * grid.weights[0]);
                }
            }
        }
    });
    board.values
}

struct Board<'a> {
    grid: &'a Grid,
    values: Buffer<u32>,
    /// Pieces in each set; odd, to spread the sets over the cache.
    set_len: usize,
    /// The set of values on each line, for the lines of one ray after another.
    sets: Vec<Piece>,
    /// For each line, how many of its first pieces are full. A square's value lies after those.
    full_pieces: Vec<u32>,
    /// The current square's line on each ray.
    lines: Vec<usize>,
    /// The set of values that the current square's steps reach. It is empty between squares.
    reached: Vec<Piece>,
}

impl<'a> Board<'a> {
    fn new(grid: &'a Grid) -> Self {
        let set_len = grid.value_bound().div_ceil(PIECE_BITS) | 1;
        let lines: usize = grid.rays.iter().map(|&ray| grid.lines(ray)).sum();
        Self {
            grid,
            values: Buffer::scratch(grid.rows * grid.cols),
            set_len,
            sets: vec![EMPTY; lines * set_len],
            full_pieces: vec![0; lines],
            lines: vec![0; grid.rays.len()],
            reached: vec![EMPTY; set_len],
        }
    }

    /// Finds the value of a square whose options all have theirs.
    #[inline(always)]
    fn fill(&mut self, row: usize, col: usize) {
        let first_piece = self.find_lines(row, col);
        self.for_steps(row, col, |word, value| *word |= 1 << (value % 64));
        let value = self.first_gap(first_piece);
        self.for_steps(row, col, |word, _| *word = 0);
        self.values[row * self.grid.cols + col] = value as u32;
        self.add_to_lines(value);
    }

    /// Sets `lines` for a square, and returns the most full pieces that one of them begins with.
    #[inline(always)]
    fn find_lines(&mut self, row: usize, col: usize) -> usize {
        let grid = self.grid;
        let mut first_line_of_ray = 0;
        let mut most_full = 0;
        for (line, &ray) in self.lines.iter_mut().zip(&grid.rays) {
            *line = first_line_of_ray + line_of(grid, ray, row, col);
            first_line_of_ray += grid.lines(ray);
            most_full = most_full.max(self.full_pieces[*line] as usize);
        }
        most_full
    }

    /// The least value from this piece on that is neither reached nor on one of the current lines.
    #[inline(always)]
    fn first_gap(&self, mut piece: usize) -> usize {
        loop {
            let mut union = self.reached[piece];
            for &line in &self.lines {
                for (word, other) in union.iter_mut().zip(&self.sets[line * self.set_len + piece]) {
                    *word |= other;
                }
            }
            if union != FULL {
                let full_words = union.iter().take_while(|&&word| word == u64::MAX).count();
                return piece * PIECE_BITS + full_words * 64 + union[full_words].trailing_ones() as usize;
            }
            piece += 1;
        }
    }

    #[inline(always)]
    fn add_to_lines(&mut self, value: usize) {
        let piece = value / PIECE_BITS;
        for &line in &self.lines {
            let set = &mut self.sets[line * self.set_len..][..self.set_len];
            set[piece][value % PIECE_BITS / 64] |= 1 << (value % 64);
            if self.full_pieces[line] as usize == piece {
                self.full_pieces[line] += set[piece..].iter().take_while(|&&bits| bits == FULL).count() as u32;
            }
        }
    }

    /// Visits the value that each step reaches, with its word of `reached`.
    #[inline(always)]
    fn for_steps(&mut self, row: usize, col: usize, visit: impl Fn(&mut u64, usize)) {
        for step in &self.grid.steps {
            // A step off the board wraps round to a huge index.
            let row = row.wrapping_sub(step.down as usize);
            let col = col.wrapping_sub(step.left as usize);
            if row < self.grid.rows && col < self.grid.cols {
                let value = self.values[row * self.grid.cols + col] as usize;
                visit(&mut self.reached.as_flattened_mut()[value / 64], value);
            }
        }
    }
}

/// The number of a square's line among those of a ray.
///
/// The board is mirrored so that the ray points towards (0, 0). A line is known by the square where the ray ends, which
/// lies in the first `down` rows or else in the first `left` columns. Those squares are numbered row by row.
#[inline(always)]
fn line_of(grid: &Grid, ray: Move, row: usize, col: usize) -> usize {
    let row = if ray.down < 0 { grid.rows - 1 - row } else { row } as u32;
    let col = if ray.left < 0 { grid.cols - 1 - col } else { col } as u32;
    let down = ray.down.unsigned_abs();
    let left = ray.left.unsigned_abs();
    let cols = grid.cols as u32;
    // Most rays move by 1, which needs no division.
    let times = |position: u32, by: u32| if by == 1 { position } else { position.checked_div(by).unwrap_or(u32::MAX) };
    let moves = times(row, down).min(times(col, left));
    let end_row = row - moves * down;
    let end_col = col - moves * left;
    let squares_above = if end_row < down { end_row * cols } else { down * cols + (end_row - down) * left };
    (squares_above + end_col) as usize
}
