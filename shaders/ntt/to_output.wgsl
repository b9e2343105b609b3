// With one prime there is nothing to join, so the last pass writes the output itself.

fn store(index: u32, value: u32) {
    let wanted = index - request.first_wanted;
    if wanted < request.out_len {
        deliver(wanted, from_word(below(value, prime)));
    }
}
