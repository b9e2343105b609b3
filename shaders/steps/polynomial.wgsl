// The characteristic polynomial of the next leading block of a Hessenberg form, by expanding along its last column.
// An invocation has one coefficient.

// For each matrix and order, the coefficients of that block's polynomial.
@group(0) @binding(4) var<storage, read_write> polynomials: array<Elem>;

fn coefficient_at(order: u32, degree: u32) -> u32 {
    return (request * (params.rows + 1u) + order) * (params.rows + 1u) + degree;
}

// The degree is at most the order. Nothing has stored the polynomial of order 0.
fn coefficient(order: u32, degree: u32) -> Elem {
    return select(polynomials[coefficient_at(order, degree)], from_word(1u), degree == order);
}

fn run(group: u32, lane: u32) {
    let degree = enter_matrix(group) * LANES + lane;
    let last = params.col;
    if degree > last + 1u {
        return;
    }
    // Horner's rule gives each term the subdiagonal from its row down.
    var sum = Elem();
    for (var row = degree; row <= last; row++) {
        if row > degree {
            sum = ring_mul(sum, entries[at(row, row - 1u)]);
        }
        sum = ring_add(sum, ring_mul(entries[at(row, last)], coefficient(row, degree)));
    }
    var shifted = Elem();
    if degree > 0u {
        shifted = coefficient(last, degree - 1u);
    }
    polynomials[coefficient_at(last + 1u, degree)] = ring_sub(shifted, sum);
}
