//! Datasets: jobs with recorded outcomes.

use super::lines::Line;
use super::result::Answer;
use crate::arith::{Modulus, residue};
use crate::error::{Error, Result, excerpt};
use crate::formats::{Object, parse_size, scalar_text, string, to_text, write_json};
use crate::ops::Value;
use serde_json::value::RawValue;

pub struct Case {
    pub job: Line,
    expected: Expected,
}

enum Expected {
    /// JSON. Of an object, only the keys given count. Unless `strict`, a number equals the string of its digits.
    Value {
        json: String,
        strict: bool,
    },
    Checksum(u64),
    Error {
        kind: String,
        mentions: String,
    },
}

impl Case {
    pub fn parse(line: Line) -> Result<Self> {
        let text = line.text.clone()?;
        let fields = Object::parse(&text)?;
        let names = ["job", "expect", "expect_json", "expect_check", "error_kind", "error_mentions", "source"];
        fields.check_names(names.into_iter())?;
        let expected = match ["expect", "expect_json", "expect_check", "error_kind"].map(|name| fields.get(name)) {
            [Some(json), None, None, None] => Expected::Value { json: json.into(), strict: false },
            [None, Some(json), None, None] => Expected::Value { json: json.into(), strict: true },
            [None, None, Some(json), None] => Expected::Checksum(parse_size(&scalar_text(json)?)?),
            [None, None, None, Some(json)] => Expected::Error {
                kind: string(json)?.into(),
                mentions: fields.get("error_mentions").map(string).transpose()?.unwrap_or_default().to_lowercase(),
            },
            _ => return Err(Error::invalid("give exactly one of expect, expect_json, expect_check and error_kind")),
        };
        Ok(Self { job: Line { text: Ok(fields.require("job")?.into()), ..line }, expected })
    }

    /// How an outcome differs from the recorded one.
    pub fn mismatch(&self, outcome: &Result<Answer>) -> Option<String> {
        match (&self.expected, outcome) {
            (Expected::Error { kind, mentions }, Err(error))
                if error.kind().name() == kind && error.to_string().to_lowercase().contains(mentions) =>
            {
                None
            }
            (_, Err(error)) => Some(format!("failed with {}: {error}", error.kind().name())),
            (Expected::Error { kind, .. }, Ok(_)) => Some(format!("gave a value in place of the error {kind}")),
            (Expected::Value { json, strict }, Ok(answer)) => {
                difference(json, &answer.value, *strict).map(|place| format!("value{place}"))
            }
            (Expected::Checksum(recorded), Ok(answer)) => match checksum(&answer.value) {
                Some(found) if found == *recorded => None,
                Some(found) => Some(format!("the checksum is {found}, and {recorded} is recorded")),
                None => Some("a checksum is recorded, but the value is no list of integers".into()),
            },
        }
    }
}

/// The place and nature of the first difference.
fn difference(recorded: &str, found: &Value, strict: bool) -> Option<String> {
    if let (Ok(fields), Value::Object(_)) = (Object::parse(recorded), found) {
        return fields.members().find_map(|(key, json)| match found.member(key) {
            Some(member) => difference(json, member, strict).map(|place| format!(".{key}{place}")),
            None => Some(format!(" has no `{}`", excerpt(key))),
        });
    }
    if let (Ok(items), Some(len)) = (serde_json::from_str::<Vec<&RawValue>>(recorded), found.list_len()) {
        if items.len() != len {
            return Some(format!(" has length {len}, and {} is recorded", items.len()));
        }
        let mut pairs = items.iter().zip(found.items()).enumerate();
        return pairs
            .find_map(|(index, (json, item))| Some(format!("[{index}]{}", difference(json.get(), &item, strict)?)));
    }
    let json = to_text(|bytes| write_json(bytes, found));
    let same_quoting = json.starts_with('"') == recorded.starts_with('"');
    let loosely = !strict && !matches!(found, Value::Null | Value::Text(_));
    let same = (same_quoting || loosely) && scalar_text(recorded).ok() == scalar_text(&json).ok();
    (!same).then(|| format!(" is {}, and {} is recorded", excerpt(&json), excerpt(recorded)))
}

/// Horner's rule in base 1000003 modulo 2^61 - 1, starting from the length. Of an object, its `values` count.
fn checksum(value: &Value) -> Option<u64> {
    let list = value.member("values").unwrap_or(value);
    let modulus = Modulus::new((1 << 61) - 1);
    list.items().try_fold(list.list_len()? as u64, |total, item| {
        let term = match &*item {
            Value::Natural(word) | Value::Residue(_, word) => modulus.reduce(*word),
            Value::Exact(integer) => residue(integer, modulus),
            _ => return None,
        };
        Some(modulus.add(modulus.mul(total, 1_000_003), term))
    })
}
