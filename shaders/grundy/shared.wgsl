// Grundy tables of heap games. A workgroup collects one heap's options as a set of bits.

// Offsets point into `takes`, where a game's three lists follow each other, and into `values`.
struct Game {
    leave_none_at: u32,
    leave_one_at: u32,
    leave_two_at: u32,
    takes_end: u32,
    unequal: u32,
    values_at: u32,
    known: u32,
    len: u32,
    // What makes a heap common, as on the host; 0 for a dense game.
    mask: u32,
    take_parity: u32,
    // The rare heaps so far, and the end of the room for them, which is 0 for a game that starts dense.
    rare_at: u32,
    rare_end: u32,
    rare_limit: u32,
}

// The block of heaps to add.
struct Params {
    first_group: u32,
    end_group: u32,
    first_heap: u32,
    end_heap: u32,
    // Whether `far_sets` holds the dense games' far splits: those with both parts before the block.
    surveyed: u32,
}

@group(0) @binding(1) var<storage, read_write> games: array<Game>;
@group(0) @binding(2) var<storage, read_write> takes: array<u32>;
@group(0) @binding(3) var<storage, read_write> values: array<u32>;
@group(0) @binding(4) var<storage, read_write> rare_heaps: array<u32>;
@group(0) @binding(5) var<storage, read_write> far_sets: array<u32>;

// Options are collected for this many values at a time.
const WINDOW = 32u * LANES;

var<workgroup> seen: array<atomic<u32>, LANES>;
var<workgroup> shared_game: Game;
var<private> game: Game;

fn enter_game(index: u32, lane: u32) {
    if lane == 0u {
        shared_game = games[index];
    }
    game = workgroupUniformLoad(&shared_game);
}

fn value_of(heap: u32) -> u32 {
    return values[game.values_at + heap];
}

// Takes a value's offset from the start of the window. Most are marked already, and reading is cheaper.
fn mark(offset: u32) {
    let bit = 1u << (offset % 32u);
    if offset < WINDOW && (atomicLoad(&seen[offset / 32u]) & bit) == 0u {
        atomicOr(&seen[offset / 32u], bit);
    }
}

// Marks the splits whose smaller part is from `first` up to `end`.
fn mark_splits(heap: u32, first: u32, end: u32, base: u32, lane: u32) {
    for (var i = game.leave_two_at; i < game.takes_end && takes[i] < heap; i++) {
        let rest = heap - takes[i];
        let stop = min(end, (rest - game.unequal) / 2u + 1u);
        for (var part = first + lane; part < stop; part += LANES) {
            mark((value_of(part) ^ value_of(rest - part)) - base);
        }
    }
}

// Splits from this smaller part on are far. The block is shorter than the table before it.
fn first_far(heap: u32) -> u32 {
    return heap - params.first_heap + 1u;
}

fn far_set_at(game_index: u32, heap: u32) -> u32 {
    return (game_index * (params.end_heap - params.first_heap) + heap - params.first_heap) * LANES;
}
