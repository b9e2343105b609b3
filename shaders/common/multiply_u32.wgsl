// Full products from 16-bit halves, for devices without 64-bit integers.

fn mul_wide(a: u32, b: u32) -> vec2u {
    let a0 = a & 0xffffu;
    let a1 = a >> 16u;
    let b0 = b & 0xffffu;
    let b1 = b >> 16u;
    // A product of halves plus one more half fits in 32 bits.
    let first = a1 * b0 + ((a0 * b0) >> 16u);
    let second = a0 * b1 + (first & 0xffffu);
    return vec2u(a * b, a1 * b1 + (first >> 16u) + (second >> 16u));
}

// Exact for factors below 2^31.
fn dot_wide(a: vec4u, b: vec4u) -> vec2u {
    return add64(add64(mul_wide(a.x, b.x), mul_wide(a.y, b.y)), add64(mul_wide(a.z, b.z), mul_wide(a.w, b.w)));
}
