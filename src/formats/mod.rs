//! Reading numbers and arrays, and writing values.

mod collect;
mod inline;
mod json;
mod number;
mod random;
mod source;
mod text_file;
mod write;

pub use collect::InRing;
pub use inline::{Token, read_moves, tokens};
pub use json::{Object, scalar_text, string};
pub use number::{parse_fraction, parse_integer, parse_modulus, parse_size};
pub use source::{ArraySource, Target};
pub use write::{write_json, write_plain, write_string};

use std::io::{BufReader, Read};

/// Decodes UTF-8, or UTF-16 that starts with a byte-order mark. Other bytes pass through, for the reader to report.
pub fn text_reader(bytes: impl Read + 'static) -> BufReader<Box<dyn Read>> {
    let decoder = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    BufReader::with_capacity(1 << 18, Box::new(decoder))
}
