// Joins the primes by Garner's method and scales the result. One invocation per output coefficient.

fn run(group: u32, lane: u32) {
    let row = (group * LANES + lane) / params.longest;
    let k = (group * LANES + lane) % params.longest;
    if row >= params.rows {
        return;
    }
    let request = enter_request(row);
    let len = requests[request].out_len;
    if k >= len {
        return;
    }
    let index = select(requests[request].first_wanted + k, len - 1u - k, params.kind == SHIFT);
    var digits: array<u32, 6>;
    var sum = Sum();
    for (var p = 0u; p < params.primes; p++) {
        enter_field(request, p);
        var digit = work[in_work(arrayLength(&requests) + row, p, index % params.planes, index / params.planes)];
        for (var earlier = 0u; earlier < p; earlier++) {
            // Any digit is below twice any prime.
            digit = field_mul(digit + 2u * prime - digits[earlier], fields[field_index].garner[earlier]);
        }
        digits[p] = digit;
        sum = sum_add_product(sum, from_word(digit), from_pair(requests[request].place_values[p]));
    }
    var value = sum_reduce(sum);
    if params.kind != CONVOLVE {
        value = ring_mul(value, data[factorials_at(request, params.kind == SHIFT) + k]);
    }
    data[requests[request].out_at + (row - requests[request].start) * len + k] = value;
}
