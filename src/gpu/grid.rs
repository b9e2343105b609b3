//! Grundy values on a board, with a dispatch for each level.

use super::program::{Arithmetic, Program, shader};
use super::recording::{LANES, PASS_BUDGET, Recording};
use crate::arith::Buffer;
use crate::error::Result;
use crate::kernel::Grid;

const LEVEL: Program = Program { name: "grundy/grid", source: shader!("grundy/grid"), arithmetic: Arithmetic::None };
/// As in `grundy/grid.wgsl`.
const MAX_RAYS: usize = 16;
/// A long, thin board would be nothing but dispatches.
const MAX_LEVELS: usize = 1 << 17;
const LEVELS_PER_SUBMISSION: usize = 64;

/// A line's set never fills its last word, so its count of full words always points into it.
fn line_words(grid: &Grid) -> usize {
    2 + grid.value_bound() / 32
}

pub fn fits(grid: &Grid, binding_bytes: usize) -> bool {
    let words = line_words(grid);
    let passes = words * (grid.rays.len() + 2) + words.min(grid.steps.len() + 1) * (grid.steps.len() + 1);
    let bytes = grid.set_bytes().max(4 * grid.rows * grid.cols);
    bytes <= binding_bytes && passes <= 3 * PASS_BUDGET && grid.rays.len() <= MAX_RAYS && grid.levels() <= MAX_LEVELS
}

pub fn run(recording: &mut Recording, grid: &Grid) -> Result<Buffer<u32>> {
    let mut moves: Vec<[i32; 3]> = grid.steps.iter().map(|step| [step.down, step.left, 0]).collect();
    let mut line_count = 0;
    for &ray in &grid.rays {
        moves.push([ray.down, ray.left, line_count as i32]);
        line_count += grid.lines(ray);
    }
    // A binding cannot be empty.
    moves.push([0; 3]);
    let bytes = 4 * grid.rows * grid.cols;
    let (moves, values) = (recording.upload(&moves), recording.allocate(bytes));
    let lines = recording.zeroed(4 * line_count * line_words(grid));
    let board = [grid.rows, grid.cols, grid.steps.len(), grid.rays.len(), line_words(grid)];
    for (index, front) in grid.fronts().enumerate() {
        let level = [front.count, front.row, front.col, grid.weights[1], grid.weights[0]];
        let params = [board, level].map(|params| params.map(|param| param as u32));
        recording.dispatch(LEVEL, front.count.div_ceil(LANES), &params, &[&moves, &values, &lines])?;
        if (index + 1) % LEVELS_PER_SUBMISSION == 0 {
            recording.submit();
        }
    }
    recording.read_back(&[(&values, 0..bytes)], |downloads| Buffer::copy_of(bytemuck::cast_slice(downloads[0])))
}
