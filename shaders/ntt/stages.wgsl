// From 2 to 10 stages of every plane's transform, on tiles of 1024 values in workgroup memory.
// The inverse skips the fixed factors.

const TILE_BITS = 10u;

var<workgroup> tile: array<u32, 1024>;

// An index within a tile is, from its low end: bits of neighbouring positions, the stages' bits, and others.
fn neighbour_bits() -> u32 {
    return min(params.low_bit, TILE_BITS - params.stages);
}

fn index_in_work(group: u32, local: u32) -> u32 {
    let near = neighbour_bits();
    let stage = extractBits(local, near, params.stages);
    let others = (((group << (TILE_BITS - near - params.stages)) | (local >> (near + params.stages))) << near)
        | extractBits(local, 0u, near);
    let index = extractBits(others, 0u, params.low_bit)
        | ((((others >> params.low_bit) << params.stages) | stage) << params.low_bit);
    return index + in_work(params.inverse * arrayLength(&requests), 0u, 0u, 0u);
}

fn butterfly(x: u32, y: u32, w: u32) -> vec2u {
    if params.inverse == 1u {
        return vec2u(field_add(x, y), field_mul(field_sub(x, y), w));
    }
    let term = field_mul(y, w);
    return vec2u(field_add(x, term), field_sub(x, term));
}

fn outer_stage(x: vec4u, w: u32) -> vec4u {
    return vec4u(butterfly(x[0], x[2], w), butterfly(x[1], x[3], w)).xzyw;
}

// The stage at `bit` of the tile's stages and, if `both`, the one above it.
fn step(group: u32, lane: u32, bit: u32, both: bool) {
    let shift = neighbour_bits() + bit;
    let first = ((lane >> shift) << (shift + 2u)) | extractBits(lane, 0u, shift);
    let at = vec4u(first) + (vec4u(0u, 1u, 2u, 3u) << vec4u(shift));
    let node = extractBits(index_in_work(group, first), 0u, params.log_len) >> (params.low_bit + bit + 2u);
    let left = root(2u * node, params.inverse);
    let right = field_mul(left, fields[field_index].quarter_turn[params.inverse]);

    var x = vec4u(tile[at[0]], tile[at[1]], tile[at[2]], tile[at[3]]);
    if both && params.inverse == 0u {
        x = outer_stage(x, field_mul(left, left));
    }
    x = vec4u(butterfly(x[0], x[1], left), butterfly(x[2], x[3], right));
    if both && params.inverse == 1u {
        x = outer_stage(x, field_mul(left, left));
    }
    tile[at[0]] = x[0];
    tile[at[1]] = x[1];
    tile[at[2]] = x[2];
    tile[at[3]] = x[3];
}

fn run(group: u32, lane: u32) {
    let end = in_work(arrayLength(&requests) + params.rows, 0u, 0u, 0u);
    for (var i = 0u; i < 4u; i++) {
        tile[i * LANES + lane] = work[min(index_in_work(group, i * LANES + lane), end - 1u)];
    }
    // All of a lane's butterflies lie in one plane.
    let transform = (min(index_in_work(group, 4u * lane), end - 1u) >> params.log_len) / params.planes;
    enter_field(enter_slot(transform / params.primes), transform % params.primes);
    workgroupBarrier();

    let steps = (params.stages + 1u) / 2u;
    for (var i = 0u; i < steps; i++) {
        // Counting pairs of stages from the top leaves the lowest alone when their number is odd.
        let top = params.stages - 2u * select(i, steps - 1u - i, params.inverse == 1u);
        step(group, lane, max(top, 2u) - 2u, top >= 2u);
        workgroupBarrier();
    }

    for (var i = 0u; i < 4u; i++) {
        let index = index_in_work(group, i * LANES + lane);
        if index < end {
            work[index] = tile[i * LANES + lane];
        }
    }
}
