fn load(index: u32) -> u32 {
    return work[work_at + index];
}
