// The inverses of `count` numbers from `first` on, which are all units. An invocation finds a run with one inversion.

const RUN = 16u;

fn run(group: u32, lane: u32) {
    let index = enter_invocation(group, lane);
    if index == params.each {
        return;
    }
    let start = index * RUN;
    let end = min(start + RUN, params.count);
    var product = from_word(1u);
    for (var at = start; at < end; at++) {
        values[at] = product;
        product = ring_mul(product, from_word(params.first + at));
    }
    var inverse = ring_inverse(product);
    for (var at = end; at > start; at--) {
        values[at - 1u] = ring_mul(values[at - 1u], inverse);
        inverse = ring_mul(inverse, from_word(params.first + at - 1u));
    }
}
