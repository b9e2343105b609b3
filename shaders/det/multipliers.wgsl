// Completes the panel and stores it in the matrix, one invocation per row.
// A row that the pivot search did not reach solves x U = row, and then all pivots are units.

fn run(group: u32, lane: u32) {
    let row = enter_matrix(group) * LANES + lane;
    if params.first + row >= params.order {
        return;
    }
    let eliminated = word_at(search_at());
    var solved: array<Elem, WIDTH>;
    for (var col = 0u; col < panel_width(); col++) {
        let place = at(params.first + row, params.first + col);
        if row >= eliminated {
            var sum = Sum();
            for (var k = 0u; k < col; k++) {
                sum = sum_add_product(sum, solved[k], panels[in_panel(k, col)]);
            }
            solved[col] = ring_mul(ring_sub(strip[place], sum_reduce(sum)), panels[in_panel(params.order, col)]);
            panels[in_panel(row, col)] = solved[col];
        }
        strip[place] = panels[in_panel(row, col)];
    }
}
