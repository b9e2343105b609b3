//! Bytes as text, and places in it.

use super::files::{InputFile, STDIN};
use crate::error::{Error, Result, excerpt};
use crate::memory::MemoryLimit;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::path::Path;

/// Decodes UTF-8, or UTF-16 that starts with a byte-order mark. Other bytes pass through, for the reader to report.
pub(super) fn decoder(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn text_reader(bytes: impl Read + Send + 'static) -> BufReader<Box<dyn Read + Send>> {
    BufReader::with_capacity(1 << 18, Box::new(decoder(bytes)))
}

/// A whole file, or with no path stdin.
pub fn read_text(path: Option<&Path>, memory: MemoryLimit) -> Result<Vec<u8>> {
    InputFile::open(path.unwrap_or(Path::new(STDIN)), None)?.read_text(memory)
}

/// All of this text, which comes from `path`. It may take half of the memory that is free.
pub(super) fn read_all(bytes: impl Read, expected_len: u64, path: &Path, memory: MemoryLimit) -> Result<Vec<u8>> {
    let admit = |len: u64| memory.admit(2.0 * len as f64, path.display());
    admit(expected_len)?;
    let mut text = Vec::with_capacity(expected_len as usize + 1);
    crate::arith::prefer_huge_pages(text.spare_capacity_mut());
    let mut limited = BufReader::with_capacity(1 << 16, bytes).take(memory.free_bytes() / 2 + 1);
    limited.read_to_end(&mut text).map_err(|cause| Error::io(path, cause))?;
    admit(text.len() as u64)?;
    Ok(text)
}

/// The number of the line that holds byte `at`. Lines end in LF, CRLF or a lone CR.
pub fn line_at(text: &[u8], at: usize) -> usize {
    let ends_line = |&index: &usize| text[index] == b'\n' || text.get(index + 1) != Some(&b'\n');
    1 + memchr::memchr2_iter(b'\n', b'\r', &text[..at]).filter(ends_line).count()
}

pub(super) fn at_line(text: &[u8], at: usize, error: Error) -> Error {
    error.at(format_args!("line {}", line_at(text, at)))
}

/// The lines that are not blank, each with the place where it starts.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> + Clone {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]);
    let all = ends.scan(0, |next_start, end| {
        let start = std::mem::replace(next_start, end + 1);
        Some((start, &text[start..end]))
    });
    all.filter(|(_, line)| !line.trim_ascii().is_empty())
}

/// Where the runs of bytes between white space lie.
pub fn words(text: &[u8], mut at: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = at + text[at..].iter().position(|&byte| byte > b' ')?;
        at = text[start..].iter().position(|&byte| byte <= b' ').map_or(text.len(), |len| start + len);
        Some(start..at)
    })
}

pub(super) fn shown(token: &[u8]) -> String {
    excerpt(&String::from_utf8_lossy(&token[..token.len().min(200)]))
}

pub(super) fn utf8(token: &[u8]) -> Result<&str> {
    str::from_utf8(token).map_err(|_| Error::invalid(format!("`{}` is not UTF-8 text", shown(token))))
}
