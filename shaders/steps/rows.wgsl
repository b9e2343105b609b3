// Takes the pivot's row out of those below it, if the column had a pivot. An invocation has some rows of one column.

const GROUP_ROWS = 16u;

fn run(group: u32, lane: u32) {
    let tile = enter_matrix(group);
    let row_groups = (params.rows + GROUP_ROWS - 1u) / GROUP_ROWS;
    let col = params.col + 1u + tile / row_groups * LANES + lane;
    let below = records[pivot_count_at()];
    if below == 0u || col >= params.cols {
        return;
    }
    let top = below - 1u;
    if records[pivot_col_at(top)] != params.col {
        return;
    }
    let first = tile % row_groups * GROUP_ROWS;
    let upper = entries[at(top, col)];
    for (var row = max(first, below); row < min(first + GROUP_ROWS, params.rows); row++) {
        entries[at(row, col)] = ring_sub(entries[at(row, col)], ring_mul(entries[at(row, multiplier_col(top))], upper));
    }
}
