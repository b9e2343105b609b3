// Finds a panel's pivots, with one workgroup per matrix.
// It eliminates only the first few rows, and starts again with more if those lack a unit in some column.

const FIRST_ROWS = 64u;
// A candidate pivot is its valuation, then its row, so that the least is the best.
const ROW_BITS = 24u;

var<workgroup> best: atomic<u32>;
var<workgroup> chosen: u32;
var<workgroup> inverse: Elem;

fn run(group: u32, lane: u32) {
    enter_matrix(group);
    let all_rows = params.order - params.first;
    var rows = min(FIRST_ROWS, all_rows);
    while !eliminate(lane, rows, rows == all_rows) {
        rows = min(rows * 16u, all_rows);
    }
    if lane == 0u {
        panels[in_panel(params.order + 1u, 0u)] = from_word(rows);
        var determinant = select(determinants[matrix], from_word(1u), params.first == 0u);
        for (var step = 0u; step < panel_width(); step++) {
            determinant = ring_mul(determinant, panels[in_panel(step, step)]);
            if swaps[matrix * params.order + params.first + step] != params.first + step {
                determinant = ring_sub(Elem(), determinant);
            }
        }
        determinants[matrix] = determinant;
    }
}

fn synchronize() {
    storageBarrier();
    workgroupBarrier();
}

// Only a search of the `whole` column may settle for a pivot that is no unit.
fn eliminate(lane: u32, rows: u32, whole: bool) -> bool {
    let width = panel_width();
    let col = lane % WIDTH;
    if col < width {
        for (var row = lane / WIDTH; row < rows; row += LANES / WIDTH) {
            panels[in_panel(row, col)] = strip[at(params.first + row, params.first + col)];
        }
    }
    for (var step = 0u; step < width; step++) {
        let candidate = search(lane, step, rows);
        let least = candidate >> ROW_BITS;
        let pivot_row = candidate % (1u << ROW_BITS);
        if least > 0u && !whole {
            return false;
        }
        if lane < width {
            let entry = panels[in_panel(pivot_row, lane)];
            panels[in_panel(pivot_row, lane)] = panels[in_panel(step, lane)];
            panels[in_panel(step, lane)] = entry;
            if lane == step {
                swaps[matrix * params.order + params.first + step] = params.first + pivot_row;
                inverse = ring_inverse(without_primes(entry, least % INFINITE));
                panels[in_panel(params.order, step)] = inverse;
            }
        }
        synchronize();
        for (var row = step + 1u + lane; row < rows; row += LANES) {
            let entry = without_primes(panels[in_panel(row, step)], least % INFINITE);
            panels[in_panel(row, step)] = ring_mul(entry, inverse);
        }
        synchronize();
        if col > step && col < width && least != INFINITE {
            let upper = panels[in_panel(step, col)];
            for (var row = step + 1u + lane / WIDTH; row < rows; row += LANES / WIDTH) {
                let term = ring_mul(panels[in_panel(row, step)], upper);
                panels[in_panel(row, col)] = ring_sub(panels[in_panel(row, col)], term);
            }
        }
    }
    return true;
}

// The best candidate in a column, the same for every lane.
fn search(lane: u32, step: u32, rows: u32) -> u32 {
    if lane == 0u {
        atomicStore(&best, (INFINITE << ROW_BITS) | step);
    }
    synchronize();
    for (var row = step + lane; row < rows; row += LANES) {
        atomicMin(&best, (valuation(panels[in_panel(row, step)]) << ROW_BITS) | row);
    }
    synchronize();
    if lane == 0u {
        chosen = atomicLoad(&best);
    }
    return workgroupUniformLoad(&chosen);
}
