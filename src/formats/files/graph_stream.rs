//! A file with a graph's code on each line. It is read a line at a time, so it may be of any length.

use super::graph_code::{GraphCode, is_code_character, without_header};
use super::input::TextStream;
use crate::error::{Error, Result};
use crate::formats::text::lines;
use crate::memory::MemoryLimit;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

/// So much of a file tells its kind.
const PEEKED_BYTES: u64 = 1 << 16;
const EXTENSIONS: [&str; 6] = ["g6", "s6", "d6", "graph6", "sparse6", "digraph6"];

/// Codes have no digits, and every list of edges has some.
pub fn holds_graphs(text: &mut TextStream) -> Result<bool> {
    let is_named = text.name.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known));
    let start = text.peek(PEEKED_BYTES)?;
    let Some((_, first_line)) = lines(&start).next() else { return Ok(is_named) };
    let first_line = first_line.trim_ascii();
    let has_header = without_header(first_line) != first_line;
    let starts_with_code = first_line != b"[]" && first_line[1..].iter().copied().all(is_code_character);
    Ok(is_named || has_header || starts_with_code && !start.iter().any(u8::is_ascii_digit))
}

/// Such a file, held in memory so that many cells can go through it. Its clones share the text.
#[derive(Clone)]
pub struct GraphFile {
    name: PathBuf,
    text: Arc<[u8]>,
}

impl GraphFile {
    pub fn read(text: TextStream, memory: MemoryLimit) -> Result<Self> {
        Ok(Self { name: text.name.clone(), text: text.read_all(memory)?.into() })
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn into_stream(self) -> GraphStream {
        let len = Some(self.text.len() as u64);
        GraphStream::new(TextStream { name: self.name, len, bytes: Box::new(Cursor::new(self.text)) })
    }
}

pub struct GraphStream {
    pub name: PathBuf,
    /// The file's bytes, if their number is known.
    pub len: Option<u64>,
    pub bytes_read: u64,
    /// The number of the line that was read last.
    pub line_number: usize,
    line: Vec<u8>,
    /// That line ended in CR, so an LF that follows belongs to it.
    is_after_return: bool,
    text: BufReader<Box<dyn Read + Send>>,
}

impl GraphStream {
    pub fn new(text: TextStream) -> Self {
        let TextStream { name, len, bytes } = text;
        let text = BufReader::new(bytes);
        Self { name, len, bytes_read: 0, line_number: 0, line: Vec::new(), is_after_return: false, text }
    }

    /// `None` at the file's end.
    pub fn next_graph(&mut self, memory: MemoryLimit) -> Result<Option<GraphCode>> {
        while self.read_line(memory)? {
            let code = without_header(self.line.trim_ascii());
            if !code.is_empty() {
                return GraphCode::parse(code).map(Some).map_err(|error| self.at_line(error));
            }
        }
        Ok(None)
    }

    fn at_line(&self, error: Error) -> Error {
        error.at(format_args!("line {}", self.line_number)).in_file(&self.name)
    }

    /// Fills `line`, unless the file has ended. Lines end in LF, CRLF or a lone CR.
    fn read_line(&mut self, memory: MemoryLimit) -> Result<bool> {
        self.line.clear();
        self.line_number += 1;
        loop {
            let buffer = self.text.fill_buf().map_err(|cause| Error::io(&self.name, cause))?;
            let Some(&first) = buffer.first() else { return Ok(!self.line.is_empty()) };
            if std::mem::take(&mut self.is_after_return) && first == b'\n' {
                self.consume(1);
                continue;
            }
            let Some(end) = memchr::memchr2(b'\n', b'\r', buffer) else {
                let len = buffer.len();
                self.line.extend_from_slice(buffer);
                self.consume(len);
                // The code is copied out of the line.
                memory.admit(2.0 * self.line.len() as f64, "the graph").map_err(|error| self.at_line(error))?;
                continue;
            };
            self.is_after_return = buffer[end] == b'\r';
            self.line.extend_from_slice(&buffer[..end]);
            self.consume(end + 1);
            return Ok(true);
        }
    }

    fn consume(&mut self, len: usize) {
        self.text.consume(len);
        self.bytes_read += len as u64;
    }

    /// The memory of its longest line so far.
    pub fn bytes(&self) -> usize {
        self.line.capacity()
    }
}
