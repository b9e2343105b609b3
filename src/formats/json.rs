//! JSON whose values stay as written until their type is known, so that no number passes through a float.

use crate::error::{Error, Result, excerpt};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;

/// An object's members, as valid JSON texts.
pub struct Object<'a>(Vec<(Cow<'a, str>, &'a str)>);

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        serde_json::from_str(text).map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            if error.is_data() {
                return Error::invalid(format!("expected a JSON object, found `{}`", excerpt(text.trim())));
            }
            Error::invalid(format!("malformed JSON at column {}: {cause}", error.column()))
        })
    }

    /// The same for a line of a job file, with advice for the ways in which those get saved wrongly.
    pub fn parse_job(line: &'a str) -> Result<Self> {
        if let Some(members) = super::plain_json::members(line) {
            return Ok(Self(members));
        }
        Self::parse(line).map_err(|error| {
            let advice = match line.trim() {
                text if text.contains(['\u{201c}', '\u{201d}']) => "; use straight quotes",
                text if text.starts_with("{'") => "; use double quotes",
                text if text == "{" || !text.starts_with('{') => "; write each job on one line of its own",
                _ => "",
            };
            Error::invalid(format!("{error}{advice}"))
        })
    }

    /// A member that is `null` counts as absent: data frames write one for each column that a row does not use.
    pub fn without_nulls(mut self) -> Self {
        self.0.retain(|&(_, json)| json != "null");
        self
    }

    /// Checks that each member is `known`, and is there once.
    pub fn check_names<'k>(&self, known: impl Iterator<Item = &'k str> + Clone) -> Result<()> {
        for (index, (name, _)) in self.0.iter().enumerate() {
            if !known.clone().any(|known| known == name) {
                return Err(Error::unknown("field", name, known));
            }
            if self.0[..index].iter().any(|(earlier, _)| earlier == name) {
                return Err(Error::invalid(format!("field `{name}` is given twice")));
            }
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|(key, _)| key == name).map(|&(_, json)| json)
    }

    pub fn require(&self, name: &str) -> Result<&'a str> {
        self.get(name).ok_or_else(|| Error::invalid(format!("field `{name}` is missing")))
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().map(|(name, json)| (&**name, *json))
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;

        impl<'de> Visitor<'de> for Members {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Object<'de>, A::Error> {
                let mut members = Vec::with_capacity(6);
                while let Some((name, json)) = map.next_entry::<&RawValue, &RawValue>()? {
                    members.push((string(name.get()).unwrap_or(name.get().into()), json.get()));
                }
                Ok(Object(members))
            }
        }
        deserializer.deserialize_map(Members)
    }
}

/// The contents of a JSON string.
pub fn string(json: &str) -> Result<Cow<'_, str>> {
    match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if !plain.contains('\\') => Ok(plain.into()),
        Some(_) => serde_json::from_str::<String>(json).map(Cow::from).map_err(Error::invalid),
        None => Err(Error::invalid(format!("expected a string in quotes, found `{}`", excerpt(json)))),
    }
}

/// The contents of a JSON string, or any other value as it is written.
pub fn scalar_text(json: &str) -> Result<Cow<'_, str>> {
    if json.starts_with('"') { string(json) } else { Ok(json.into()) }
}
