// Elimination modulo a prime power, in panels of `WIDTH` columns, of which several make a block.
// A matrix too large for one binding is cut into strips of columns, and `strip` is one of them.

const WIDTH = 32u;

struct Request {
    ring: Ring,
    // For an odd prime p: 1/p modulo the range of an `Elem`, and the largest quotient by p in that range.
    prime_inverse: vec2u,
    largest_quotient: vec2u,
    // One past this request's last matrix.
    end: u32,
    padding: u32,
}

struct Params {
    first_group: u32,
    end_group: u32,
    matrices: u32,
    groups_per_matrix: u32,
    order: u32,
    // The panel's first row and column.
    first: u32,
    strip_first: u32,
    strip_cols: u32,
    block_first: u32,
    // The columns of `lower`: those of a full block.
    block_cols: u32,
    // Each shader says what this means to it.
    setting: u32,
}

@group(0) @binding(2) var<storage, read_write> strip: array<Elem>;
// For each matrix, the block's factored panels. Two squares follow its last row: the inverses of the last panel's L and U.
@group(0) @binding(3) var<storage, read_write> lower: array<Elem>;
@group(0) @binding(4) var<storage, read_write> swaps: array<u32>;
@group(0) @binding(5) var<storage, read_write> determinants: array<Elem>;

var<private> matrix: u32;
var<private> request: u32;

// Shares the workgroups out among the matrices, and returns this one's index within its matrix.
fn enter_matrix(group: u32) -> u32 {
    matrix = group / params.groups_per_matrix;
    request = enter_request(matrix);
    return group % params.groups_per_matrix;
}

fn at(row: u32, col: u32) -> u32 {
    return (matrix * params.order + row) * params.strip_cols + col - params.strip_first;
}

fn in_lower(row: u32, col: u32) -> u32 {
    return (matrix * (params.order + 2u * WIDTH) + row) * params.block_cols + col - params.block_first;
}

fn swap_at(row: u32) -> u32 {
    return matrix * params.order + row;
}

fn panel_width() -> u32 {
    return min(WIDTH, params.order - params.first);
}

// The valuation of 0.
const INFINITE = 64u;

// x / p, if p divides x.
fn quotient_by_prime(x: Elem) -> Elem {
    if (ring.modulus.x & 1u) == 0u {
        return from_pair(half64(to_pair(x)));
    }
    return wrapping_mul(x, from_pair(requests[request].prime_inverse));
}

fn is_unit(x: Elem) -> bool {
    if (ring.modulus.x & 1u) == 0u {
        return (to_pair(x).x & 1u) == 1u;
    }
    return less64(requests[request].largest_quotient, to_pair(quotient_by_prime(x)));
}

// How often p divides x. The entry of least valuation divides its whole column.
fn valuation(x: Elem) -> u32 {
    if is_zero(x) {
        return INFINITE;
    }
    var count = 0u;
    for (var rest = x; !is_unit(rest); rest = quotient_by_prime(rest)) {
        count++;
    }
    return count;
}

fn without_primes(x: Elem, count: u32) -> Elem {
    var rest = x;
    for (var i = 0u; i < count; i++) {
        rest = quotient_by_prime(rest);
    }
    return rest;
}

// What is left of a pivot without its primes; 1 for a column of zeros.
fn unit_part(pivot: Elem, pivot_valuation: u32) -> Elem {
    return select(without_primes(pivot, pivot_valuation % INFINITE), from_word(1u), pivot_valuation == INFINITE);
}

// A candidate for a pivot is one word, and the greatest is the best: the least valuation, and then the first row.
const ROW_BITS = 24u;

fn candidate(entry: Elem, row: u32) -> u32 {
    return ~((valuation(entry) << ROW_BITS) | row);
}

fn candidate_row(word: u32) -> u32 {
    return ~word % (1u << ROW_BITS);
}

fn candidate_valuation(word: u32) -> u32 {
    return ~word >> ROW_BITS;
}

// Where a row goes, and comes from, when two are exchanged.
fn exchanged(row: u32, one: u32, other: u32) -> u32 {
    return select(select(row, one, row == other), other, row == one);
}
