// A scheme for any residues and any device: full products, added with carries.

alias Partial = Sum;

fn accumulate(sum: Partial, a: Left, b: Right) -> Partial {
    return sum_add_dot(sum, a, b);
}

fn finish(sum: Partial) -> Elem {
    return sum_reduce(sum);
}
