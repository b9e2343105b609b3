// A scheme for narrow residues, by bytes.

alias Left = vec4u;
alias Right = vec4u;
alias Partial = array<vec4u, 2>;

fn pack_left(terms: Quad) -> Left {
    return byte_planes(terms);
}

fn pack_right(terms: Quad) -> Right {
    return byte_planes(terms);
}

fn accumulate(sum: Partial, a: Left, b: Right) -> Partial {
    return Partial(add_low_bytes(sum[0], a, b), add_high_bytes(sum[1], a, b));
}

fn finish(sum: Partial) -> Elem {
    let low = join_bytes(sum[0]);
    return sum_reduce(Sum(low.x, add64(join_bytes(sum[1]), vec2u(low.y, 0u))));
}
