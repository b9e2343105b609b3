// A scheme for wide residues: two words of one factor times three limbs of the other, in six sums with no carries.
// A limb has 22 bits, so 1024 products stay below 2^64.

const LIMB_MASK = vec4u(0x3fffffu);

alias Left = Words;
// Each vector has one limb of four terms, from the lowest.
alias Right = array<vec4u, 3>;

// For each word of the left factor, a sum for each limb.
alias Partial = array<vec3<u64>, 2>;

fn pack_left(terms: Quad) -> Left {
    return words_of(terms);
}

fn pack_right(terms: Quad) -> Right {
    let words = words_of(terms);
    let middle = (words.low >> vec4u(22u)) | (words.high << vec4u(10u));
    return Right(words.low & LIMB_MASK, middle & LIMB_MASK, words.high >> vec4u(12u));
}

fn add_four(sum: u64, a: vec4u, b: vec4u) -> u64 {
    return sum + u64(a.x) * u64(b.x) + u64(a.y) * u64(b.y) + u64(a.z) * u64(b.z) + u64(a.w) * u64(b.w);
}

fn add_word(sums: vec3<u64>, a: vec4u, b: Right) -> vec3<u64> {
    return vec3(add_four(sums[0], a, b[0]), add_four(sums[1], a, b[1]), add_four(sums[2], a, b[2]));
}

fn accumulate(sum: Partial, a: Left, b: Right) -> Partial {
    return Partial(add_word(sum[0], a.low, b), add_word(sum[1], a.high, b));
}

fn join_limbs(sums: vec3<u64>) -> vec4u {
    let middle = shift_left128(vec4u(halves(sums[1]), 0u, 0u), 22u);
    let high = shift_left128(vec4u(0u, halves(sums[2]), 0u), 12u);
    return add128(add128(vec4u(halves(sums[0]), 0u, 0u), middle), high);
}

fn finish(sum: Partial) -> Elem {
    return sum_reduce(sum_of_staggered(join_limbs(sum[0]), join_limbs(sum[1])));
}
