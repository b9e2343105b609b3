// Polynomial products modulo x^(planes 2^log_len) - 1.
//
// Coefficient i lies in plane i % planes at position i / planes, and each plane is transformed alone. A position
// then holds a leaf, a polynomial modulo x^planes - w. With 9 to 16 planes, little of a transform is padding.
//
// `work` has a slot for each request's fixed factor and then one for each row; a slot has planes for each prime.

const CONVOLVE = 0u;
const SHIFT = 1u;
const TRANSPOSED_SHIFT = 2u;

// Offsets point into `data`.
struct Request {
    ring: Ring,
    by: vec2u,
    // For each prime, the product of those before it.
    place_values: array<vec2u, 6>,
    // This request's rows.
    start: u32,
    end: u32,
    rows_at: u32,
    row_len: u32,
    // For a shift: by^i / i!, then i!, then 1 / i!, then two products for each chunk of factors.
    fixed_at: u32,
    fixed_len: u32,
    out_at: u32,
    out_len: u32,
    first_field: u32,
    // The lowest degree of the product that is returned.
    first_wanted: u32,
}

// A prime below 2^30. Its constants are in Montgomery's form; the values in `work` are not.
struct Field {
    prime: u32,
    // 1 / prime mod 2^32.
    inverse: u32,
    one: u32,
    radix: u32,
    // 2^32 / 2^log_len.
    scale: u32,
    // The fourth root of unity, then its inverse.
    quarter_turn: array<u32, 2>,
    // The inverses of the earlier primes.
    garner: array<u32, 5>,
}

struct Params {
    first_group: u32,
    end_group: u32,
    kind: u32,
    rows: u32,
    primes: u32,
    planes: u32,
    log_len: u32,
    // The longest output row.
    longest: u32,
    // For a pass: its lowest position bit, its number of bits, and whether it is the inverse.
    low_bit: u32,
    stages: u32,
    inverse: u32,
}

@group(0) @binding(2) var<storage, read_write> data: array<Elem>;
@group(0) @binding(3) var<storage, read_write> work: array<u32>;
@group(0) @binding(4) var<storage, read_write> fields: array<Field>;
// For each field and direction: `low_roots()` roots, then the roots at multiples of that.
@group(0) @binding(5) var<storage, read_write> roots: array<u32>;

var<private> field_index: u32;
var<private> prime: u32;
var<private> prime_inverse: u32;

fn enter_slot(slot: u32) -> u32 {
    if slot < arrayLength(&requests) {
        ring = requests[slot].ring;
        return slot;
    }
    return enter_request(slot - arrayLength(&requests));
}

fn enter_field(request: u32, index: u32) {
    field_index = requests[request].first_field + index;
    prime = fields[field_index].prime;
    prime_inverse = fields[field_index].inverse;
}

fn in_work(slot: u32, prime_index: u32, plane: u32, position: u32) -> u32 {
    return (((slot * params.primes + prime_index) * params.planes + plane) << params.log_len) + position;
}

fn field_sub(a: u32, b: u32) -> u32 {
    return min(a - b, a - b + prime);
}

fn field_add(a: u32, b: u32) -> u32 {
    return min(a + b, a + b - prime);
}

// x / 2^32, for an upper half below the prime.
fn field_reduce(x: vec2u) -> u32 {
    return field_sub(x.y, mul_wide(x.x * prime_inverse, prime).y);
}

// a b / 2^32. One factor may be any word.
fn field_mul(a: u32, b: u32) -> u32 {
    return field_reduce(mul_wide(a, b));
}

fn low_roots() -> u32 {
    return 1u << (params.log_len / 2u);
}

// Node j is split by x^len - root(j) and x^len + root(j), into nodes 2j and 2j + 1.
fn root(node: u32, inverse: u32) -> u32 {
    let table = (2u * field_index + inverse) * 2u * low_roots();
    return field_mul(roots[table + node % low_roots()], roots[table + low_roots() + (node >> (params.log_len / 2u))]);
}

// Factorials are computed in chunks of this many factors.
const CHUNK = 64u;

fn chunk_count() -> u32 {
    return (params.longest + CHUNK - 1u) / CHUNK;
}

fn factorials_at(request: u32, inverted: bool) -> u32 {
    return requests[request].fixed_at + (1u + u32(inverted)) * params.longest;
}

fn chunks_at(request: u32) -> u32 {
    return requests[request].fixed_at + 3u * params.longest;
}
