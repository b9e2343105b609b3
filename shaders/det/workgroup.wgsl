// Factors up to 64 rows and columns in one workgroup, with a single inversion.
//
// No step divides. Step k multiplies the later rows by the pivot's unit part u(k), and then subtracts the pivot's row.
// So row k of U comes out times u(0) .. u(k - 1), and column k of L times u(k). The inverses of all these follow from
// that of the product of all units.
//
// The shader that uses this defines `entry`, `set_entry` and `synchronize`.

const SIDE = 64u;
// The lanes cover the rest of the matrix in squares of this side.
const SQUARE = 16u;

// Holds 64 x 65 narrow entries, or 64 x 33 wide ones. An odd stride spreads a column over the memory's banks.
var<workgroup> staged: array<Elem, 16896u / ELEM_BYTES>;
// The best candidate of each column.
var<workgroup> pivots: array<atomic<u32>, SIDE>;
var<workgroup> units: array<Elem, SIDE>;
// What turns the entries into those of L, by column, and of U, by row.
var<workgroup> lower_scales: array<Elem, SIDE>;
var<workgroup> upper_scales: array<Elem, SIDE>;
// Right only for pivots that are units.
var<workgroup> pivot_inverses: array<Elem, SIDE>;

// Moves the best row up, and takes the pivot's primes out of the entries below it. Each lane has one of those entries.
fn take_pivot(lane: u32, step: u32, rows: u32, cols: u32) {
    let has_row = lane >= step && lane < rows;
    var own = Elem();
    if has_row {
        own = entry(lane, step);
        atomicMax(&pivots[step], candidate(own, lane));
    }
    synchronize();
    let best = atomicLoad(&pivots[step]);
    let pivot_row = candidate_row(best);
    if lane == pivot_row {
        set_entry(step, step, own);
        units[step] = unit_part(own, candidate_valuation(best));
    } else if has_row {
        set_entry(exchanged(lane, step, pivot_row), step, without_primes(own, candidate_valuation(best) % INFINITE));
    }
    if pivot_row != step && lane < cols && lane != step {
        let held = entry(step, lane);
        set_entry(step, lane, entry(pivot_row, lane));
        set_entry(pivot_row, lane, held);
    }
    synchronize();
}

fn clear_column(lane: u32, step: u32, rows: u32, cols: u32) {
    let unit = units[step];
    for (var row = step + 1u + lane / SQUARE; row < rows; row += SQUARE) {
        let multiplier = entry(row, step);
        for (var col = step + 1u + lane % SQUARE; col < cols; col += SQUARE) {
            set_entry(row, col, ring_cross(unit, entry(row, col), multiplier, entry(step, col)));
        }
    }
    synchronize();
}

// The lanes invert the same product in step with each other, which takes no longer than one of them would.
fn find_scales(step: u32, cols: u32) {
    var before = from_word(1u);
    var after = from_word(1u);
    for (var other = 0u; other < cols; other++) {
        if other < step {
            before = ring_mul(before, units[other]);
        } else if other > step {
            after = ring_mul(after, units[other]);
        }
    }
    let from_here = ring_mul(units[step], after);
    let inverse = ring_inverse(ring_mul(before, from_here));
    lower_scales[step] = ring_mul(inverse, ring_mul(before, after));
    upper_scales[step] = ring_mul(inverse, from_here);
    pivot_inverses[step] = ring_mul(lower_scales[step], before);
}

// Also notes the exchanges in `swaps`. There are no fewer rows than columns.
fn eliminate(lane: u32, rows: u32, cols: u32) {
    if lane < SIDE {
        atomicStore(&pivots[lane], 0u);
    }
    synchronize();
    for (var step = 0u; step < cols; step++) {
        take_pivot(lane, step, rows, cols);
        clear_column(lane, step, rows, cols);
    }
    if lane < cols {
        find_scales(lane, cols);
        swaps[swap_at(params.first + lane)] = params.first + candidate_row(atomicLoad(&pivots[lane]));
    }
    synchronize();
}

// The entry of L or U, once `eliminate` is done.
fn factor(row: u32, col: u32) -> Elem {
    return ring_mul(entry(row, col), select(upper_scales[row], lower_scales[col], row > col));
}

// A determinant with one more pivot, that of this row. `swaps` must be up to date for all lanes.
fn with_pivot(determinant: Elem, row: u32, pivot: Elem) -> Elem {
    return ring_mul(determinant, select(pivot, ring_negate(pivot), swaps[swap_at(row)] != row));
}
