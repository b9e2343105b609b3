//! Reading numbers, arrays and contest files, and writing values.

mod chart;
mod collect;
mod files;
mod formula;
mod inline;
mod json;
mod layout;
mod number;
mod output;
mod random;
mod source;
mod style;
mod target;
mod text;
mod write;

pub use chart::{Curve, Panel, draw_curves};
pub use collect::InRing;
pub use files::{Graph6, holds_words, read_graph6, read_words};
pub use formula::{FormulaArray, read_rules};
pub use inline::{Token, read_moves, tokens};
pub use json::{Object, scalar_text, string};
pub use layout::{Filled, Layout, Record, Tokens};
pub use number::{parse_fraction, parse_integer, parse_modulus, parse_size};
pub use output::{FORMATS, Output, Series, Sheet};
pub use source::{ArraySource, Origin, Setting};
pub use style::Style;
pub use target::Target;
pub use text::{line_at, read_text, text_reader, words};
pub use write::{to_text, write_json, write_plain, write_string};
