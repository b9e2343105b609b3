// Copies the tables that an earlier round left on the device into this round's buffer. One workgroup per piece.

struct Piece {
    source_at: u32,
    values_at: u32,
    len: u32,
}

struct Params {
    first_group: u32,
    end_group: u32,
}

@group(0) @binding(1) var<storage, read_write> pieces: array<Piece>;
@group(0) @binding(2) var<storage, read_write> source: array<u32>;
@group(0) @binding(3) var<storage, read_write> values: array<u32>;

fn run(group: u32, lane: u32) {
    let piece = pieces[group];
    for (var i = lane; i < piece.len; i += LANES) {
        values[piece.values_at + i] = source[piece.source_at + i];
    }
}
