// Up to 8 stages of every transform. A lane does four at a time on 16 values in its registers.
//
// The values that differ only in the pass's bits are a *column*. For 4 bits a lane has a column. For 8 bits 16 lanes share
// one, as the rows of a square that is transposed between the two rounds. Neighbouring lanes have neighbouring columns.
//
// Other files define `load`, `store`, `IS_INVERSE`, `butterfly` and `four_stages`.

const RADIX = 16u;
// The padding spreads a transposed read over the memory's banks.
const SHEET = LANES + RADIX;

var<workgroup> sheets: array<u32, RADIX * SHEET>;
// Value i is component i % 4 of vector i / 4.
var<private> x: array<vec4u, 4>;

// `front` and `back` each have the roots of two components.
fn butterflies(i: u32, j: u32, front: vec4u, back: vec4u) {
    let a = butterfly(x[i][0], x[j][0], front.xy);
    let b = butterfly(x[i][1], x[j][1], front.zw);
    let c = butterfly(x[i][2], x[j][2], back.xy);
    let d = butterfly(x[i][3], x[j][3], back.zw);
    x[i] = vec4u(a.x, b.x, c.x, d.x);
    x[j] = vec4u(a.y, b.y, c.y, d.y);
}

fn components(index: u32) -> vec4u {
    return vec4u(x[0][index], x[1][index], x[2][index], x[3][index]);
}

// This only renames registers. The two lower stages want the values so, to pair whole vectors as the upper ones do.
fn transpose_registers() {
    x = array(components(0u), components(1u), components(2u), components(3u));
}

// The stage of one bit of the 16 values, which are those of `node`.
fn stage(bit: u32, node: u32) {
    if bit == 3u {
        let w = root_of(node, IS_INVERSE).xyxy;
        butterflies(0u, 2u, w, w);
        butterflies(1u, 3u, w, w);
    } else if bit == 2u {
        let w = children_roots(node, IS_INVERSE);
        butterflies(0u, 1u, w.xyxy, w.xyxy);
        butterflies(2u, 3u, w.zwzw, w.zwzw);
    } else if bit == 1u {
        let front = children_roots(2u * node, IS_INVERSE);
        let back = children_roots(2u * node + 1u, IS_INVERSE);
        butterflies(0u, 2u, front, back);
        butterflies(1u, 3u, front, back);
    } else {
        let a = children_roots(4u * node, IS_INVERSE);
        let b = children_roots(4u * node + 1u, IS_INVERSE);
        let c = children_roots(4u * node + 2u, IS_INVERSE);
        let d = children_roots(4u * node + 3u, IS_INVERSE);
        butterflies(0u, 1u, vec4u(a.xy, b.xy), vec4u(c.xy, d.xy));
        butterflies(2u, 3u, vec4u(a.zw, b.zw), vec4u(c.zw, d.zw));
    }
}

fn load_four(index: u32, step: u32) -> vec4u {
    return vec4u(load(index), load(index + step), load(index + 2u * step), load(index + 3u * step));
}

fn store_four(index: u32, step: u32, values: vec4u) {
    store(index, values[0]);
    store(index + step, values[1]);
    store(index + 2u * step, values[2]);
    store(index + 3u * step, values[3]);
}

fn put_four(at: u32, values: vec4u) {
    sheets[at] = values[0];
    sheets[at + SHEET] = values[1];
    sheets[at + 2u * SHEET] = values[2];
    sheets[at + 3u * SHEET] = values[3];
}

fn take_four(at: u32) -> vec4u {
    return vec4u(sheets[at], sheets[at + RADIX], sheets[at + 2u * RADIX], sheets[at + 3u * RADIX]);
}

// Value i of the column's lane j becomes value j of its lane i.
fn transpose_square(lane: u32) {
    put_four(lane % LANES, x[0]);
    put_four(lane % LANES + 4u * SHEET, x[1]);
    put_four(lane % LANES + 8u * SHEET, x[2]);
    put_four(lane % LANES + 12u * SHEET, x[3]);
    workgroupBarrier();
    let at = lane / RADIX % RADIX * SHEET + lane % RADIX;
    x = array(take_four(at), take_four(at + 4u * RADIX), take_four(at + 8u * RADIX), take_four(at + 12u * RADIX));
}

// A lane's 16 values in one round.
struct Round {
    first: u32,
    step: u32,
    node: u32,
    stages: u32,
}

fn first_round(round: Round) {
    let at = round.first;
    let step = round.step;
    x = array(load_four(at, step), load_four(at + 4u * step, step), load_four(at + 8u * step, step), load_four(at + 12u * step, step));
    four_stages(round.node, round.stages);
}

fn store_round(round: Round) {
    store_four(round.first, round.step, x[0]);
    store_four(round.first + 4u * round.step, round.step, x[1]);
    store_four(round.first + 8u * round.step, round.step, x[2]);
    store_four(round.first + 12u * round.step, round.step, x[3]);
}

fn run(group: u32, lane: u32) {
    let column_bits = 12u - params.bits;
    let columns = (params.rows * params.primes * transform_len()) >> params.bits;
    let own_column = (group << column_bits) + lane % (1u << column_bits);
    // Lanes past the end repeat the last column, to keep in step at the barrier.
    let column = min(own_column, columns - 1u);
    let member = lane >> column_bits;

    // Positions that differ in `low_bit` lie this far apart.
    let step = params.planes << params.low_bit;
    let node_bits = params.log_len - params.low_bit - params.bits;
    let transform = (column / step) >> node_bits;
    let node = column / step % (1u << node_bits);
    let first = (node << params.bits) * step + column % step;
    enter_row(transform / params.primes);
    enter_prime(transform % params.primes);

    var earlier = Round(first + member * step, RADIX * step, node, max(params.stages, 4u) - 4u);
    var later = Round(first + RADIX * member * step, step, (node << (params.bits - 4u)) + member, params.stages);
    if params.bits == 4u {
        earlier = later;
    } else if IS_INVERSE {
        let upper = earlier;
        earlier = later;
        later = upper;
    }
    first_round(earlier);
    if params.bits == 8u {
        transpose_square(lane);
        four_stages(later.node, later.stages);
    }
    if own_column < columns {
        store_round(later);
    }
}
