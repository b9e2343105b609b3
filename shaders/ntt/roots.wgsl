// Fills `roots`, with an invocation for each two. A node's root is the product of a step for each of its set bits.

// For each field and direction, `log_len - 1` steps in Montgomery's form. Step k has the order 2^(k + 2).
@group(0) @binding(5) var<storage, read_write> steps: array<u32>;

// With r = w 2^32 mod prime, the quotient (w 2^32 - r) / prime is exact, so it can be found modulo 2^32.
fn as_root(montgomery: u32) -> Root {
    return Root(field_mul(montgomery, 1u), (0u - montgomery) * prime_inverse);
}

fn run(group: u32, lane: u32) {
    let pair = group * LANES + lane;
    let table = pair >> (params.log_len - 2u);
    // Here `rows` counts the fields.
    if table >= 2u * params.rows {
        return;
    }
    enter_field(table / 2u);
    let steps_at = table * (params.log_len - 1u);
    var root = fields[field_index].one;
    for (var bit = 1u; bit + 1u < params.log_len; bit++) {
        if extractBits(pair, bit - 1u, 1u) == 1u {
            root = field_mul(root, steps[steps_at + bit]);
        }
    }
    roots[pair] = vec4u(as_root(root), as_root(field_mul(root, steps[steps_at])));
}
