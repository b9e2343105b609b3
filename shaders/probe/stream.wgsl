// Nothing but memory traffic, for measuring its rate: adds 1 to every word of a buffer.

struct Params {
    first_group: u32,
    end_group: u32,
    // Vectors for each invocation.
    vectors: u32,
}

@group(0) @binding(1) var<storage, read_write> words: array<vec4u>;

fn run(group: u32, lane: u32) {
    for (var i = 0u; i < params.vectors; i++) {
        words[(group * params.vectors + i) * LANES + lane] += vec4u(1u);
    }
}
