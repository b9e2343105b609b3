// For schemes that stage their terms as they are.

alias Left = Quad;
alias Right = Quad;

fn pack_left(terms: Quad) -> Left {
    return terms;
}

fn pack_right(terms: Quad) -> Right {
    return terms;
}
