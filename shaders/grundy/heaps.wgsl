// Extends each game's table over a range of heaps, one workgroup per game.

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
}

struct Params {
    groups: u32,
    first_heap: u32,
    end_heap: u32,
}

@group(0) @binding(1) var<storage, read_write> games: array<Game>;
@group(0) @binding(2) var<storage, read_write> takes: array<u32>;
@group(0) @binding(3) var<storage, read_write> values: array<u32>;

// Options are collected for this many values at a time.
const WINDOW = 32u * LANES;

var<workgroup> seen: array<atomic<u32>, LANES>;
var<workgroup> least_missing: atomic<u32>;
var<workgroup> agreed: u32;
var<workgroup> shared_game: Game;

fn mark(offset: u32) {
    let bit = 1u << (offset % 32u);
    if offset < WINDOW && (atomicLoad(&seen[offset / 32u]) & bit) == 0u {
        atomicOr(&seen[offset / 32u], bit);
    }
}

fn mark_options(game: Game, heap: u32, base: u32, lane: u32) {
    for (var i = game.leave_none_at + lane; i < game.leave_two_at; i += LANES) {
        if i < game.leave_one_at && takes[i] == heap {
            mark(0u - base);
        } else if i >= game.leave_one_at && takes[i] < heap {
            mark(values[game.values_at + heap - takes[i]] - base);
        }
    }
    for (var i = game.leave_two_at; i < game.takes_end && takes[i] < heap; i++) {
        let rest = heap - takes[i];
        for (var part = 1u + lane; 2u * part + game.unequal <= rest; part += LANES) {
            mark((values[game.values_at + part] ^ values[game.values_at + rest - part]) - base);
        }
    }
}

// The offset of the least value from `base` on that no option has, or `WINDOW`.
fn search_window(game: Game, heap: u32, base: u32, lane: u32) -> u32 {
    atomicStore(&seen[lane], 0u);
    if lane == 0u {
        atomicStore(&least_missing, WINDOW);
    }
    storageBarrier();
    workgroupBarrier();
    mark_options(game, heap, base, lane);
    workgroupBarrier();
    let missing = ~atomicLoad(&seen[lane]);
    if missing != 0u && lane * 32u < atomicLoad(&least_missing) {
        atomicMin(&least_missing, lane * 32u + countTrailingZeros(missing));
    }
    workgroupBarrier();
    if lane == 0u {
        agreed = atomicLoad(&least_missing);
    }
    return workgroupUniformLoad(&agreed);
}

fn run(group: u32, lane: u32) {
    if lane == 0u {
        shared_game = games[group];
    }
    let game = workgroupUniformLoad(&shared_game);
    for (var heap = max(params.first_heap, game.known); heap < min(params.end_heap, game.len); heap++) {
        var value = 0u;
        for (var offset = WINDOW; offset == WINDOW; value += offset) {
            offset = search_window(game, heap, value, lane);
        }
        if lane == 0u {
            values[game.values_at + heap] = value;
        }
    }
}
