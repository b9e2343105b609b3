// Makes a panel's exchanges of rows in the strip's columns from `setting` on. One invocation per column.

fn run(group: u32, lane: u32) {
    let col = params.setting + enter_matrix(group) * LANES + lane;
    if col >= params.strip_first + params.strip_cols {
        return;
    }
    for (var row = params.first; row < params.first + panel_width(); row++) {
        let other = swaps[swap_at(row)];
        if other != row {
            let held = strip[at(row, col)];
            strip[at(row, col)] = strip[at(other, col)];
            strip[at(other, col)] = held;
        }
    }
}
