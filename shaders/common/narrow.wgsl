// Residues of a modulus from 2 to 2^31, odd or even.

alias Elem = u32;
const ELEM_BYTES = 4u;
alias Quad = vec4u;
// An unreduced sum of products: 96 bits.
alias Sum = vec3u;

fn from_pair(pair: vec2u) -> Elem {
    return pair.x;
}

fn to_pair(x: Elem) -> vec2u {
    return vec2u(x, 0u);
}

fn wrapping_mul(a: Elem, b: Elem) -> Elem {
    return a * b;
}

// Möller and Granlund's division of two words by one. `high` is below the modulus.
fn reduce(low: u32, high: u32) -> Elem {
    let divisor = ring.modulus.x << ring.shift;
    let x = vec2u(low << ring.shift, (high << ring.shift) | spill(low, ring.shift));
    let estimate = add64(mul_wide(ring.reciprocal.x, x.y), x);
    var rest = x.x - (estimate.y + 1u) * divisor;
    rest += select(0u, divisor, rest > estimate.x);
    rest -= select(0u, divisor, rest >= divisor);
    return rest >> ring.shift;
}

// One factor may be any word.
fn ring_mul(a: Elem, b: Elem) -> Elem {
    let product = mul_wide(a, b);
    return reduce(product.x, product.y);
}

// `b` may equal the modulus.
fn ring_sub(a: Elem, b: Elem) -> Elem {
    return a - b + select(0u, ring.modulus.x, a < b);
}

// a b - c d, with one reduction: the sum is below 2 m^2, so its upper half is below m.
fn ring_cross(a: Elem, b: Elem, c: Elem, d: Elem) -> Elem {
    let sum = add64(mul_wide(a, b), mul_wide(ring_negate(c), d));
    return reduce(sum.x, sum.y);
}

fn sum_add(sum: Sum, term: vec2u) -> Sum {
    let low = add64(sum.xy, term);
    return Sum(low, sum.z + u32(less64(low, term)));
}

fn sum_add_product(sum: Sum, a: Elem, b: Elem) -> Sum {
    return sum_add(sum, mul_wide(a, b));
}

fn sum_add_dot(sum: Sum, a: Quad, b: Quad) -> Sum {
    return sum_add(sum, dot_wide(a, b));
}

fn sum_reduce(sum: Sum) -> Elem {
    return reduce(sum.x, reduce(sum.y, sum.z));
}
