// One step of a panel's elimination over all its rows, spread over the device, for pivots that may lie anywhere.
//
// `setting` is the step, from 0 to `WIDTH`. It clears the column before it, and looks for its own column's pivot.
// Steps copy the panel back and forth between `strip` and `lower`, so no workgroup reads what another writes. The last
// leaves it in `lower`.

const GROUP_ROWS = 256u;

// For each matrix and column, the best candidate so far. They start as 0.
@group(0) @binding(6) var<storage, read_write> candidates: array<atomic<u32>>;

fn read(row: u32, col: u32) -> Elem {
    if params.setting % 2u == 0u {
        return strip[at(row, col)];
    }
    return lower[in_lower(row, col)];
}

fn write(row: u32, col: u32, value: Elem) {
    if params.setting % 2u == 0u {
        lower[in_lower(row, col)] = value;
    } else {
        strip[at(row, col)] = value;
    }
}

fn run(group: u32, lane: u32) {
    let top = params.first + enter_matrix(group) * GROUP_ROWS;
    let col = params.first + lane % WIDTH;
    let sought = params.first + params.setting;
    let clears = params.setting > 0u;
    let cleared = sought - 1u;
    var pivot_row = cleared;
    var primes = 0u;
    var inverse = Elem();
    if clears {
        let pivot = atomicLoad(&candidates[swap_at(cleared)]);
        pivot_row = candidate_row(pivot);
        primes = candidate_valuation(pivot) % INFINITE;
        inverse = ring_inverse(unit_part(read(pivot_row, cleared), candidate_valuation(pivot)));
        if top == params.first && lane == 0u {
            swaps[swap_at(cleared)] = pivot_row;
        }
    }
    var best = 0u;
    for (var row = top + lane / WIDTH; row < min(top + GROUP_ROWS, params.order); row += LANES / WIDTH) {
        let source = exchanged(row, cleared, pivot_row);
        var value = read(source, col);
        if clears && row > cleared && col >= cleared {
            let multiplier = ring_mul(without_primes(read(source, cleared), primes), inverse);
            value = select(ring_sub(value, ring_mul(multiplier, read(pivot_row, col))), multiplier, col == cleared);
        }
        write(row, col, value);
        if col == sought && row >= sought {
            best = max(best, candidate(value, row));
        }
    }
    if best > 0u {
        atomicMax(&candidates[swap_at(sought)], best);
    }
}
