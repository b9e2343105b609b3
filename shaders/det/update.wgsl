// Subtracts L U from the rest of the matrix: a 64 x 64 tile per workgroup, 4 x 4 sums in each lane's registers.

const TILE = 64u;
// A lane's rows and columns are this far apart, so that neighbouring lanes touch neighbouring memory.
const SPREAD = 16u;
// Quads of terms staged at a time.
const DEPTH = LANES / TILE;

struct Sums {
    s0: Sum,
    s1: Sum,
    s2: Sum,
    s3: Sum,
}

var<workgroup> lower: array<Quad, LANES>;
var<workgroup> upper: array<Quad, LANES>;

fn add_row(sums: Sums, a: Quad, b: array<Quad, 4>) -> Sums {
    return Sums(
        sum_add_dot(sums.s0, a, b[0]),
        sum_add_dot(sums.s1, a, b[1]),
        sum_add_dot(sums.s2, a, b[2]),
        sum_add_dot(sums.s3, a, b[3]),
    );
}

fn subtract(row: u32, col: u32, sum: Sum) {
    if row < params.order && col < params.strip_first + params.strip_cols {
        strip[at(row, col)] = ring_sub(strip[at(row, col)], sum_reduce(sum));
    }
}

fn subtract_row(row: u32, col: u32, sums: Sums) {
    subtract(row, col, sums.s0);
    subtract(row, col + SPREAD, sums.s1);
    subtract(row, col + 2u * SPREAD, sums.s2);
    subtract(row, col + 3u * SPREAD, sums.s3);
}

fn run(group: u32, lane: u32) {
    let tile = enter_matrix(group);
    let next = params.first + WIDTH;
    let strip_end = params.strip_first + params.strip_cols;
    let first_col = max(next, params.strip_first);
    let tiles_across = (strip_end - first_col + TILE - 1u) / TILE;
    let top = next + tile / tiles_across * TILE;
    let left = first_col + tile % tiles_across * TILE;
    let x = lane % SPREAD;
    let y = lane / SPREAD;

    // Past the edge, lanes stage a copy of the last row or column, and their sums are dropped.
    let staged_row = min(top + lane / DEPTH, params.order - 1u) - params.first;
    let staged_col = min(left + lane % TILE, strip_end - 1u);
    var r0 = Sums();
    var r1 = Sums();
    var r2 = Sums();
    var r3 = Sums();
    for (var term = 0u; term < WIDTH; term += 4u * DEPTH) {
        let l = in_panel(staged_row, term + lane % DEPTH * 4u);
        lower[lane] = Quad(panels[l], panels[l + 1u], panels[l + 2u], panels[l + 3u]);
        let u = at(params.first + term + lane / TILE * 4u, staged_col);
        let stride = params.strip_cols;
        upper[lane] = Quad(strip[u], strip[u + stride], strip[u + 2u * stride], strip[u + 3u * stride]);
        workgroupBarrier();
        for (var k = 0u; k < DEPTH; k++) {
            let j = k * TILE + x;
            let b = array(upper[j], upper[j + SPREAD], upper[j + 2u * SPREAD], upper[j + 3u * SPREAD]);
            r0 = add_row(r0, lower[y * DEPTH + k], b);
            r1 = add_row(r1, lower[(y + SPREAD) * DEPTH + k], b);
            r2 = add_row(r2, lower[(y + 2u * SPREAD) * DEPTH + k], b);
            r3 = add_row(r3, lower[(y + 3u * SPREAD) * DEPTH + k], b);
        }
        workgroupBarrier();
    }
    subtract_row(top + y, left + x, r0);
    subtract_row(top + y + SPREAD, left + x, r1);
    subtract_row(top + y + 2u * SPREAD, left + x, r2);
    subtract_row(top + y + 3u * SPREAD, left + x, r3);
}
