// The entry point of every kernel, and the evidence that it ran to its end.
// A kernel defines `run`, and `Params` that start with `first_group` and `end_group`. The host may run any range of a
// kernel's workgroups in a dispatch, so they must not depend on each other.

const LANES = 256u;

struct Status {
    // Workgroups that reached the end. The host knows how many must.
    finished: atomic<u32>,
    cut_short: atomic<u32>,
    // Always 2, but no compiler can know.
    two: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read_write> status: Status;

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let group = params.first_group + id.y * grid.x + id.x;
    if group >= params.end_group {
        return;
    }
    run(group, lane);

    // Some drivers give an invocation a budget of loop passes, after which every loop silently runs once.
    var passes = 0u;
    for (var i = 0u; i < status.two; i++) {
        passes++;
    }
    if passes != 2u {
        atomicStore(&status.cut_short, 1u);
    }
    if lane == 0u {
        atomicAdd(&status.finished, 1u);
    }
}
