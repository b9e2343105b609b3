//! The records in which finished cells are saved: on each line a hash, a space, and the JSON that it is the hash of.

use super::format::FORMAT;
use crate::engine::Meta;
use crate::formats::{Object, parse_fraction, string, to_text, write_json};
use crate::ops::Value;
use crate::schedule::Verify;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Serialize, Deserialize)]
struct Record<'a> {
    format: u32,
    seconds: f64,
    verify_seconds: f64,
    used_cpu: bool,
    used_gpu: bool,
    verified: Option<&'a str>,
    /// The index of each cell, and a JSON list of their values.
    cells: Vec<usize>,
    #[serde(borrow)]
    values: &'a RawValue,
}

/// The line that saves these cells, each with its index, and the `meta` of the work that they took.
pub fn record<'a>(meta: &Meta, cells: impl Iterator<Item = (usize, &'a Value)>) -> Vec<u8> {
    let mut indices = Vec::new();
    let values = to_text(|out| {
        out.push(b'[');
        for (index, value) in cells {
            if !indices.is_empty() {
                out.push(b',');
            }
            indices.push(index);
            write_json(out, value)?;
        }
        out.push(b']');
        Ok(())
    });
    let record = Record {
        format: FORMAT,
        seconds: meta.computing.as_secs_f64(),
        verify_seconds: meta.verifying.as_secs_f64(),
        used_cpu: meta.used_cpu,
        used_gpu: meta.used_gpu,
        verified: meta.weakest_check.map(Verify::name),
        cells: indices,
        values: serde_json::from_str(&values).expect("values are written as JSON"),
    };
    let json = serde_json::to_string(&record).expect("a record is JSON");
    format!("{:016x} {json}\n", xxh3_64(json.as_bytes())).into_bytes()
}

/// Reads up to the first damaged record, and returns the length of those before it.
pub fn read(bytes: &[u8], meta: &mut Meta, mut store: impl FnMut(usize, Value)) -> usize {
    let mut intact_len = 0;
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        let Some(record) = Record::parse(line) else { break };
        let Some(values) = record.values() else { break };
        let Some(saved_meta) = record.meta() else { break };
        meta.absorb(&saved_meta);
        for (index, value) in record.cells.into_iter().zip(values) {
            store(index, value);
        }
        intact_len += line.len();
    }
    intact_len
}

impl<'a> Record<'a> {
    /// `None` if the line is torn, damaged or of another format.
    fn parse(line: &'a [u8]) -> Option<Self> {
        let (hash, json) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once(' ')?;
        if u64::from_str_radix(hash, 16) != Ok(xxh3_64(json.as_bytes())) {
            return None;
        }
        serde_json::from_str::<Self>(json).ok().filter(|record| record.format == FORMAT)
    }

    fn values(&self) -> Option<Vec<Value>> {
        items(self.values.get())?.into_iter().map(|item| value(item.get())).collect()
    }

    fn meta(&self) -> Option<Meta> {
        let mut meta = Meta::default();
        meta.computing = Duration::try_from_secs_f64(self.seconds).ok()?;
        meta.verifying = Duration::try_from_secs_f64(self.verify_seconds).ok()?;
        meta.used_cpu = self.used_cpu;
        meta.used_gpu = self.used_gpu;
        meta.weakest_check = Verify::ALL.into_iter().find(|check| Some(check.name()) == self.verified);
        Some(meta)
    }
}

fn items(json: &str) -> Option<Vec<&RawValue>> {
    serde_json::from_str(json).ok()
}

/// A value that is written just as this JSON was, in every format.
fn value(json: &str) -> Option<Value> {
    match json.as_bytes()[0] {
        b'n' => Some(Value::Null),
        b'[' => list_value(json),
        b'{' => {
            let object = Object::parse(json).ok()?;
            let members = object.members().map(|(key, json)| Some((intern(key), value(json)?)));
            members.collect::<Option<_>>().map(Value::Object)
        }
        b'"' => {
            let text = string(json).ok()?;
            // No text that an operation gives looks like a number: a game's code has a point.
            let is_number = text.bytes().all(|byte| byte.is_ascii_digit() || b"-/".contains(&byte));
            Some(if is_number { Value::fraction(parse_fraction(&text).ok()?) } else { Value::Text(text.into()) })
        }
        b'-' => json.parse().ok().map(Value::Negative),
        _ => json.parse().ok().map(Value::Natural),
    }
}

/// A list of short numbers comes back as a table, which takes far less memory.
fn list_value(json: &str) -> Option<Value> {
    let items = items(json)?;
    let short_numbers: Option<Vec<u32>> = items.iter().map(|item| item.get().parse().ok()).collect();
    match short_numbers {
        Some(numbers) if !numbers.is_empty() => Some(Value::Table(numbers.into())),
        _ => items.into_iter().map(|item| value(item.get())).collect::<Option<_>>().map(Value::List),
    }
}

/// Gives a key the lifetime that values need, by leaking it once. The operations have only a few dozen keys.
fn intern(key: &str) -> &'static str {
    static KEYS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut keys = KEYS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(kept) = keys.get(key) {
        return kept;
    }
    let kept = String::from(key).leak();
    keys.insert(kept);
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Engine, Options};

    #[test]
    fn every_sort_of_value_comes_back_as_it_was_written() {
        let jobs = [
            r#"{"op":"sg-sweep","games":["0.77","0.6",".1"],"len":200}"#,
            r#"{"op":"conditional","joint":[[0.5,0],[0.5,0]],"values":[-1,"-7/3"]}"#,
            r#"{"op":"convolve","mod":"2^61-1","a":[1,-1],"b":[3]}"#,
            r#"{"op":"det","mod":"2^40","matrix":[[-1]]}"#,
            r#"{"op":"nim","heaps":["18446744073709551615",1,0]}"#,
            r#"{"op":"convolve","a":[],"b":[]}"#,
        ];
        let answers: Vec<_> =
            Engine::new(Options::default()).unwrap().run_all(jobs).into_iter().map(Result::unwrap).collect();
        let bytes = record(&answers[2].meta, answers.iter().map(|answer| &answer.value).enumerate());
        let whole_then_torn = [&bytes, &bytes[..bytes.len() - 1]].concat();
        let mut meta = Meta::default();
        let mut restored = Vec::new();
        let restore = |_, value| restored.push(to_text(|out| write_json(out, &value)));
        assert_eq!(read(&whole_then_torn, &mut meta, restore), bytes.len());
        assert_eq!(restored, answers.iter().map(|answer| answer.json()).collect::<Vec<_>>());
        assert_eq!(meta.verified(), Verify::Certify);
    }
}
