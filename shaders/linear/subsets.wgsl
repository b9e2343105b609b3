// Sums over up to four bits of the masks, in each invocation's registers.

fn run(group: u32, lane: u32) {
    let others = enter_invocation(group, lane);
    if others == params.each {
        return;
    }
    let base = (request << params.size) | ((others >> params.first) << (params.first + params.count))
        | extractBits(others, 0u, params.first);
    var sums: array<Elem, 16>;
    for (var mask = 0u; mask < (1u << params.count); mask++) {
        sums[mask] = values[base | (mask << params.first)];
    }
    for (var bit = 1u; bit < (1u << params.count); bit *= 2u) {
        for (var mask = bit; mask < (1u << params.count); mask = (mask + 1u) | bit) {
            sums[mask] = ring_add(sums[mask], sums[mask ^ bit]);
        }
    }
    for (var mask = 0u; mask < (1u << params.count); mask++) {
        values[base | (mask << params.first)] = sums[mask];
    }
}
