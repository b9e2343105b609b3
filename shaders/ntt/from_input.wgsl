// The first pass reads the rows themselves, and scales, reduces and pads them on the way.

@group(0) @binding(5) var<storage, read_write> input: array<Elem>;
// For each request, a factor for each entry of a row.
@group(0) @binding(6) var<storage, read_write> scales: array<Elem>;

fn load(index: u32) -> u32 {
    let len = request.row_len;
    if index >= len {
        return 0u;
    }
    let place = select(index, len - 1u - index, has_option(IS_REVERSED));
    var value = input[request.rows_at + (row - request.start) * len + place];
    if has_option(IS_SCALED) {
        value = ring_mul(value, scales[request_index * len + place]);
    }
    let words = to_pair(value);
    // A narrow residue is below 4 primes as it is: the prime is its modulus, or above 2^29.
    if ELEM_BYTES == 4u {
        return words.x;
    }
    return field_mul(words.x, fields[field_index].one) + field_mul(words.y, fields[field_index].radix);
}
