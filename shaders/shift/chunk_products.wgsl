// Factorials, step 1: the product of each chunk of the factors 1, 1, 2, .., len - 1.

fn run(group: u32, lane: u32) {
    let request = (group * LANES + lane) / chunk_count();
    let chunk = (group * LANES + lane) % chunk_count();
    if request >= arrayLength(&requests) {
        return;
    }
    ring = requests[request].ring;
    var product = from_word(1u);
    for (var i = max(chunk * CHUNK, 1u); i < min((chunk + 1u) * CHUNK, params.len); i++) {
        product = ring_mul(product, from_word(i));
    }
    values[chunks_at(request) + chunk] = product;
}
