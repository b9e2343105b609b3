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
    cells: Vec<usize>,
    #[serde(borrow)]
    values: &'a RawValue,
}

pub fn record<'a>(meta: &Meta, cells: impl Iterator<Item = (usize, &'a Value)>) -> Vec<u8> {
    let mut indices = Vec::new();
    let values = to_text(|out| {
        out.push(b'[');
        for (index, value) in cells {
            out.extend((!indices.is_empty()).then_some(b','));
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
    let mut restore = |line: &[u8]| {
        let (hash, json) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once(' ')?;
        let is_whole = u64::from_str_radix(hash, 16) == Ok(xxh3_64(json.as_bytes()));
        let record = serde_json::from_str::<Record>(json).ok().filter(|record| is_whole && record.format == FORMAT)?;
        let values = serde_json::from_str::<Vec<&RawValue>>(record.values.get()).ok()?;
        let values = values.into_iter().map(|json| value(json.get())).collect::<Option<Vec<Value>>>()?;
        let mut saved = Meta::default();
        saved.computing = Duration::try_from_secs_f64(record.seconds).ok()?;
        saved.verifying = Duration::try_from_secs_f64(record.verify_seconds).ok()?;
        (saved.used_cpu, saved.used_gpu) = (record.used_cpu, record.used_gpu);
        saved.weakest_check = Verify::ALL.into_iter().find(|check| Some(check.name()) == record.verified);
        meta.absorb(&saved);
        record.cells.into_iter().zip(values).for_each(|(index, value)| store(index, value));
        Some(line.len())
    };
    bytes.split_inclusive(|&byte| byte == b'\n').map_while(&mut restore).sum()
}

/// A value that is written just as this JSON was, in every format.
fn value(json: &str) -> Option<Value> {
    Some(match json.as_bytes()[0] {
        b'n' => Value::Null,
        b'[' => {
            let items = serde_json::from_str::<Vec<&RawValue>>(json).ok()?;
            match items.iter().map(|item| item.get().parse().ok()).collect::<Option<Vec<u32>>>() {
                Some(short) if !short.is_empty() => Value::Table(short.into()),
                _ => Value::List(items.into_iter().map(|item| value(item.get())).collect::<Option<_>>()?),
            }
        }
        b'{' => Value::Object(
            Object::parse(json)
                .ok()?
                .members()
                .map(|(key, json)| Some((intern(key), value(json)?)))
                .collect::<Option<_>>()?,
        ),
        // No text that an operation gives looks like a number: a game's code has a point.
        b'"' => match string(json).ok()? {
            text if text.bytes().all(|byte| byte.is_ascii_digit() || b"-/".contains(&byte)) => {
                Value::fraction(parse_fraction(&text).ok()?)
            }
            text => Value::Text(text.into()),
        },
        _ => Value::Natural(json.parse().ok()?),
    })
}

/// The operations have a few dozen keys between them.
fn intern(key: &str) -> &'static str {
    static KEYS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut keys = KEYS.lock().unwrap_or_else(PoisonError::into_inner);
    keys.get(key).copied().unwrap_or_else(|| {
        let kept = String::from(key).leak();
        keys.insert(kept);
        kept
    })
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
        let (mut meta, mut restored) = (Meta::default(), Vec::new());
        let torn = [&bytes, &bytes[..bytes.len() - 1]].concat();
        assert_eq!(
            read(&torn, &mut meta, |_, value| restored.push(to_text(|out| write_json(out, &value)))),
            bytes.len()
        );
        assert_eq!(
            (restored, meta.verified()),
            (answers.iter().map(|answer| answer.json()).collect(), Verify::Certify)
        );
    }
}
