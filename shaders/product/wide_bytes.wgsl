// A scheme for wide residues, by bytes.

// Each word is cut into its planes.
alias Left = Words;
alias Right = Words;
alias Partial = array<vec4u, 4>;

fn pack_left(terms: Quad) -> Left {
    let words = words_of(terms);
    return Left(byte_planes(words.low), byte_planes(words.high));
}

fn pack_right(terms: Quad) -> Right {
    return pack_left(terms);
}

fn accumulate(sum: Partial, a: Left, b: Right) -> Partial {
    return Partial(
        add_low_bytes(sum[0], a.low, b.low),
        add_low_bytes(add_low_bytes(add_high_bytes(sum[1], a.low, b.low), a.low, b.high), a.high, b.low),
        add_low_bytes(add_high_bytes(add_high_bytes(sum[2], a.low, b.high), a.high, b.low), a.high, b.high),
        add_high_bytes(sum[3], a.high, b.high),
    );
}

fn finish(sum: Partial) -> Elem {
    let even = vec4u(join_bytes(sum[0]), join_bytes(sum[2]));
    let odd = vec4u(join_bytes(sum[1]), join_bytes(sum[3]));
    return sum_reduce(sum_of_staggered(even, odd));
}
