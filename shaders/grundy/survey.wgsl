// The far splits of a block, one workgroup per heap, so that a single game can fill the device.

fn run(group: u32, lane: u32) {
    let block = params.end_heap - params.first_heap;
    let heap = params.first_heap + group % block;
    atomicStore(&seen[lane], 0u);
    enter_game(group / block, lane);
    if heap < game.known || heap >= game.len || game.rare_limit > 0u {
        return;
    }
    mark_splits(heap, first_far(heap), heap, 0u, lane);
    workgroupBarrier();
    far_sets[far_set_at(group / block, heap) + lane] = atomicLoad(&seen[lane]);
}
