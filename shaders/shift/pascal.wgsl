// Shifts `count` short rows in place by Pascal's rule, one invocation per row. `kind` is 1 for the transposed shift.

fn run(group: u32, lane: u32) {
    let row = group * LANES + lane;
    if row >= params.count {
        return;
    }
    let by = from_pair(requests[enter_request(row)].by);
    let first = row * params.len;
    let end = first + params.len;
    // Each sweep runs in the order that reads only the values of the sweep before.
    for (var sweep = 1u; sweep < params.len; sweep++) {
        if params.kind == 1u {
            for (var i = end - 1u; i >= first + sweep; i--) {
                values[i] = ring_add(values[i], ring_mul(values[i - 1u], by));
            }
        } else {
            for (var i = end - sweep; i < end; i++) {
                values[i - 1u] = ring_add(values[i - 1u], ring_mul(values[i], by));
            }
        }
    }
}
