// Elimination a column at a time, on a batch of matrices of one shape, each with its own prime power.
//
// For an echelon form, the pivot's row is the number of pivots so far, which only the device knows. Its multipliers are
// stored in the column of that number. For Hessenberg's form, the pivot is just below the diagonal, its multipliers stay
// in its column, and each operation on rows is undone on the columns.

struct Params {
    first_group: u32,
    end_group: u32,
    groups_per_matrix: u32,
    rows: u32,
    cols: u32,
    col: u32,
    is_hessenberg: u32,
}

@group(0) @binding(2) var<storage, read_write> entries: array<Elem>;
// For each matrix: the exchange of each row, the column of each pivot, and the number of pivots.
@group(0) @binding(3) var<storage, read_write> records: array<u32>;

// Shares the workgroups out among the matrices, and returns this one's index within its matrix.
fn enter_matrix(group: u32) -> u32 {
    request = group / params.groups_per_matrix;
    ring = requests[request].ring;
    return group % params.groups_per_matrix;
}

fn at(row: u32, col: u32) -> u32 {
    return (request * params.rows + row) * params.cols + col;
}

fn swap_at(row: u32) -> u32 {
    return request * (2u * params.rows + 1u) + row;
}

fn pivot_col_at(row: u32) -> u32 {
    return swap_at(params.rows + row);
}

fn pivot_count_at() -> u32 {
    return swap_at(2u * params.rows);
}

fn multiplier_col(pivot_row: u32) -> u32 {
    return select(pivot_row, params.col, params.is_hessenberg == 1u);
}
