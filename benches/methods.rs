//! Each of the CPU's methods beside the automatic choice, on one thread, so that a bad cutoff shows in one table.
//!
//! Run it as `cargo bench --bench methods --features internals`. Words after `--` select the problems that contain them.

fn main() {
    let filters: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    modmill::print_method_table(&filters);
}
