// One level of a board, one invocation per square. Each line of each ray keeps the set of its values so far;
// no two squares of a level share a line.

struct Params {
    first_group: u32,
    end_group: u32,
    rows: u32,
    cols: u32,
    steps: u32,
    rays: u32,
    // Words per line: the number of its first words that are full, then its set.
    line_words: u32,
    // The level's squares.
    count: u32,
    first_row: u32,
    first_col: u32,
    row_stride: u32,
    col_stride: u32,
}

struct Move {
    down: i32,
    left: i32,
    // For a ray, the index of its first line.
    first_line: u32,
}

// The steps, then the rays.
@group(0) @binding(1) var<storage, read_write> moves: array<Move>;
@group(0) @binding(2) var<storage, read_write> values: array<u32>;
@group(0) @binding(3) var<storage, read_write> lines: array<u32>;

const MAX_RAYS = 16u;
const FULL = 0xffffffffu;

// Numbers a line by its last square, which lies in the first rows or else in the first columns of the mirrored board.
fn line_at(ray: Move, square: vec2u) -> u32 {
    let by = vec2u(abs(vec2i(ray.down, ray.left)));
    let mirrored = select(square, vec2u(params.rows, params.cols) - 1u - square, vec2i(ray.down, ray.left) < vec2i());
    let times = select(mirrored / max(by, vec2u(1u)), vec2u(FULL), by == vec2u());
    let last = mirrored - min(times.x, times.y) * by;
    let line = select(by.x * params.cols + (last.x - by.x) * by.y, last.x * params.cols, last.x < by.x) + last.y;
    return (ray.first_line + line) * params.line_words;
}

// One word of the set of values that the steps reach.
fn reached(square: vec2u, word: u32) -> u32 {
    var bits = 0u;
    for (var i = 0u; i < params.steps; i++) {
        let to = square - bitcast<vec2u>(vec2i(moves[i].down, moves[i].left));
        if to.x < params.rows && to.y < params.cols {
            let value = values[to.x * params.cols + to.y];
            bits |= select(0u, 1u << (value % 32u), value / 32u == word);
        }
    }
    return bits;
}

fn run(group: u32, lane: u32) {
    let index = group * LANES + lane;
    if index >= params.count {
        return;
    }
    let square = vec2u(params.first_row + index * params.row_stride, params.first_col - index * params.col_stride);
    var own: array<u32, MAX_RAYS>;
    var word = 0u;
    for (var ray = 0u; ray < params.rays; ray++) {
        own[ray] = line_at(moves[params.steps + ray], square);
        word = max(word, lines[own[ray]]);
    }
    var options = 0u;
    for (; word + 1u < params.line_words; word++) {
        options = 0u;
        for (var ray = 0u; ray < params.rays; ray++) {
            options |= lines[own[ray] + 1u + word];
        }
        if options != FULL {
            options |= reached(square, word);
        }
        if options != FULL {
            break;
        }
    }
    let bit = countTrailingZeros(~options);
    values[square.x * params.cols + square.y] = word * 32u + bit;
    for (var ray = 0u; ray < params.rays; ray++) {
        lines[own[ray] + 1u + word] |= 1u << bit;
        if lines[own[ray] + 1u + lines[own[ray]]] == FULL {
            lines[own[ray]]++;
        }
    }
}
