// Marks the far splits of a block's sets, from tiles of the table in workgroup memory.
//
// A workgroup has 32 consecutive sums, one chunk of the smaller parts, and one window of values. Each lane has one sum,
// whose set lies in a memory bank of its own.

const SUMS = 32u;
const TILE = 1024u;
// Each lane has so many parts of a tile.
const SHARE = TILE / (LANES / SUMS);
const FAR_WINDOW = 4096u;
// It puts a split outside every window.
const NO_VALUE = 0x80000000u;

// Word w of sum s is at 32 w + s. One more row of words takes the values outside the window.
var<workgroup> seen: array<atomic<u32>, FAR_WINDOW + SUMS>;
// The smaller parts' values, moved so that the window starts at 0.
var<workgroup> small: array<vec4u, LANES>;
// The larger parts' values, in descending order of heap.
var<workgroup> large: array<u32, TILE + SUMS>;

fn mark(value: u32, sum: u32) {
    atomicOr(&seen[min(value & ~31u, FAR_WINDOW) | sum], 1u << (value % 32u));
}

fn mark_4(quad: u32, sum: u32) {
    let at = 4u * quad + SUMS - 1u - sum;
    let values = small[quad] ^ vec4u(large[at], large[at + 1u], large[at + 2u], large[at + 3u]);
    mark(values[0], sum);
    mark(values[1], sum);
    mark(values[2], sum);
    mark(values[3], sum);
}

fn mark_16(quad: u32, sum: u32) {
    mark_4(quad, sum);
    mark_4(quad + 1u, sum);
    mark_4(quad + 2u, sum);
    mark_4(quad + 3u, sum);
}

fn small_value(part: u32, end: u32, base: u32) -> u32 {
    return select(NO_VALUE, value_of(min(part, end)) ^ base, part < end);
}

// Heaps below 0 meet only the parts past `end`, so any value will do for them.
fn stage_large(top: u32, slot: u32) {
    large[slot] = value_of(top - min(slot, top));
}

// The smaller parts from `first` on, up to `end` or a whole tile.
fn mark_tile(lane: u32, first: u32, end: u32, last_sum: u32, base: u32) {
    let part = first + 4u * lane;
    small[lane] = vec4u(
        small_value(part, end, base),
        small_value(part + 1u, end, base),
        small_value(part + 2u, end, base),
        small_value(part + 3u, end, base),
    );
    stage_large(last_sum - first, lane);
    stage_large(last_sum - first, lane + LANES);
    stage_large(last_sum - first, lane + 2u * LANES);
    stage_large(last_sum - first, lane + 3u * LANES);
    if lane < SUMS {
        stage_large(last_sum - first, lane + TILE);
    }
    workgroupBarrier();
    let share = lane / SUMS * SHARE;
    for (var done = 0u; done < SHARE && first + share + done < end; done += 32u) {
        // The mask changes nothing, but shows compilers the index's range.
        let quad = ((share + done) / 4u) & (LANES - 8u);
        mark_16(quad, lane % SUMS);
        mark_16(quad + 4u, lane % SUMS);
    }
    workgroupBarrier();
}

fn run(group: u32, lane: u32) {
    let first_heap = params.block + group % (BLOCK / SUMS) * SUMS;
    let task = group / (BLOCK / SUMS);
    let first = BLOCK + task % params.chunks * params.chunk_parts;
    let base = task / params.chunks % params.windows * FAR_WINDOW;
    enter_game(task / params.chunks / params.windows, lane);
    let end = min(first + params.chunk_parts, far_end());
    // The xor of two values has no bit that neither has.
    let values_end = min(game.value_bits + 1u, 32u * game.set_words);
    if !is_in_block() || first >= end || base >= values_end {
        return;
    }

    for (var word = lane; word < FAR_WINDOW + SUMS; word += LANES) {
        atomicStore(&seen[word], 0u);
    }
    for (var part = first; part < end; part += TILE) {
        mark_tile(lane, part, end, first_heap + SUMS - 1u - least_take(), base);
    }
    let word = lane % (FAR_WINDOW / 32u);
    for (var sum = lane / (FAR_WINDOW / 32u); sum < SUMS && base + 32u * word < values_end; sum += 2u) {
        let bits = atomicLoad(&seen[SUMS * word + sum]);
        if bits != 0u {
            atomicOr(&sets[set_at(first_heap + sum) + base / 32u + word], bits);
        }
    }
}
