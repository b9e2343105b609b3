// Writes the wanted coefficients of a product.

@group(0) @binding(5) var<storage, read_write> output: array<Elem>;
// For each request, a factor for each entry of an output row.
@group(0) @binding(6) var<storage, read_write> scales: array<Elem>;

// `wanted` counts from the lowest degree that is returned. `value` need not be reduced.
fn deliver(wanted: u32, value: Elem) {
    let len = request.out_len;
    let place = select(wanted, len - 1u - wanted, has_option(IS_REVERSED));
    let at = request.out_at + (row - request.start) * len + place;
    var scale = from_word(1u);
    if has_option(IS_SCALED) {
        scale = scales[request_index * len + place];
    }
    var result = ring_mul(value, scale);
    if has_option(IS_ADDED) {
        result = ring_add(result, output[at]);
    }
    output[at] = result;
}
