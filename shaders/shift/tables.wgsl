// Factorials, step 3: `count` entries of a table for each request, from entry `first`. One invocation per chunk.

// The values of `kind`: i!, 1 / i!, and otherwise by^i / i!.
const FACTORIALS = 0u;
const INVERSES = 1u;

@group(0) @binding(3) var<storage, read_write> table: array<Elem>;

fn put(request: u32, index: u32, value: Elem) {
    if index >= params.first && index < params.first + params.count {
        table[request * params.count + index - params.first] = value;
    }
}

fn run(group: u32, lane: u32) {
    let first_chunk = params.first / CHUNK;
    let chunks = (params.first + params.count + CHUNK - 1u) / CHUNK - first_chunk;
    let request = (group * LANES + lane) / chunks;
    let chunk = first_chunk + (group * LANES + lane) % chunks;
    if request >= arrayLength(&requests) {
        return;
    }
    ring = requests[request].ring;
    let first = chunk * CHUNK;
    let end = min(first + CHUNK, params.len);

    if params.kind == FACTORIALS {
        var factorial = values[chunks_at(request) + chunk];
        for (var i = first; i < end; i++) {
            factorial = ring_mul(factorial, from_word(max(i, 1u)));
            put(request, i, factorial);
        }
        return;
    }
    var inverse = values[chunks_at(request) + chunk_count() + chunk];
    for (var i = end; i > first; i--) {
        put(request, i - 1u, inverse);
        inverse = ring_mul(inverse, from_word(i - 1u));
    }
    if params.kind != INVERSES {
        let by = from_pair(requests[request].by);
        let start = max(first, params.first);
        var power = ring_pow(by, vec2u(start, 0u));
        for (var i = start; i < min(end, params.first + params.count); i++) {
            put(request, i, ring_mul(power, table[request * params.count + i - params.first]));
            power = ring_mul(power, by);
        }
    }
}
