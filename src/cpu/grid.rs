//! Grundy values on a board. Each line of each ray keeps the set of its values so far, so a mex is a union of sets.

use super::simd::{Simd, vectorized};
use crate::arith::Buffer;
use crate::kernel::{Front, Grid, Move};

/// Columns that are finished together, so that their lines' sets stay in cache.
const STRIP: usize = 32;
/// A piece of a set, which vectors treat as one.
type Bits = [u64; 8];
const BITS: usize = 8 * size_of::<Bits>();

pub fn values<S: Simd>(simd: S, grid: &Grid) -> Buffer<u32> {
    let mut board = Board::new(grid);
    vectorized!(simd, {
        if grid.steps.iter().chain(&grid.rays).all(|step| step.down >= 0 && step.left >= 0) {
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
    sets: Vec<Bits>,
    /// For each line, how many of its first pieces are full.
    full: Vec<u32>,
    /// The current square's line on each ray, and the values that its steps reach.
    lines: Vec<usize>,
    reached: Vec<Bits>,
}

impl<'a> Board<'a> {
    fn new(grid: &'a Grid) -> Self {
        let set_len = grid.value_bound().div_ceil(BITS) | 1;
        let lines: usize = grid.rays.iter().map(|&ray| grid.lines(ray)).sum();
        Self {
            grid,
            values: Buffer::scratch(grid.rows * grid.cols),
            set_len,
            sets: vec![[0; 8]; lines * set_len],
            full: vec![0; lines],
            lines: vec![0; grid.rays.len()],
            reached: vec![[0; 8]; set_len],
        }
    }

    #[inline(always)]
    fn fill(&mut self, row: usize, col: usize) {
        let (grid, mut first_line, mut piece) = (self.grid, 0, 0);
        for (line, &ray) in self.lines.iter_mut().zip(&grid.rays) {
            *line = first_line + line_of(grid, ray, row, col);
            (first_line, piece) = (first_line + grid.lines(ray), piece.max(self.full[*line] as usize));
        }
        self.for_steps(row, col, |bits, value| *bits |= 1 << (value % 64));
        let value = loop {
            let mut union = self.reached[piece];
            for &line in &self.lines {
                union.iter_mut().zip(&self.sets[line * self.set_len + piece]).for_each(|(union, bits)| *union |= bits);
            }
            if union != [u64::MAX; 8] {
                let word = union.iter().take_while(|&&bits| bits == u64::MAX).count();
                break piece * BITS + word * 64 + union[word].trailing_ones() as usize;
            }
            piece += 1;
        };
        self.for_steps(row, col, |bits, _| *bits = 0);
        self.values[row * grid.cols + col] = value as u32;
        for &line in &self.lines {
            let set = &mut self.sets[line * self.set_len..][..self.set_len];
            set[piece][value % BITS / 64] |= 1 << (value % 64);
            if self.full[line] as usize == piece {
                self.full[line] += set[piece..].iter().take_while(|&&bits| bits == [u64::MAX; 8]).count() as u32;
            }
        }
    }

    /// Visits the value that each step reaches, with its word of `reached`.
    #[inline(always)]
    fn for_steps(&mut self, row: usize, col: usize, visit: impl Fn(&mut u64, usize)) {
        for step in &self.grid.steps {
            let (row, col) = (row.wrapping_sub(step.down as usize), col.wrapping_sub(step.left as usize));
            if row < self.grid.rows && col < self.grid.cols {
                let value = self.values[row * self.grid.cols + col] as usize;
                visit(&mut self.reached.as_flattened_mut()[value / 64], value);
            }
        }
    }
}

/// Numbers a line by its last square, which lies in the first rows or else in the first columns of the mirrored board.
#[inline(always)]
fn line_of(grid: &Grid, ray: Move, row: usize, col: usize) -> usize {
    let row = if ray.down < 0 { grid.rows - 1 - row } else { row } as u32;
    let col = if ray.left < 0 { grid.cols - 1 - col } else { col } as u32;
    let (down, left, cols) = (ray.down.unsigned_abs(), ray.left.unsigned_abs(), grid.cols as u32);
    let times = |position: u32, by: u32| if by == 1 { position } else { position.checked_div(by).unwrap_or(u32::MAX) };
    let moves = times(row, down).min(times(col, left));
    let (row, col) = (row - moves * down, col - moves * left);
    (if row < down { row * cols + col } else { down * cols + (row - down) * left + col }) as usize
}
