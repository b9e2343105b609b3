// One workgroup for each matrix finds the column's pivot, brings it into place, and stores the multipliers.

var<workgroup> best: atomic<u32>;

fn exchange(one: u32, other: u32) {
    let kept = entries[one];
    entries[one] = entries[other];
    entries[other] = kept;
}

fn run(group: u32, lane: u32) {
    enter_matrix(group);
    let is_hessenberg = params.is_hessenberg == 1u;
    let top = select(records[pivot_count_at()], params.col + 1u, is_hessenberg);
    if lane == 0u {
        atomicStore(&best, 0u);
    }
    workgroupBarrier();
    var own_best = 0u;
    for (var row = top + lane; row < params.rows; row += LANES) {
        own_best = max(own_best, candidate(entries[at(row, params.col)], row));
    }
    atomicMax(&best, own_best);
    workgroupBarrier();
    storageBarrier();

    // A column without rows has no candidate, and its word reads as a valuation above that of 0.
    let pivot = atomicLoad(&best);
    let primes = candidate_valuation(pivot);
    let is_found = primes < INFINITE;
    let source = candidate_row(pivot);
    if is_found {
        for (var col = lane; col < params.cols; col += LANES) {
            exchange(at(top, col), at(source, col));
        }
    }
    storageBarrier();
    if is_found && is_hessenberg {
        for (var row = lane; row < params.rows; row += LANES) {
            exchange(at(row, top), at(row, source));
        }
    }
    storageBarrier();
    if !is_found {
        return;
    }

    let inverse = ring_inverse(unit_part(entries[at(top, params.col)], primes));
    for (var row = top + 1u + lane; row < params.rows; row += LANES) {
        let multiplier = ring_mul(without_primes(entries[at(row, params.col)], primes), inverse);
        entries[at(row, params.col)] = Elem();
        entries[at(row, multiplier_col(top))] = multiplier;
    }
    if lane == 0u {
        records[swap_at(top)] = source;
        records[pivot_col_at(top)] = params.col;
        records[pivot_count_at()] = top + 1u;
    }
}
