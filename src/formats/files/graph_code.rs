//! nauty's codes for one graph: graph6, sparse6 (which starts with `:`) and digraph6 (which starts with `&`).
//!
//! Each character from `?` to `~` holds six bits. The number of vertices comes first, and then the edges.

use crate::error::{Error, Result};
use crate::formats::text::shown;
use crate::ops::given::{EdgeForm, Edges};
use crate::ops::{Array, Extent, Storage};

const ZERO: u8 = b'?';
const BITS_PER_CHARACTER: usize = 6;
/// One of these may come before a file's first code.
const HEADERS: [&[u8]; 3] = [b">>graph6<<", b">>sparse6<<", b">>digraph6<<"];

#[derive(Clone, Copy, PartialEq)]
enum Format {
    /// A bit for each pair above the diagonal, column by column.
    Graph6,
    /// A bit for each ordered pair, row by row.
    Digraph6,
    /// A list of edges, which may have loops and repeats.
    Sparse6,
}

impl Format {
    fn name(self) -> &'static str {
        match self {
            Self::Graph6 => "graph6",
            Self::Digraph6 => "digraph6",
            Self::Sparse6 => "sparse6",
        }
    }
}

pub fn is_code_character(byte: u8) -> bool {
    (ZERO..=b'~').contains(&byte)
}

pub fn without_header(line: &[u8]) -> &[u8] {
    HEADERS.iter().find_map(|header| line.strip_prefix(*header)).unwrap_or(line)
}

/// A graph that has been checked, and is decoded when it is needed.
pub struct GraphCode {
    format: Format,
    vertices: u64,
    /// The characters after the number of vertices.
    body: Vec<u8>,
    edge_count: usize,
}

impl GraphCode {
    pub fn parse(code: &[u8]) -> Result<Self> {
        let (format, rest) = match code {
            [b':', rest @ ..] => (Format::Sparse6, rest),
            [b'&', rest @ ..] => (Format::Digraph6, rest),
            [b';', ..] => return Err(Error::invalid("incremental sparse6 is not read; convert it with `copyg -s`")),
            _ => (Format::Graph6, code),
        };
        let refusal = |cause: &str| Error::invalid(format!("`{}` is not {}: {cause}", shown(code), format.name()));
        if !rest.iter().copied().all(is_code_character) {
            return Err(refusal("it has a character outside ? to ~"));
        }
        let (vertices, body) = split_vertices(rest).ok_or_else(|| refusal("it ends within its number of vertices"))?;
        let mut graph = Self { format, vertices, body: body.into(), edge_count: 0 };
        graph.edge_count =
            graph.count_edges().ok_or_else(|| refusal(&format!("its length does not suit {vertices} vertices")))?;
        Ok(graph)
    }

    /// Its memory, with that of its [`Self::edges`].
    pub fn bytes(&self) -> f64 {
        (self.body.len() + 2 * size_of::<u64>() * self.edge_count) as f64
    }

    pub fn edges(&self) -> Edges {
        let vertices = self.vertices;
        let mut ends = Vec::with_capacity(2 * self.edge_count);
        let add = |from, to| ends.extend([from, to]);
        match self.format {
            Format::Graph6 => self.visit_marked((1..vertices).flat_map(|to| (0..to).map(move |from| (from, to))), add),
            Format::Digraph6 => {
                self.visit_marked((0..vertices).flat_map(|from| (0..vertices).map(move |to| (from, to))), add);
            }
            Format::Sparse6 => _ = self.visit_listed(add),
        }
        let rows = Array::new(Extent::Shape(vec![ends.len() / 2, 2]), Storage::Unsigned(ends));
        Edges { rows, form: EdgeForm::Whole { vertices, is_directed: self.format == Format::Digraph6 } }
    }

    /// `None` if the code is too long or too short. Padding that is not 0 may be counted too.
    fn count_edges(&self) -> Option<usize> {
        let vertices = u128::from(self.vertices);
        let pairs = match self.format {
            Format::Graph6 => vertices * vertices.saturating_sub(1) / 2,
            Format::Digraph6 => vertices * vertices,
            Format::Sparse6 => {
                let mut count = 0;
                let bits_used = self.visit_listed(|_, _| count += 1);
                return (self.bit_len() - bits_used < BITS_PER_CHARACTER).then_some(count);
            }
        };
        let count = self.body.iter().map(|byte| (byte - ZERO).count_ones() as usize).sum();
        (pairs.div_ceil(BITS_PER_CHARACTER as u128) == self.body.len() as u128).then_some(count)
    }

    fn bit_len(&self) -> usize {
        BITS_PER_CHARACTER * self.body.len()
    }

    /// A character's highest bit comes first.
    fn bit(&self, index: usize) -> u64 {
        let shift = BITS_PER_CHARACTER - 1 - index % BITS_PER_CHARACTER;
        u64::from((self.body[index / BITS_PER_CHARACTER] - ZERO) >> shift & 1)
    }

    /// Visits those of the pairs whose bits are 1.
    fn visit_marked(&self, pairs: impl Iterator<Item = (u64, u64)>, mut visit: impl FnMut(u64, u64)) {
        for (index, (from, to)) in pairs.enumerate() {
            if self.bit(index) == 1 {
                visit(from, to);
            }
        }
    }

    /// Visits the edges of sparse6, and returns how many bits come before its padding.
    ///
    /// Each item is a bit that steps to the next vertex, and then a number. A number above the current vertex is a jump
    /// there, and any other is its neighbour.
    fn visit_listed(&self, mut visit: impl FnMut(u64, u64)) -> usize {
        let number_bits = (u64::BITS - self.vertices.saturating_sub(1).leading_zeros()) as usize;
        let mut current = 0;
        let mut start = 0;
        while start + number_bits < self.bit_len() {
            current += self.bit(start);
            let number = (1..=number_bits).fold(0, |number, offset| number << 1 | self.bit(start + offset));
            if current.max(number) >= self.vertices {
                break;
            }
            if number > current {
                current = number;
            } else {
                visit(number, current);
            }
            start += 1 + number_bits;
        }
        start
    }
}

/// The number of vertices, which takes 1, 3 or 6 characters, and what follows it.
fn split_vertices(code: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, body) = match code {
        [b'~', b'~', rest @ ..] => rest.split_at_checked(6)?,
        [b'~', rest @ ..] => rest.split_at_checked(3)?,
        _ => code.split_at_checked(1)?,
    };
    Some((digits.iter().fold(0, |number, byte| number << BITS_PER_CHARACTER | u64::from(byte - ZERO)), body))
}
