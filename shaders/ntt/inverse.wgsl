// The inverse transform, from the lowest stage up, without its division by the length. Its values stay below 2 primes.

const IS_INVERSE = true;

fn butterfly(a: u32, b: u32, w: Root) -> vec2u {
    return vec2u(below(a + b, 2u * prime), times_root(a - b + 2u * prime, w));
}

// Of the four stages below `node`, the lowest `count`.
fn four_stages(node: u32, count: u32) {
    transpose_registers();
    stage(0u, node);
    if count > 1u {
        stage(1u, node);
    }
    transpose_registers();
    if count > 2u {
        stage(2u, node);
    }
    if count > 3u {
        stage(3u, node);
    }
}
