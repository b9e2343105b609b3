// What a Taylor shift needs beside a product: its tables of factorials, or for short rows Pascal's rule.

// Factorials are computed in chunks of this many factors.
const CHUNK = 64u;

struct Request {
    ring: Ring,
    by: vec2u,
    // One past this request's last row.
    end: u32,
    padding: u32,
}

struct Params {
    first_group: u32,
    end_group: u32,
    // Of a row.
    len: u32,
    // `shift/tables` and `shift/pascal` say what these mean to them.
    kind: u32,
    first: u32,
    count: u32,
}

@group(0) @binding(2) var<storage, read_write> values: array<Elem>;

fn chunk_count() -> u32 {
    return (params.len + CHUNK - 1u) / CHUNK;
}

// In `values`, each request has two products for each chunk.
fn chunks_at(request: u32) -> u32 {
    return 2u * request * chunk_count();
}
