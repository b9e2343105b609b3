//! Arrays in files, as people and programs save them. A file's kind is told from its contents.
//!
//! `array` chooses the reader. Rows on lines take the most care: `preamble` finds where they start, `table` and `choice`
//! tell which columns hold the array, and `rows` or `chosen` reads those. Then `doubts`, `empty_cells` and
//! `number_marks` refuse what is ambiguous.

mod array;
mod attributes;
mod brackets;
mod cells;
mod choice;
mod chosen;
mod delimited;
mod doubts;
mod empty_cells;
mod graph_code;
mod graph_stream;
mod input;
mod lens;
mod market;
mod metered;
mod names;
mod npy;
mod number_marks;
mod options;
mod pipes;
mod preamble;
mod rows;
mod strings;
mod table;
#[cfg(test)]
mod tests;

pub use array::{SavedText, read_npy};
pub use graph_code::GraphCode;
pub use graph_stream::{GraphFile, GraphStream, holds_graphs};
pub use input::{FileLog, InputFile, TextStream};
pub use options::{Column, TableOptions};
pub use pipes::{STDIN, claim_for_good, is_pipe, resolve};
pub use strings::{admit_json, holds_words, is_json_list, read_json_list, read_words};
