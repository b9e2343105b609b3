// For schemes that multiply bytes, four terms to an instruction, and need no 64-bit integers.
// Each power of 256 has a sum of its own. It gets up to 8 products a term, so 1024 terms stay below 2^29.

// Word k has byte k of each of the four terms.
fn byte_planes(terms: vec4u) -> vec4u {
    return vec4u(pack4xU8(terms), pack4xU8(terms >> vec4u(8u)), pack4xU8(terms >> vec4u(16u)), pack4xU8(terms >> vec4u(24u)));
}

// Adds to the sums of 256^0 to 256^3.
fn add_low_bytes(sums: vec4u, a: vec4u, b: vec4u) -> vec4u {
    return vec4u(
        sums.x + dot4U8Packed(a.x, b.x),
        sums.y + dot4U8Packed(a.x, b.y) + dot4U8Packed(a.y, b.x),
        sums.z + dot4U8Packed(a.x, b.z) + dot4U8Packed(a.y, b.y) + dot4U8Packed(a.z, b.x),
        sums.w + dot4U8Packed(a.x, b.w) + dot4U8Packed(a.y, b.z) + dot4U8Packed(a.z, b.y) + dot4U8Packed(a.w, b.x),
    );
}

// Adds to the sums of 256^4 to 256^6.
fn add_high_bytes(sums: vec4u, a: vec4u, b: vec4u) -> vec4u {
    return vec4u(
        sums.x + dot4U8Packed(a.y, b.w) + dot4U8Packed(a.z, b.z) + dot4U8Packed(a.w, b.y),
        sums.y + dot4U8Packed(a.z, b.w) + dot4U8Packed(a.w, b.z),
        sums.z + dot4U8Packed(a.w, b.w),
        sums.w,
    );
}

// The number that the sums of four neighbouring powers stand for.
fn join_bytes(sums: vec4u) -> vec2u {
    let low = add64(vec2u(sums.x, 0u), vec2u(sums.y << 8u, sums.y >> 24u));
    return add64(low, add64(vec2u(sums.z << 16u, sums.z >> 16u), vec2u(sums.w << 24u, sums.w >> 8u)));
}
