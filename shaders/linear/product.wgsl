// Matrix products of one size, each with its own modulus. One invocation per entry, and a range of terms per dispatch.

struct Params {
    first_group: u32,
    end_group: u32,
    rows: u32,
    depth: u32,
    cols: u32,
    // The terms before `first_term` have been summed by earlier dispatches.
    first_term: u32,
    end_term: u32,
}

@group(0) @binding(2) var<storage, read_write> left: array<Elem>;
@group(0) @binding(3) var<storage, read_write> right: array<Elem>;
@group(0) @binding(4) var<storage, read_write> product: array<Elem>;

fn run(group: u32, lane: u32) {
    let entry = group * LANES + lane;
    // Rows are counted through all matrices of the batch.
    let row = entry / params.cols;
    let request = row / params.rows;
    if request >= arrayLength(&requests) {
        return;
    }
    ring = requests[request].ring;
    let row_at = row * params.depth;
    let col_at = request * params.depth * params.cols + entry % params.cols;
    var sum = Sum();
    for (var term = params.first_term; term < params.end_term; term++) {
        sum = sum_add_product(sum, left[row_at + term], right[col_at + term * params.cols]);
    }
    var value = sum_reduce(sum);
    if params.first_term > 0u {
        value = ring_add(value, product[entry]);
    }
    product[entry] = value;
}
