fn store(index: u32, value: u32) {
    work[work_at + index] = value;
}
