// Scales the inputs, reduces them by each prime and pads them. One invocation per coefficient of a slot.

fn coefficient(slot: u32, request: u32, index: u32) -> Elem {
    if slot < arrayLength(&requests) {
        if index >= requests[request].fixed_len {
            return Elem();
        }
        return data[requests[request].fixed_at + index];
    }
    let len = requests[request].row_len;
    if index >= len {
        return Elem();
    }
    let row_at = requests[request].rows_at + (slot - arrayLength(&requests) - requests[request].start) * len;
    if params.kind == CONVOLVE {
        return data[row_at + index];
    }
    // A plain shift is a correlation: a product with this factor and the result reversed.
    let i = select(index, len - 1u - index, params.kind == SHIFT);
    return ring_mul(data[row_at + i], data[factorials_at(request, params.kind == TRANSPOSED_SHIFT) + i]);
}

fn run(group: u32, lane: u32) {
    let slot_len = params.planes << params.log_len;
    let slot = (group * LANES + lane) / slot_len;
    let index = (group * LANES + lane) % slot_len;
    if slot >= arrayLength(&requests) + params.rows {
        return;
    }
    let request = enter_slot(slot);
    let value = to_pair(coefficient(slot, request, index));
    for (var p = 0u; p < params.primes; p++) {
        enter_field(request, p);
        let reduced = field_add(field_mul(value.x, fields[field_index].one), field_mul(value.y, fields[field_index].radix));
        work[in_work(slot, p, index % params.planes, index / params.planes)] = reduced;
    }
}
