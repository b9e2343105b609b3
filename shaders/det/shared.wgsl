// Elimination modulo a prime power, in panels of `WIDTH` columns, of which several make a block.
// A matrix too large for one binding is cut into strips of columns, and `strip` is one of them.

const WIDTH = 32u;

struct Params {
    first_group: u32,
    end_group: u32,
    matrices: u32,
    groups_per_matrix: u32,
    order: u32,
    // The panel's first row and column.
    first: u32,
    strip_first: u32,
    strip_cols: u32,
    block_first: u32,
    // The columns of `lower`: those of a full block.
    block_cols: u32,
    // Each shader says what this means to it.
    setting: u32,
}

@group(0) @binding(2) var<storage, read_write> strip: array<Elem>;
// For each matrix, the block's factored panels. Two squares follow its last row: the inverses of the last panel's L and U.
@group(0) @binding(3) var<storage, read_write> lower: array<Elem>;
@group(0) @binding(4) var<storage, read_write> swaps: array<u32>;
@group(0) @binding(5) var<storage, read_write> determinants: array<Elem>;

var<private> matrix: u32;

// Shares the workgroups out among the matrices, and returns this one's index within its matrix.
fn enter_matrix(group: u32) -> u32 {
    matrix = group / params.groups_per_matrix;
    request = enter_request(matrix);
    return group % params.groups_per_matrix;
}

fn at(row: u32, col: u32) -> u32 {
    return (matrix * params.order + row) * params.strip_cols + col - params.strip_first;
}

fn in_lower(row: u32, col: u32) -> u32 {
    return (matrix * (params.order + 2u * WIDTH) + row) * params.block_cols + col - params.block_first;
}

fn swap_at(row: u32) -> u32 {
    return matrix * params.order + row;
}

fn panel_width() -> u32 {
    return min(WIDTH, params.order - params.first);
}

// Where a row goes, and comes from, when two are exchanged.
fn exchanged(row: u32, one: u32, other: u32) -> u32 {
    return select(select(row, one, row == other), other, row == one);
}
