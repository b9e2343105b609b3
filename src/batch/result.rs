//! A job's answer, and its result line.

use super::format::FORMAT;
use super::label::Label;
use super::shard::Stamp;
use crate::engine::Meta;
use crate::error::Result;
use crate::formats::{to_text, write_json, write_plain, write_string};
use crate::ops::Value;
use std::io::{self, Write};
use std::time::Duration;

/// A job's value. It displays as the plain text that the command prints.
///
/// For a job with `output`, the value is the object of `file` and `sha256`.
#[derive(Clone, Debug)]
pub struct Answer {
    pub(crate) value: Value,
    pub(crate) meta: Meta,
    /// As the job names it, if it has an `output`.
    pub(crate) output_file: Option<Box<str>>,
}

impl Answer {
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
    /// A shard's results also carry its `stamp`.
    pub fn write_line(&self, out: &mut impl Write, stamp: Option<&Stamp>) -> io::Result<()> {
        let label = &self.label;
        let mut digits = itoa::Buffer::new();
        out.write_all(b"{\"id\":")?;
        write_string(out, label.id.as_deref().unwrap_or_else(|| digits.format(label.line.unwrap_or(1))))?;
        out.write_all(b",\"op\":")?;
        serde_json::to_writer(&mut *out, &label.op)?;
        match &self.outcome {
            Ok(Answer { value, meta, output_file }) => {
                out.write_all(if output_file.is_some() { b",\"output\":" } else { b",\"value\":" })?;
                write_json(out, value)?;
                write_meta(out, meta)?;
            }
            Err(error) => {
                write!(out, ",\"error\":{{\"kind\":\"{}\",\"message\":", error.kind().name())?;
                write_string(out, &error.to_string())?;
            }
        }
        if let Some(fingerprint) = label.fingerprint {
            out.write_all(if self.outcome.is_ok() { b",\"format\":" } else { b"},\"meta\":{\"format\":" })?;
            let hex: [u8; 16] =
                std::array::from_fn(|at| b"0123456789abcdef"[(fingerprint >> (60 - 4 * at)) as usize & 15]);
            [digits.format(FORMAT).as_bytes(), b",\"job\":\"", &hex, b"\""]
                .iter()
                .try_for_each(|piece| out.write_all(piece))?;
        }
        if let Some(stamp) = stamp {
            out.write_all(b",\"shard\":")?;
            serde_json::to_writer(&mut *out, &stamp.at(label.place))?;
        }
        out.write_all(b"}}\n")
    }
}

/// Leaves the object open.
fn write_meta(out: &mut impl Write, meta: &Meta) -> io::Result<()> {
    for piece in [",\"meta\":{\"backend\":\"", meta.backend(), "\",\"seconds\":"] {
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
