// Factors a whole small matrix in each invocation.

fn run(group: u32, lane: u32) {
    matrix = group * LANES + lane;
    if matrix >= params.matrices {
        return;
    }
    request = enter_request(matrix);
    let n = params.order;
    var determinant = from_word(1u);
    for (var step = 0u; step < n; step++) {
        var chosen = step;
        var least = INFINITE;
        for (var row = step; row < n && least > 0u; row++) {
            let found = valuation(strip[at(row, step)]);
            if found < least {
                least = found;
                chosen = row;
            }
        }
        swaps[matrix * n + step] = chosen;
        if chosen != step {
            determinant = ring_sub(Elem(), determinant);
            for (var col = 0u; col < n; col++) {
                let held = strip[at(step, col)];
                strip[at(step, col)] = strip[at(chosen, col)];
                strip[at(chosen, col)] = held;
            }
        }
        let pivot = strip[at(step, step)];
        determinant = ring_mul(determinant, pivot);
        if least == INFINITE || step + 1u == n {
            continue;
        }
        let inverse = ring_inverse(without_primes(pivot, least));
        for (var row = step + 1u; row < n; row++) {
            let multiplier = ring_mul(without_primes(strip[at(row, step)], least), inverse);
            strip[at(row, step)] = multiplier;
            for (var col = step + 1u; col < n; col++) {
                strip[at(row, col)] = ring_sub(strip[at(row, col)], ring_mul(multiplier, strip[at(step, col)]));
            }
        }
    }
    determinants[matrix] = determinant;
}
