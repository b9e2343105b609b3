// Adds a block of heaps to each game's table, in order, with one workgroup per game.

// A sparse game first looks at this many splits, and at four times more whenever a rare value is still missing.
const FIRST_SPLITS = 512u;

var<workgroup> least_missing: atomic<u32>;
var<workgroup> agreed: u32;

fn is_common(heap: u32, value: u32) -> bool {
    return countOneBits(((value << 1u) | ((heap ^ game.take_parity) & 1u)) & game.mask) % 2u == 1u;
}

// Marks the moves that do not split, and the splits that have a rare part.
fn mark_listed_options(heap: u32, base: u32, lane: u32) {
    for (var i = game.leave_none_at + lane; i < game.leave_two_at; i += LANES) {
        if i < game.leave_one_at && takes[i] == heap {
            mark(0u - base);
        } else if i >= game.leave_one_at && takes[i] < heap {
            mark(value_of(heap - takes[i]) - base);
        }
    }
    for (var r = game.rare_at + lane; r < game.rare_end; r += LANES) {
        let rare = rare_heaps[r];
        for (var i = game.leave_two_at; i < game.takes_end && takes[i] + rare < heap; i++) {
            let other = heap - takes[i] - rare;
            if other != rare || game.unequal == 0u {
                mark((value_of(rare) ^ value_of(other)) - base);
            }
        }
    }
}

// The offset of the least unmarked value, or `WINDOW`; the same for every lane.
fn first_unmarked(lane: u32) -> u32 {
    workgroupBarrier();
    let missing = ~atomicLoad(&seen[lane]);
    if missing != 0u && lane * 32u < atomicLoad(&least_missing) {
        atomicMin(&least_missing, lane * 32u + countTrailingZeros(missing));
    }
    workgroupBarrier();
    if lane == 0u {
        agreed = atomicExchange(&least_missing, WINDOW);
    }
    return workgroupUniformLoad(&agreed);
}

// The offset of the least value from `base` on that no option has, or `WINDOW`.
fn search_window(group: u32, heap: u32, base: u32, lane: u32) -> u32 {
    var splits = heap / 2u + 1u;
    var far = 0u;
    if params.surveyed == 1u && game.rare_limit == 0u && base == 0u {
        splits = first_far(heap);
        far = far_sets[far_set_at(group, heap) + lane];
    }
    atomicStore(&seen[lane], far);
    storageBarrier();
    workgroupBarrier();
    mark_listed_options(heap, base, lane);
    var marked = 1u;
    var goal = select(1u + FIRST_SPLITS, splits, game.mask == 0u);
    var offset = 0u;
    loop {
        mark_splits(heap, marked, min(goal, splits), base, lane);
        offset = first_unmarked(lane);
        if goal >= splits || offset == WINDOW || is_common(heap, base + offset) {
            break;
        }
        marked = goal;
        goal *= 4u;
    }
    return offset;
}

fn run(group: u32, lane: u32) {
    if lane == 0u {
        atomicStore(&least_missing, WINDOW);
    }
    enter_game(group, lane);
    for (var heap = max(params.first_heap, game.known); heap < min(params.end_heap, game.len); heap++) {
        var value = 0u;
        for (var offset = WINDOW; offset == WINDOW; value += offset) {
            offset = search_window(group, heap, value, lane);
        }
        if lane == 0u {
            values[game.values_at + heap] = value;
        }
        if game.mask != 0u && !is_common(heap, value) {
            if game.rare_end == game.rare_limit {
                // With no room for its rare heaps, the game goes on as a dense one.
                game.mask = 0u;
                game.rare_end = game.rare_at;
            } else {
                if lane == 0u {
                    rare_heaps[game.rare_end] = heap;
                }
                game.rare_end++;
            }
        }
    }
    if lane == 0u {
        games[group] = game;
    }
}
