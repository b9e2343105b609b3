// For schemes whose sums have room for all 1024 terms.

fn prepare() {}

fn relax(sum: Partial) -> Partial {
    return sum;
}
