// Solves the rows of one panel, one invocation per column.

fn run(group: u32, lane: u32) {
    let col = enter_invocation(group, lane);
    if col == params.each {
        return;
    }
    for (var row = params.first + 1u; row < min(params.first + WIDTH, params.size); row++) {
        substitute(row, col, row);
    }
}
