//! A job's answer, and its result line.

use super::format::{FORMAT, META_START};
use super::label::Label;
use super::shard::Stamp;
use crate::engine::Meta;
use crate::error::Result;
use crate::formats::{to_text, write_json, write_plain, write_string};
use crate::ops::Value;
use std::io::{self, BufWriter, Write};
use std::time::Duration;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

const SHORT_VALUE_BYTES: usize = 1 << 10;

/// A job's value. It displays as the plain text that the command prints.
///
/// For a job with `output`, the value is the object of `file` and `sha256`.
#[derive(Clone, Debug)]
pub struct Answer {
    pub(crate) value: Value,
    pub(crate) meta: Meta,
    /// As the job names it, if it has an `output`.
    pub(crate) output_file: Option<Box<str>>,
    /// Of that file's bytes, as fingerprints count them.
    pub(crate) output_hash: Option<u64>,
}

impl Answer {
    pub(crate) fn new(value: Value, meta: Meta) -> Self {
        Self { value, meta, output_file: None, output_hash: None }
    }

    /// The value as JSON, as in a result line.
    pub fn json(&self) -> String {
        to_text(|bytes| write_json(bytes, &self.value))
    }

    /// The time of the computation alone, without reading input, compiling shaders or verifying.
    pub fn elapsed(&self) -> Duration {
        self.meta.computing
    }
}

impl std::fmt::Display for Answer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let text = to_text(|bytes| write_plain(bytes, &self.value));
        f.write_str(text.strip_suffix('\n').unwrap_or(&text))
    }
}

pub struct JobResult {
    pub label: Label,
    pub outcome: Result<Answer>,
}

impl JobResult {
    /// Whether its line is sure to be small enough to hold as text.
    pub fn is_short(&self) -> bool {
        self.outcome.as_ref().map_or(true, |answer| answer.value.bytes() < SHORT_VALUE_BYTES)
    }

    /// A shard's results also carry its `stamp`.
    pub fn write_line(&self, out: &mut impl Write, stamp: Option<&Stamp>) -> io::Result<()> {
        if self.is_short() {
            let mut line = Vec::new();
            self.append_line(&mut line, stamp)?;
            return out.write_all(&line);
        }
        let mut hashed = BufWriter::with_capacity(1 << 16, Hashed { out: &mut *out, hash: Xxh3Default::new() });
        self.write_outcome(&mut hashed)?;
        let checksum = hashed.into_inner()?.hash.digest();
        self.write_meta(out, checksum, stamp)
    }

    /// The same, and faster for a short line.
    pub fn append_line(&self, text: &mut Vec<u8>, stamp: Option<&Stamp>) -> io::Result<()> {
        let start = text.len();
        self.write_outcome(text)?;
        let checksum = xxh3_64(&text[start..]);
        self.write_meta(text, checksum, stamp)
    }

    /// The line up to its `meta`, which is what the checksum covers.
    fn write_outcome(&self, out: &mut impl Write) -> io::Result<()> {
        let label = &self.label;
        let mut digits = itoa::Buffer::new();
        out.write_all(b"{\"id\":")?;
        write_string(out, label.id.as_deref().unwrap_or_else(|| digits.format(label.line.unwrap_or(1))))?;
        out.write_all(b",\"op\":")?;
        serde_json::to_writer(&mut *out, &label.op)?;
        match &self.outcome {
            Ok(answer) => {
                out.write_all(if answer.output_file.is_some() { b",\"output\":" } else { b",\"value\":" })?;
                write_json(out, &answer.value)
            }
            Err(error) => {
                write!(out, ",\"error\":{{\"kind\":\"{}\",\"message\":", error.kind().name())?;
                write_string(out, &error.to_string())?;
                out.write_all(b"}")
            }
        }
    }

    /// The rest of the line. An error has a `meta` only if it is of a job file.
    fn write_meta(&self, out: &mut impl Write, checksum: u64, stamp: Option<&Stamp>) -> io::Result<()> {
        let answer = self.outcome.as_ref().ok();
        if answer.is_none() && self.label.fingerprint.is_none() {
            return out.write_all(b"}\n");
        }
        out.write_all(META_START)?;
        if let Some(answer) = answer {
            write_computation(out, &answer.meta)?;
        }
        if let Some(fingerprint) = self.label.fingerprint {
            out.write_all(if answer.is_some() { b",\"format\":" } else { b"\"format\":" })?;
            out.write_all(itoa::Buffer::new().format(FORMAT).as_bytes())?;
            write_hash(out, "job", fingerprint)?;
            write_hash(out, "checksum", checksum)?;
            if let Some(hash) = answer.and_then(|answer| answer.output_hash) {
                write_hash(out, "wrote", hash)?;
            }
        }
        if let Some(stamp) = stamp {
            out.write_all(b",\"shard\":")?;
            serde_json::to_writer(&mut *out, &stamp.at(self.label.place))?;
        }
        out.write_all(b"}}\n")
    }
}

/// Hashes what passes through it.
struct Hashed<W> {
    out: W,
    hash: Xxh3Default,
}

impl<W: Write> Write for Hashed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = self.out.write(bytes)?;
        self.hash.update(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn write_hash(out: &mut impl Write, key: &str, hash: u64) -> io::Result<()> {
    let hex: [u8; 16] = std::array::from_fn(|at| b"0123456789abcdef"[(hash >> (60 - 4 * at)) as usize & 15]);
    [b",\"", key.as_bytes(), b"\":\"", &hex, b"\""].iter().try_for_each(|piece| out.write_all(piece))
}

/// The members of `meta` that tell how the value was computed.
fn write_computation(out: &mut impl Write, meta: &Meta) -> io::Result<()> {
    for piece in ["\"backend\":\"", meta.backend(), "\",\"seconds\":"] {
        out.write_all(piece.as_bytes())?;
    }
    write_seconds(out, meta.computing)?;
    for piece in [",\"verified\":\"", meta.verified().name(), "\",\"verify_seconds\":"] {
        out.write_all(piece.as_bytes())?;
    }
    write_seconds(out, meta.verifying)?;
    if let Some(share) = meta.recomputed_share {
        write!(out, ",\"recomputed_share\":{share}")?;
    }
    let Some(gpu) = meta.gpu() else { return Ok(()) };
    write!(out, ",\"gpu\":{{\"dispatches\":{},\"readbacks\":{},", gpu.dispatches, gpu.readbacks)?;
    write!(out, "\"bytes_up\":{},\"bytes_down\":{}}}", gpu.bytes_up, gpu.bytes_down)
}

fn write_seconds(out: &mut impl Write, time: Duration) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    out.write_all(digits.format(time.as_secs()).as_bytes())?;
    out.write_all(b".")?;
    // The leading 1 keeps the zeros after it.
    out.write_all(&digits.format(1_000_000_000 + time.subsec_nanos()).as_bytes()[1..])
}
