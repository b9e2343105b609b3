// Factorials, step 2, one workgroup per request. Each chunk's product is replaced by that of all earlier chunks,
// and a second array gets the inverse of the factorial at each chunk's end.

var<workgroup> totals: array<Elem, LANES>;

fn run(request: u32, lane: u32) {
    ring = requests[request].ring;
    let share = (chunk_count() + LANES - 1u) / LANES;
    let first = min(lane * share, chunk_count());
    let end = min(first + share, chunk_count());
    let chunks = chunks_at(request);

    var total = from_word(1u);
    for (var chunk = first; chunk < end; chunk++) {
        total = ring_mul(total, values[chunks + chunk]);
    }
    totals[lane] = total;
    workgroupBarrier();
    if first == end {
        return;
    }

    var before = from_word(1u);
    for (var other = 0u; other < lane; other++) {
        before = ring_mul(before, totals[other]);
    }
    var inverse = ring_inverse(ring_mul(before, total));
    for (var chunk = end; chunk > first; chunk--) {
        values[chunks + chunk_count() + chunk - 1u] = inverse;
        inverse = ring_mul(inverse, values[chunks + chunk - 1u]);
    }
    for (var chunk = first; chunk < end; chunk++) {
        let product = values[chunks + chunk];
        values[chunks + chunk] = before;
        before = ring_mul(before, product);
    }
}
