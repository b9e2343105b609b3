// Shifts short rows by Pascal's rule, one invocation per row.

fn run(group: u32, lane: u32) {
    let row = group * LANES + lane;
    if row >= params.rows {
        return;
    }
    let request = enter_request(row);
    let len = params.longest;
    let by = from_pair(requests[request].by);
    let offset = (row - requests[request].start) * len;
    let out = requests[request].out_at + offset;
    for (var i = 0u; i < len; i++) {
        data[out + i] = data[requests[request].rows_at + offset + i];
    }
    // Each sweep runs in the order that reads only the values of the sweep before.
    for (var sweep = 1u; sweep < len; sweep++) {
        if params.kind == TRANSPOSED_SHIFT {
            for (var i = out + len - 1u; i >= out + sweep; i--) {
                data[i] = ring_add(data[i], ring_mul(data[i - 1u], by));
            }
        } else {
            for (var i = out + len - sweep; i < out + len; i++) {
                data[i - 1u] = ring_add(data[i - 1u], ring_mul(data[i], by));
            }
        }
    }
}
