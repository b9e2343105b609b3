// Nothing but arithmetic, for measuring its rate: four independent chains of products in each invocation.

const WORD_PRODUCTS = 0u;
const FULL_PRODUCTS = 1u;

struct Request {
    ring: Ring,
    end: u32,
    padding: u32,
}

struct Params {
    first_group: u32,
    end_group: u32,
    // One of the constants above, or else products modulo the ring's modulus.
    kind: u32,
    // Each is 8 products in each chain, so that the loop's own instructions count for little.
    rounds: u32,
    factor: u32,
}

@group(0) @binding(2) var<storage, read_write> sums: array<u32>;

fn word_step(x: vec4u) -> vec4u {
    return x * x + vec4u(params.factor);
}

fn full_product(x: u32) -> u32 {
    let product = mul_wide(x, params.factor);
    return product.x ^ product.y;
}

fn full_step(x: vec4u) -> vec4u {
    return vec4u(full_product(x.x), full_product(x.y), full_product(x.z), full_product(x.w));
}

fn modular_step(x: vec4u) -> vec4u {
    let by = params.factor;
    return vec4u(ring_mul(x.x, by), ring_mul(x.y, by), ring_mul(x.z, by), ring_mul(x.w, by));
}

fn run(group: u32, lane: u32) {
    ring = requests[0].ring;
    let index = group * LANES + lane;
    var x = vec4u(4u * index) + vec4u(1u, 2u, 3u, 4u);
    if params.kind == WORD_PRODUCTS {
        for (var i = 0u; i < params.rounds; i++) {
            x = word_step(word_step(word_step(word_step(x))));
            x = word_step(word_step(word_step(word_step(x))));
        }
    } else if params.kind == FULL_PRODUCTS {
        for (var i = 0u; i < params.rounds; i++) {
            x = full_step(full_step(full_step(full_step(x))));
            x = full_step(full_step(full_step(full_step(x))));
        }
    } else {
        for (var i = 0u; i < params.rounds; i++) {
            x = modular_step(modular_step(modular_step(modular_step(x))));
            x = modular_step(modular_step(modular_step(modular_step(x))));
        }
    }
    sums[index] = x.x + x.y + x.z + x.w;
}
