// Full products on devices with 64-bit integers.

fn halves(x: u64) -> vec2u {
    return vec2u(u32(x), u32(x >> 32u));
}

fn mul_wide(a: u32, b: u32) -> vec2u {
    return halves(u64(a) * u64(b));
}

// Exact for factors below 2^31.
fn dot_wide(a: vec4u, b: vec4u) -> vec2u {
    return halves(u64(a.x) * u64(b.x) + u64(a.y) * u64(b.y) + u64(a.z) * u64(b.z) + u64(a.w) * u64(b.w));
}
