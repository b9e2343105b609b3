//! Layouts: descriptions of a contest's input, as in `t {n heaps[n]}[t]`.

mod description;
mod input;
#[cfg(test)]
mod tests;

pub use description::Layout;
pub use input::Record;
