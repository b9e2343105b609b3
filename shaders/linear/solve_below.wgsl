// Takes a solved panel out of the rows below it, one invocation per entry.

fn run(group: u32, lane: u32) {
    let entry = enter_invocation(group, lane);
    if entry < params.each {
        substitute(params.first + WIDTH + entry / params.count, entry % params.count, params.first + WIDTH);
    }
}
