//! `modmill OP`: one job, given as flags.

use super::flags::{engine_flags, options, switch};
use super::progress::Progress;
use super::{Status, print, report};
use crate::batch::Line;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::write_plain;
use crate::ops::{Field, Kind, Operation};
use clap::{Arg, ArgMatches, Command};
use serde_json::json;
use serde_json::value::RawValue;
use std::path::Path;

pub fn command(operation: &Operation) -> Command {
    let flag = |field: &Field| {
        let flag = Arg::new(field.name).long(field.name).help(field.help).required(field.required);
        match field.kind {
            Kind::Choice(choices) => flag.value_name("WORD").value_parser(choices.to_vec()),
            Kind::Text | Kind::IntegerOr(_) => flag.value_name("TEXT"),
            kind if kind.is_array() => flag.value_name("JSON|@FILE"),
            _ => flag.value_name("NUMBER").allow_negative_numbers(true),
        }
    };
    Command::new(operation.name)
        .about(operation.summary)
        .after_help(format!("Example:\n  modmill {} {}", operation.name, operation.example))
        .args(operation.fields.iter().map(flag))
        .arg(switch("json", "Print the result line in place of plain text"))
        .args(engine_flags())
}

pub fn main(operation: &Operation, matches: &ArgMatches) -> Result<Status> {
    let mut job = format!("{{\"op\":\"{}\"", operation.name);
    for field in operation.fields {
        if let Some(text) = matches.get_one::<String>(field.name) {
            let json = to_json(field.kind, text).map_err(|error| error.at(format_args!("--{}", field.name)))?;
            job += &format!(",\"{}\":{json}", field.name);
        }
    }
    let progress = Progress::new(|| None);
    let line = Line { number: None, text: Ok(job + "}") };
    let result = progress.engine(options(matches))?.collect_results(&[line], Path::new("")).remove(0);
    drop(progress);
    match &result.outcome {
        _ if matches.get_flag("json") => print(|out| result.write_line(out))?,
        Ok(answer) => print(|out| write_plain(out, &answer.value))?,
        Err(error) => report(format_args!("error: {error}")),
    }
    Ok(match &result.outcome {
        Ok(_) => Status::Success,
        Err(error) if error.kind() == ErrorKind::Io => Status::Unusable,
        Err(error) => Status::of_failed_job(error),
    })
}

/// A flag's text is read by its field's type, so that the game 0.10 is not the number 0.1.
fn to_json(kind: Kind, text: &str) -> Result<String> {
    if !kind.is_array() || kind == Kind::Texts && !text.trim_start().starts_with(['[', '@']) {
        return Ok(json!(text).to_string());
    }
    if let Some(path) = text.strip_prefix('@') {
        return Ok(json!({ "file": path }).to_string());
    }
    let checked = serde_json::from_str::<&RawValue>(text).map(|json| json.get().to_owned());
    checked.map_err(|cause| Error::invalid(format!("expected JSON or @FILE: {cause}")))
}
