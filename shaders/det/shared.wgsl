// Elimination modulo a prime power, in panels of `WIDTH` columns.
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
    // For the pivot search: its turns in earlier dispatches and in this one, and the rows of a turn.
    turns_done: u32,
    turns: u32,
    turn_rows: u32,
}

@group(0) @binding(2) var<storage, read_write> strip: array<Elem>;
// Per matrix: the panel's rows from `first` down, then at `order` its pivots' inverses, then a row with the
// words of the pivot search.
@group(0) @binding(3) var<storage, read_write> panels: array<Elem>;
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

fn in_panel(row: u32, col: u32) -> u32 {
    return (matrix * (params.order + 2u) + row) * WIDTH + col;
}

fn search_at() -> u32 {
    return in_panel(params.order + 1u, 0u);
}

fn word_at(index: u32) -> u32 {
    return to_pair(panels[index]).x;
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
