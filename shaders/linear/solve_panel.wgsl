// Solves the rows of one panel, one invocation per column.

const WIDTH = 32u;

fn run(group: u32, lane: u32) {
    let col = enter_invocation(group, lane);
    if col == params.each {
        return;
    }
    let top = request * params.size;
    for (var row = params.first + 1u; row < min(params.first + WIDTH, params.size); row++) {
        var sum = Sum();
        for (var k = params.first; k < row; k++) {
            sum = sum_add_product(sum, lower[(top + row) * params.size + k], values[(top + k) * params.count + col]);
        }
        let place = (top + row) * params.count + col;
        values[place] = ring_sub(values[place], sum_reduce(sum));
    }
}
