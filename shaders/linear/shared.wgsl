// Linear maps on a batch of requests of one size, each with its own modulus.

struct Params {
    first_group: u32,
    end_group: u32,
    // Invocations per request.
    each: u32,
    // For a solution: the order, the columns, and the panel's first row.
    // For subset sums: the bits of a mask, the bits to sum over, and the lowest of those.
    // For reciprocals: nothing, how many, and the first number.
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
