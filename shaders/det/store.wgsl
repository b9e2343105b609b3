// Copies a finished block's panels into the matrix. Each lane has a column, and each workgroup `WIDTH` rows.
// `setting` is the end of the block.

fn run(group: u32, lane: u32) {
    let top = params.block_first + enter_matrix(group) * WIDTH;
    let col = params.block_first + lane;
    // The rows above a panel are rows of U, and are in place.
    if col < min(params.setting, top + WIDTH) {
        for (var row = top; row < min(top + WIDTH, params.order); row++) {
            strip[at(row, col)] = lower[in_lower(row, col)];
        }
    }
}
