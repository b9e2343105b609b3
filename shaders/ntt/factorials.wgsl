// Factorials, step 3: each invocation expands a chunk into i!, 1 / i! and by^i / i!.

fn run(group: u32, lane: u32) {
    let request = (group * LANES + lane) / chunk_count();
    let chunk = (group * LANES + lane) % chunk_count();
    if request >= arrayLength(&requests) {
        return;
    }
    ring = requests[request].ring;
    let first = chunk * CHUNK;
    let end = min(first + CHUNK, params.longest);
    let inverses = factorials_at(request, true);

    var inverse = data[chunks_at(request) + chunk_count() + chunk];
    for (var i = end; i > first; i--) {
        data[inverses + i - 1u] = inverse;
        inverse = ring_mul(inverse, from_word(i - 1u));
    }
    let by = from_pair(requests[request].by);
    var power = ring_pow(by, vec2u(first, 0u));
    var factorial = data[chunks_at(request) + chunk];
    for (var i = first; i < end; i++) {
        factorial = ring_mul(factorial, from_word(max(i, 1u)));
        data[factorials_at(request, false) + i] = factorial;
        data[requests[request].fixed_at + i] = ring_mul(power, data[inverses + i]);
        power = ring_mul(power, by);
    }
}
