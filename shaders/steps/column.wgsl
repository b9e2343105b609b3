// For Hessenberg's form: undoes a step on the columns, by adding the later ones, times their multipliers, to the next.
// An invocation has one row.

fn run(group: u32, lane: u32) {
    let row = enter_matrix(group) * LANES + lane;
    if row >= params.rows {
        return;
    }
    let next = params.col + 1u;
    var sum = Sum();
    for (var later = next + 1u; later < params.cols; later++) {
        sum = sum_add_product(sum, entries[at(row, later)], entries[at(later, params.col)]);
    }
    entries[at(row, next)] = ring_add(entries[at(row, next)], sum_reduce(sum));
}
