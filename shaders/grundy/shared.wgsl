// Grundy tables of heap games.
//
// What the splits of so many stones can give is a *set* of values, whichever heap and take left them. A dense game
// finds each set once, and keeps the latest in a ring. *The set of a heap* is the one that its least take leaves.
//
// Such games go in blocks of heaps. A split is *far* if its smaller part is from `BLOCK` up to `far_end`. For all sets
// of a block, both parts then lie before the block, so `far_splits` marks them in parallel. `heaps` adds the others.

const BLOCK = 256u;

// Offsets point into `takes`, where a game's three lists follow each other, and into the buffers of their names.
struct Game {
    leave_none_at: u32,
    leave_one_at: u32,
    leave_two_at: u32,
    takes_end: u32,
    unequal: u32,
    values_at: u32,
    known: u32,
    len: u32,
    // The bits that any value so far has.
    value_bits: u32,
    // What makes a heap common, as on the host; 0 for a dense game.
    mask: u32,
    take_parity: u32,
    // The rare heaps so far, and the end of the room for them.
    rare_at: u32,
    rare_end: u32,
    rare_limit: u32,
    sets_at: u32,
    // Of one set, which holds only the values that fit. It is 0 for a game that keeps no sets.
    set_words: u32,
    // From the least take that splits to the largest.
    take_span: u32,
}

struct Params {
    first_group: u32,
    end_group: u32,
    // The block's first heap.
    block: u32,
    // For `heaps`: those to add now.
    first_heap: u32,
    end_heap: u32,
    // For `far_splits`: how a game's work is cut.
    chunk_parts: u32,
    chunks: u32,
    windows: u32,
}

@group(0) @binding(1) var<storage, read_write> games: array<Game>;
@group(0) @binding(2) var<storage, read_write> takes: array<u32>;
@group(0) @binding(3) var<storage, read_write> values: array<u32>;
@group(0) @binding(4) var<storage, read_write> rare_heaps: array<u32>;
// They start as 0, and each is cleared after its last use.
@group(0) @binding(5) var<storage, read_write> sets: array<atomic<u32>>;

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

fn least_take() -> u32 {
    return takes[game.leave_two_at];
}

// The ring has room for a block, and for the sets before it that its larger takes reach.
fn set_at(heap: u32) -> u32 {
    return game.sets_at + heap % (BLOCK + game.take_span) * game.set_words;
}

// Whether a new heap of the game needs one of the block's sets.
fn is_in_block() -> bool {
    return params.block + BLOCK + game.take_span > game.known && params.block < game.len;
}

// A part below this is less than half of any sum of the block.
fn far_end() -> u32 {
    return (max(params.block, least_take()) - least_take() + 1u) / 2u;
}
