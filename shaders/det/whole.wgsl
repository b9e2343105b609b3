// Factors a whole matrix of order up to 64 in each workgroup.
// `setting` is 1 if the matrix fits in `staged`. If not, it is factored where it lies.

fn entry(row: u32, col: u32) -> Elem {
    if params.setting == 1u {
        return staged[row * (params.order | 1u) + col];
    }
    return strip[at(row, col)];
}

fn set_entry(row: u32, col: u32, value: Elem) {
    if params.setting == 1u {
        staged[row * (params.order | 1u) + col] = value;
    } else {
        strip[at(row, col)] = value;
    }
}

fn synchronize() {
    if params.setting == 0u {
        storageBarrier();
    }
    workgroupBarrier();
}

fn run(group: u32, lane: u32) {
    enter_matrix(group);
    let n = params.order;
    for (var index = lane; index < n * n; index += LANES) {
        set_entry(index / n, index % n, strip[at(0u, index)]);
    }
    eliminate(lane, n, n);
    for (var index = lane; index < n * n; index += LANES) {
        strip[at(0u, index)] = factor(index / n, index % n);
    }
    storageBarrier();
    if lane == 0u {
        var determinant = from_word(1u);
        for (var row = 0u; row < n; row++) {
            determinant = with_pivot(determinant, row, strip[at(row, row)]);
        }
        determinants[matrix] = determinant;
    }
}
