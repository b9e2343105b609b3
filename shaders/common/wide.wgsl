// Residues of a modulus above 2^31 and below 2^64, odd or even.

alias Elem = vec2u;
const ELEM_BYTES = 8u;
alias Quad = array<vec2u, 4>;

// An unreduced sum of products: 160 bits.
struct Sum {
    low: vec4u,
    carries: u32,
}

fn from_pair(pair: vec2u) -> Elem {
    return pair;
}

fn to_pair(x: Elem) -> vec2u {
    return x;
}

fn wrapping_mul(a: Elem, b: Elem) -> Elem {
    let low = mul_wide(a.x, b.x);
    return vec2u(low.x, low.y + a.x * b.y + a.y * b.x);
}

fn mul128(a: vec2u, b: vec2u) -> vec4u {
    // A product of words plus two more words fits in 64 bits.
    let low = mul_wide(a.x, b.x);
    let first = add64(mul_wide(a.y, b.x), vec2u(low.y, 0u));
    let second = add64(mul_wide(a.x, b.y), vec2u(first.x, 0u));
    let high = add64(add64(mul_wide(a.y, b.y), vec2u(first.y, 0u)), vec2u(second.y, 0u));
    return vec4u(low.x, second.x, high);
}

fn add128(a: vec4u, b: vec4u) -> vec4u {
    let low = add64(a.xy, b.xy);
    return vec4u(low, add64(add64(a.zw, b.zw), vec2u(u32(less64(low, a.xy)), 0u)));
}

// The shift is at most 32, so it is made in two steps of less.
fn normalize128(x: vec4u) -> vec4u {
    return shift_left128(shift_left128(x, ring.shift / 2u), ring.shift - ring.shift / 2u);
}

fn shift_left128(x: vec4u, shift: u32) -> vec4u {
    return (x << vec4u(shift)) | vec4u(0u, spill(x.x, shift), spill(x.y, shift), spill(x.z, shift));
}

// Möller and Granlund's division of 128 bits by 64. The upper half is below the modulus.
fn reduce(value: vec4u) -> Elem {
    let divisor = normalize128(vec4u(ring.modulus, 0u, 0u)).xy;
    let x = normalize128(value);
    let estimate = add128(mul128(ring.reciprocal, x.zw), x);
    var rest = sub64(x.xy, wrapping_mul(add64(estimate.zw, vec2u(1u, 0u)), divisor));
    rest = select(rest, add64(rest, divisor), less64(estimate.xy, rest));
    rest = select(sub64(rest, divisor), rest, less64(rest, divisor));
    // Shifting right is shifting left by the complement, and dropping a word.
    return select(shift_left128(vec4u(rest, 0u, 0u), (32u - ring.shift) % 32u).yz, rest, ring.shift == 0u);
}

// One factor may be any 64 bits.
fn ring_mul(a: Elem, b: Elem) -> Elem {
    return reduce(mul128(a, b));
}

// `b` may equal the modulus.
fn ring_sub(a: Elem, b: Elem) -> Elem {
    return add64(sub64(a, b), select(vec2u(), ring.modulus, less64(a, b)));
}

// a b - c d.
fn ring_cross(a: Elem, b: Elem, c: Elem, d: Elem) -> Elem {
    return ring_sub(ring_mul(a, b), ring_mul(c, d));
}

fn sum_add_product(sum: Sum, a: Elem, b: Elem) -> Sum {
    let low = add128(sum.low, mul128(a, b));
    // A product's upper half is at most 2^64 - 2, so even with a carry it cannot wrap all the way round.
    return Sum(low, sum.carries + u32(less64(low.zw, sum.low.zw)));
}

fn sum_add_dot(sum: Sum, a: Quad, b: Quad) -> Sum {
    let half = sum_add_product(sum_add_product(sum, a[0], b[0]), a[1], b[1]);
    return sum_add_product(sum_add_product(half, a[2], b[2]), a[3], b[3]);
}

fn sum_reduce(sum: Sum) -> Elem {
    return reduce(vec4u(sum.low.xy, reduce(vec4u(sum.low.zw, sum.carries, 0u))));
}

// low + 2^32 high.
fn sum_of_staggered(low: vec4u, high: vec4u) -> Sum {
    let sum = add128(low, vec4u(0u, high.xyz));
    let has_wrapped = less64(sum.zw, low.zw) | (all(sum.zw == low.zw) & less64(sum.xy, low.xy));
    return Sum(sum, high.w + u32(has_wrapped));
}

// Four residues, as their low words and their high words.
struct Words {
    low: vec4u,
    high: vec4u,
}

fn words_of(terms: Quad) -> Words {
    return Words(vec4u(terms[0].x, terms[1].x, terms[2].x, terms[3].x), vec4u(terms[0].y, terms[1].y, terms[2].y, terms[3].y));
}
