// Finds a panel's pivots, with one workgroup per matrix.
//
// It eliminates only the first few rows, and starts again with more if those lack a unit in some column.
// A whole column may be more than one dispatch can do, so the work comes in turns of a bounded number of rows, and
// the search is saved when a dispatch's turns are used up. The host dispatches enough turns for the worst case.

const FIRST_ROWS = 64u;
const WIDENING = 16u;
// A candidate pivot is its valuation, then its row, so that the least is the best.
const ROW_BITS = 24u;
const NO_CANDIDATE = 0xffffffffu;

struct Search {
    // The rows that are being eliminated. `det/multipliers` reads this.
    rows: u32,
    // The column whose pivot is sought. Its rows are first cleared by the pivot before it.
    step: u32,
    next_row: u32,
    // Among the rows before `next_row`.
    best: u32,
    // Of the pivot before.
    valuation: u32,
}

var<workgroup> saved: Search;
var<workgroup> best: atomic<u32>;
var<workgroup> chosen: u32;

fn run(group: u32, lane: u32) {
    enter_matrix(group);
    let width = panel_width();
    let all_rows = params.order - params.first;
    if lane == 0u {
        saved = start_search(FIRST_ROWS);
        if params.turns_done > 0u {
            saved = load_search();
        }
    }
    var search = workgroupUniformLoad(&saved);
    if search.step > width {
        return;
    }
    for (var turn = 0u; turn < params.turns && search.step <= width; turn++) {
        let end = min(search.next_row + params.turn_rows, search.rows);
        if search.step == 0u {
            copy_rows(lane, search.next_row, end);
        } else {
            eliminate(lane, search.step - 1u, search.valuation, search.next_row, end);
        }
        if search.step < width {
            search.best = min(search.best, best_candidate(lane, search.step, search.next_row, end));
        }
        search.next_row = end;
        if end == search.rows {
            let least = search.best >> ROW_BITS;
            if search.step < width && least > 0u && search.rows < all_rows {
                // Only a search of the whole column may settle for a pivot that is no unit.
                search = start_search(search.rows * WIDENING);
            } else {
                if search.step < width {
                    take_pivot(lane, search.step, search.best % (1u << ROW_BITS), least);
                }
                search = Search(search.rows, search.step + 1u, search.step + 1u, NO_CANDIDATE, least);
            }
        }
        synchronize();
    }
    if lane == 0u {
        store_search(search);
        if search.step > width {
            multiply_determinant();
        }
    }
}

fn synchronize() {
    storageBarrier();
    workgroupBarrier();
}

fn start_search(rows: u32) -> Search {
    return Search(min(rows, params.order - params.first), 0u, 0u, NO_CANDIDATE, 0u);
}

fn load_search() -> Search {
    let at = search_at();
    return Search(word_at(at), word_at(at + 1u), word_at(at + 2u), word_at(at + 3u), word_at(at + 4u));
}

fn store_search(search: Search) {
    let at = search_at();
    panels[at] = from_word(search.rows);
    panels[at + 1u] = from_word(search.step);
    panels[at + 2u] = from_word(search.next_row);
    panels[at + 3u] = from_word(search.best);
    panels[at + 4u] = from_word(search.valuation);
}

fn copy_rows(lane: u32, first: u32, end: u32) {
    let col = lane % WIDTH;
    if col < panel_width() {
        for (var row = first + lane / WIDTH; row < end; row += LANES / WIDTH) {
            panels[in_panel(row, col)] = strip[at(params.first + row, params.first + col)];
        }
    }
}

// Clears column `step` in these rows, and leaves the multipliers in its place.
fn eliminate(lane: u32, step: u32, pivot_valuation: u32, first: u32, end: u32) {
    let inverse = panels[in_panel(params.order, step)];
    for (var row = first + lane; row < end; row += LANES) {
        let entry = without_primes(panels[in_panel(row, step)], pivot_valuation % INFINITE);
        panels[in_panel(row, step)] = ring_mul(entry, inverse);
    }
    synchronize();
    let col = lane % WIDTH;
    if col > step && col < panel_width() && pivot_valuation != INFINITE {
        let upper = panels[in_panel(step, col)];
        for (var row = first + lane / WIDTH; row < end; row += LANES / WIDTH) {
            let term = ring_mul(panels[in_panel(row, step)], upper);
            panels[in_panel(row, col)] = ring_sub(panels[in_panel(row, col)], term);
        }
    }
}

// The best candidate of a column in these rows, the same for every lane.
fn best_candidate(lane: u32, step: u32, first: u32, end: u32) -> u32 {
    if lane == 0u {
        atomicStore(&best, NO_CANDIDATE);
    }
    synchronize();
    for (var row = first + lane; row < end; row += LANES) {
        atomicMin(&best, (valuation(panels[in_panel(row, step)]) << ROW_BITS) | row);
    }
    synchronize();
    if lane == 0u {
        chosen = atomicLoad(&best);
    }
    return workgroupUniformLoad(&chosen);
}

// Moves the pivot's row up, and stores the inverse of the pivot's unit part.
fn take_pivot(lane: u32, step: u32, pivot_row: u32, pivot_valuation: u32) {
    if lane < panel_width() {
        let entry = panels[in_panel(pivot_row, lane)];
        panels[in_panel(pivot_row, lane)] = panels[in_panel(step, lane)];
        panels[in_panel(step, lane)] = entry;
        if lane == step {
            swaps[matrix * params.order + params.first + step] = params.first + pivot_row;
            panels[in_panel(params.order, step)] = ring_inverse(without_primes(entry, pivot_valuation % INFINITE));
        }
    }
}

fn multiply_determinant() {
    var determinant = select(determinants[matrix], from_word(1u), params.first == 0u);
    for (var step = 0u; step < panel_width(); step++) {
        determinant = ring_mul(determinant, panels[in_panel(step, step)]);
        if swaps[matrix * params.order + params.first + step] != params.first + step {
            determinant = ring_sub(Elem(), determinant);
        }
    }
    determinants[matrix] = determinant;
}
