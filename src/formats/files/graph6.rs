//! nauty's graph6: an undirected graph on each line.

use crate::error::{Error, Result};
use crate::formats::text::{at_line, line_at, lines, shown};
use crate::memory::MemoryLimit;
use crate::ops::given::{EdgeForm, Edges};
use crate::ops::{Array, Extent, Storage};
use std::path::Path;

const HEADER: &[u8] = b">>graph6<<";

/// A graph that has been checked, and is decoded when it is needed.
pub struct Graph6 {
    code: String,
    pub line: usize,
}

impl Graph6 {
    /// Roughly what it takes once decoded, with its matrix.
    pub fn bytes(&self) -> f64 {
        1000.0 * (self.code.len() + 1) as f64
    }

    pub fn stored_bytes(&self) -> usize {
        size_of::<Self>() + self.code.len()
    }

    pub fn edges(&self) -> Edges {
        let (vertices, pairs) = petgraph::graph6::from_graph6_representation::<u32>(self.code.clone());
        let ends = pairs.iter().flat_map(|&(u, v)| [u.into(), v.into()]).collect();
        let rows = Array::new(Extent::Shape(vec![pairs.len(), 2]), Storage::Unsigned(ends));
        Edges { rows, form: EdgeForm::Undirected { vertices: vertices as u64 } }
    }
}

/// `None` if the file is of another kind. Its codes have no digits, and every list of edges has some.
pub fn read_graph6(text: &[u8], path: &Path, memory: MemoryLimit) -> Result<Option<Vec<Graph6>>> {
    let is_named = path.extension().is_some_and(|extension| extension == "g6" || extension == "graph6");
    parse(text, is_named, memory).map_err(|error| error.in_file(path))
}

pub(super) fn parse(text: &[u8], is_named: bool, memory: MemoryLimit) -> Result<Option<Vec<Graph6>>> {
    let body = text.trim_ascii();
    let is_bare = || !body.is_empty() && body != b"[]" && !body.iter().any(u8::is_ascii_digit);
    if !is_named && !body.starts_with(HEADER) && !is_bare() {
        return Ok(None);
    }
    let mut graphs = Vec::new();
    // Lines are counted from the last graph on, so that the text is passed over once.
    let mut last_start = 0;
    let mut last_line = 1;
    for (start, line) in lines(text) {
        let line = line.trim_ascii();
        let code = line.strip_prefix(HEADER).unwrap_or(line);
        if !code.is_empty() {
            check(code, memory).map_err(|error| at_line(text, start, error))?;
            last_line += line_at(&text[last_start..], start - last_start) - 1;
            last_start = start;
            graphs.push(Graph6 { code: String::from_utf8_lossy(code).into(), line: last_line });
        }
    }
    memory.admit(256.0 * graphs.len() as f64, "so many graphs")?;
    if graphs.is_empty() { Err(Error::invalid("holds no graphs")) } else { Ok(Some(graphs)) }
}

/// The library's decoder trusts its input.
fn check(code: &[u8], memory: MemoryLimit) -> Result<()> {
    let refusal = |cause: &str| Err(Error::invalid(format!("`{}` is not graph6: {cause}", shown(code))));
    let (order, bits) = match code {
        [b':' | b';' | b'&', ..] => return refusal("it is sparse6 or digraph6"),
        _ if !code.iter().all(|byte| (63..=126).contains(byte)) => return refusal("it has a character outside ? to ~"),
        [b'~', b'~', ..] => return Err(Error::limit("a graph6 graph may have at most 258047 vertices")),
        [b'~', rest @ ..] if rest.len() >= 3 => rest.split_at(3),
        _ => code.split_at(1),
    };
    let order = order.iter().fold(0, |order, byte| order << 6 | usize::from(byte - 63));
    if bits.len() != (order * order.saturating_sub(1) / 2).div_ceil(6) {
        return refusal(&format!("its length does not suit {order} vertices"));
    }
    memory.admit(400.0 * bits.len() as f64, "the graph")
}
