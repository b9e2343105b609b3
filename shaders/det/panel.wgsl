// Factors the first 64 rows of a panel, and inverts its two triangles, with one workgroup per matrix.
// `setting` is 1 if `det/column` has factored the panel already.

const STRIDE = WIDTH + 1u;

// For each matrix, whether a panel's first rows had no unit for some pivot. Its factors are then wrong.
@group(0) @binding(6) var<storage, read_write> is_stuck: array<u32>;

fn entry(row: u32, col: u32) -> Elem {
    return staged[row * STRIDE + col];
}

fn set_entry(row: u32, col: u32, value: Elem) {
    staged[row * STRIDE + col] = value;
}

fn synchronize() {
    workgroupBarrier();
}

fn factor_first_rows(lane: u32) {
    let first = params.first;
    let rows = min(SIDE, params.order - first);
    let col = lane % WIDTH;
    let has_col = col < panel_width();
    for (var row = lane / WIDTH; row < rows && has_col; row += LANES / WIDTH) {
        set_entry(row, col, strip[at(first + row, first + col)]);
    }
    eliminate(lane, rows, panel_width());
    for (var row = lane / WIDTH; row < rows && has_col; row += LANES / WIDTH) {
        lower[in_lower(first + row, first + col)] = factor(row, col);
    }
    // Only a search of the whole column may settle for a pivot that is no unit.
    if lane < WIDTH && first + rows < params.order && candidate_valuation(atomicLoad(&pivots[lane])) > 0u {
        is_stuck[matrix] = 1u;
    }
    storageBarrier();
    workgroupBarrier();
}

fn multiply_determinant() {
    var determinant = select(determinants[matrix], from_word(1u), params.first == 0u);
    for (var row = params.first; row < params.first + panel_width(); row++) {
        determinant = with_pivot(determinant, row, lower[in_lower(row, row)]);
    }
    determinants[matrix] = determinant;
}

// The block's earlier panels must follow this one's exchanges.
fn exchange_in_block(col: u32) {
    for (var row = params.first; row < params.first + panel_width(); row++) {
        let other = swaps[swap_at(row)];
        if other != row {
            let held = lower[in_lower(row, col)];
            lower[in_lower(row, col)] = lower[in_lower(other, col)];
            lower[in_lower(other, col)] = held;
        }
    }
}

// With U = D V for a diagonal D, both L and V have ones on their diagonals, and are inverted side by side.
// The first square of `staged` holds the two, and the second their inverses. V's are read transposed, to be like L's.
fn invert_triangles(lane: u32) {
    let first = params.first;
    let col = lane % WIDTH;
    for (var row = lane / WIDTH; row < WIDTH; row += LANES / WIDTH) {
        let value = lower[in_lower(first + row, first + col)];
        set_entry(row, col, select(value, ring_mul(value, pivot_inverses[row]), row < col));
        set_entry(WIDTH + row, col, from_word(u32(row == col)));
    }
    workgroupBarrier();
    for (var step = 0u; step + 1u < WIDTH; step++) {
        for (var row = step + 1u + lane / WIDTH; row < WIDTH && col <= step; row += LANES / WIDTH) {
            let in_lower_triangle = ring_mul(entry(row, step), entry(WIDTH + step, col));
            let in_upper_triangle = ring_mul(entry(step, row), entry(WIDTH + col, step));
            set_entry(WIDTH + row, col, ring_sub(entry(WIDTH + row, col), in_lower_triangle));
            set_entry(WIDTH + col, row, ring_sub(entry(WIDTH + col, row), in_upper_triangle));
        }
        workgroupBarrier();
    }
    for (var row = lane / WIDTH; row < WIDTH; row += LANES / WIDTH) {
        let value = entry(WIDTH + row, col);
        let of_upper = ring_mul(value, pivot_inverses[col]);
        lower[in_lower(params.order + row, params.block_first + col)] = select(Elem(), value, row >= col);
        lower[in_lower(params.order + WIDTH + row, params.block_first + col)] = select(Elem(), of_upper, row <= col);
    }
}

fn run(group: u32, lane: u32) {
    enter_matrix(group);
    if params.setting == 0u {
        factor_first_rows(lane);
    } else {
        // The rows below are done, so nothing reads the inverse of U.
        if lane < WIDTH {
            pivot_inverses[lane] = Elem();
        }
        workgroupBarrier();
    }
    // A block has at most 256 columns, so the last lane has none of the earlier ones.
    if params.block_first + lane < params.first {
        exchange_in_block(params.block_first + lane);
    } else if lane == LANES - 1u {
        multiply_determinant();
    }
    if params.first + WIDTH < params.order {
        invert_triangles(lane);
    }
}
