// The forward transform, from the top stage down. Its values stay below 4 primes.

const IS_INVERSE = false;

fn butterfly(a: u32, b: u32, w: Root) -> vec2u {
    let term = times_root(b, w);
    let reduced = below(a, 2u * prime);
    return vec2u(reduced + term, reduced - term + 2u * prime);
}

// Of the four stages below `node`, the lowest `count`.
fn four_stages(node: u32, count: u32) {
    if count > 3u {
        stage(3u, node);
    }
    if count > 2u {
        stage(2u, node);
    }
    transpose_registers();
    if count > 1u {
        stage(1u, node);
    }
    stage(0u, node);
    transpose_registers();
}
