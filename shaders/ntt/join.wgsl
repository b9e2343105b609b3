// Joins several primes by Garner's method. One invocation per output coefficient.

fn run(group: u32, lane: u32) {
    let entry = group * LANES + lane;
    if entry / params.longest >= params.rows {
        return;
    }
    enter_row(entry / params.longest);
    let wanted = entry % params.longest;
    let degree = request.first_wanted + wanted;
    if wanted >= request.out_len || degree >= transform_len() {
        return;
    }
    var digits: array<u32, 6>;
    var sum = Sum();
    for (var p = 0u; p < params.primes; p++) {
        enter_prime(p);
        var digit = below(work[work_at + degree], prime);
        for (var earlier = 0u; earlier < p; earlier++) {
            // Any digit is below twice any prime.
            digit = field_mul(digit + 2u * prime - digits[earlier], fields[field_index].garner[earlier]);
        }
        digits[p] = digit;
        sum = sum_add_product(sum, from_word(digit), from_pair(requests[request_index].place_values[p]));
    }
    deliver(wanted, sum_reduce(sum));
}
