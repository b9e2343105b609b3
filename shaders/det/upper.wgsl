// Exchanges rows outside the panel, and to its right solves L x = column. One invocation per column.

fn run(group: u32, lane: u32) {
    let col = params.strip_first + enter_matrix(group) * LANES + lane;
    let width = panel_width();
    if col >= params.strip_first + params.strip_cols || (col >= params.first && col < params.first + width) {
        return;
    }
    for (var row = params.first; row < params.first + width; row++) {
        let other = swaps[matrix * params.order + row];
        if other != row {
            let held = strip[at(row, col)];
            strip[at(row, col)] = strip[at(other, col)];
            strip[at(other, col)] = held;
        }
    }
    if col < params.first {
        return;
    }
    var solved: array<Elem, WIDTH>;
    for (var row = 0u; row < width; row++) {
        var sum = Sum();
        for (var k = 0u; k < row; k++) {
            sum = sum_add_product(sum, panels[in_panel(row, k)], solved[k]);
        }
        solved[row] = ring_sub(strip[at(params.first + row, col)], sum_reduce(sum));
        strip[at(params.first + row, col)] = solved[row];
    }
}
