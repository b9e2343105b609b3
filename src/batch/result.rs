//! A job's answer, and its result line.

use crate::engine::{Meta, Outcome};
use crate::error::Result;
use crate::formats::{write_json, write_plain, write_string};
use crate::ops::Value;
use std::io::{self, Write};
use std::time::Duration;

/// A job's value. It displays as the plain text that the command prints.
#[derive(Clone, Debug)]
pub struct Answer {
    pub(crate) value: Value,
    pub(crate) meta: Meta,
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

pub(super) fn to_text(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).expect("memory takes any write");
    String::from_utf8(bytes).expect("values are written as UTF-8")
}

/// What identifies a job in its result.
pub struct Label {
    pub line: Option<usize>,
    pub id: Option<String>,
    pub op: Option<String>,
}

impl Label {
    pub fn finish(self, outcome: Outcome) -> JobResult {
        let outcome = outcome.map(|(value, meta)| Answer { value, meta }).map_err(|error| match self.line {
            Some(line) => error.at(format_args!("line {line}")),
            None => error,
        });
        JobResult { id: self.id.unwrap_or_else(|| self.line.unwrap_or(1).to_string()), op: self.op, outcome }
    }
}

pub struct JobResult {
    pub id: String,
    pub op: Option<String>,
    pub outcome: Result<Answer>,
}

impl JobResult {
    pub fn write_line(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"{\"id\":")?;
        write_string(out, &self.id)?;
        out.write_all(b",\"op\":")?;
        serde_json::to_writer(&mut *out, &self.op)?;
        match &self.outcome {
            Ok(Answer { value, meta }) => {
                out.write_all(b",\"value\":")?;
                write_json(out, value)?;
                write_meta(out, meta)?;
            }
            Err(error) => {
                write!(out, ",\"error\":{{\"kind\":\"{}\",\"message\":", error.kind().name())?;
                write_string(out, &error.to_string())?;
            }
        }
        out.write_all(b"}}\n")
    }
}

/// Leaves the object open.
fn write_meta(out: &mut impl Write, meta: &Meta) -> io::Result<()> {
    let (computing, verifying) = (meta.computing, meta.verifying);
    write!(out, ",\"meta\":{{\"backend\":\"{}\",", meta.backend())?;
    write!(out, "\"seconds\":{}.{:09},", computing.as_secs(), computing.subsec_nanos())?;
    write!(out, "\"verified\":\"{}\",", meta.verified().name())?;
    write!(out, "\"verify_seconds\":{}.{:09}", verifying.as_secs(), verifying.subsec_nanos())?;
    let Some(gpu) = meta.gpu() else { return Ok(()) };
    write!(out, ",\"gpu\":{{\"dispatches\":{},\"readbacks\":{},", gpu.dispatches, gpu.readbacks)?;
    write!(out, "\"bytes_up\":{},\"bytes_down\":{}}}", gpu.bytes_up, gpu.bytes_down)
}
