// Linear maps on a batch of requests of one size, each with its own modulus.

const WIDTH = 32u;

struct Params {
    first_group: u32,
    end_group: u32,
    // Invocations per request.
    each: u32,
    // For a solution: the order, the columns, and the panel's first row.
    // For subset sums: the bits of a mask, the bits to sum over, and the lowest of those.
    size: u32,
    count: u32,
    first: u32,
}

@group(0) @binding(2) var<storage, read_write> values: array<Elem>;
@group(0) @binding(3) var<storage, read_write> lower: array<Elem>;

var<private> request: u32;

// An invocation's index within its request; `each` if it has none.
fn enter_invocation(group: u32, lane: u32) -> u32 {
    request = (group * LANES + lane) / params.each;
    if request >= arrayLength(&requests) {
        return params.each;
    }
    ring = requests[request].ring;
    return (group * LANES + lane) % params.each;
}

// Subtracts from one entry of B what the panel's solved rows before `end` contribute to it.
fn substitute(row: u32, col: u32, end: u32) {
    let top = request * params.size;
    var sum = Sum();
    for (var k = params.first; k < end; k++) {
        sum = sum_add_product(sum, lower[(top + row) * params.size + k], values[(top + k) * params.count + col]);
    }
    let place = (top + row) * params.count + col;
    values[place] = ring_sub(values[place], sum_reduce(sum));
}
