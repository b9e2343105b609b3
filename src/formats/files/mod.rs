//! Arrays in files, as people and programs save them. A file's kind is told from its contents.

mod array;
mod brackets;
mod delimited;
mod graph6;
mod input;
mod market;
mod npy;
mod preamble;
mod strings;
#[cfg(test)]
mod tests;

pub use array::{read_array, read_npy};
pub use graph6::{Graph6, read_graph6};
pub use input::{FileLog, InputFile};
pub use strings::{holds_words, is_json_list, read_json_list, read_lines};
