//! `modmill OP`: one job, given as flags.

use super::flags::{engine_flags, options, switch};
use super::progress::Progress;
use super::{Status, contest, print, report, subcommand};
use crate::batch::{Answer, Line, TABLE_FIELDS};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::{FORMATS, Style, write_plain};
use crate::ops::{Field, Kind, Operation, Value};
use clap::builder::RangedU64ValueParser;
use clap::{Arg, ArgMatches, Command};
use serde_json::json;
use serde_json::value::RawValue;
use std::path::Path;

/// The members of `output` that have flags, with those flags.
const OUTPUT_FLAGS: [(&str, &str); 3] = [("format", "format"), ("name", "name"), ("max_bytes", "max-bytes")];

pub fn command(operation: &'static Operation) -> Command {
    let flag = |field: &Field| {
        let flag = Arg::new(field.name).long(field.name).help(field.help).help_heading("Fields");
        let flag = if field.required { flag.required_unless_present("layout") } else { flag };
        match field.kind {
            Kind::Choice(choices) => flag.value_name("WORD").value_parser(choices.to_vec()),
            Kind::Formula => flag.value_name("EXPRESSION").allow_hyphen_values(true),
            Kind::Text | Kind::Game | Kind::IntegerOr(_) => flag.value_name("TEXT"),
            kind if kind.is_array() => flag.value_name("JSON|@FILE"),
            _ => flag.value_name("NUMBER").allow_hyphen_values(true),
        }
    };
    subcommand(operation.name, operation.summary, operation.example)
        .args(operation.fields.iter().map(flag))
        .arg(switch("json", "Print the result line in place of plain text"))
        .args(table_flags().map(|flag| flag.help_heading("Tables")))
        .args(contest::flags().map(|flag| flag.help_heading("Contest files")))
        .args(style_flags().map(|flag| flag.help_heading("Printing").conflicts_with_all(["json", "output"])))
        .args(engine_flags())
}

fn table_flags() -> [Arg; 6] {
    let [ranges, pick, output] = TABLE_FIELDS.map(|(name, help)| Arg::new(name).long(name).help(help));
    let [format, name, max_bytes] = OUTPUT_FLAGS.map(|(_, flag)| Arg::new(flag).long(flag).requires("output"));
    [
        ranges.value_name("RANGES"),
        pick.value_name("PATH"),
        output.short('o').value_name("FILE"),
        format
            .value_parser(FORMATS.map(|(_, name, _)| name))
            .help("The format of that file, if not that of its extension"),
        name.value_name("IDENTIFIER").help("The function's name in a source file [default: the file's]"),
        max_bytes.value_name("NUMBER").help("Fail rather than write a larger file"),
    ]
}

fn style_flags() -> [Arg; 4] {
    let flag = |name, value_name, help| Arg::new(name).long(name).value_name(value_name).help(help);
    let digits = || RangedU64ValueParser::<usize>::new().range(0..=100_000);
    let words = |text: &str| match text.split(',').collect::<Vec<_>>()[..] {
        [first, second] => Ok([first, second].map(String::from)),
        _ => Err("expected two words with a comma between them, as in Yes,No"),
    };
    [
        flag("words", "FIRST,SECOND", "What to print for the winners first and second")
            .value_parser(words)
            .allow_hyphen_values(true),
        flag("decimal", "D", "Round exact numbers to D decimals, halves away from zero").value_parser(digits()),
        flag("pad", "W", "Fill numbers with zeros to a width of W").value_parser(digits()),
        flag("else", "WORD", "What to print for an undefined answer").allow_hyphen_values(true),
    ]
}

/// The value to print for an outcome.
pub fn styled(style: &Style, outcome: Result<Answer>) -> Result<Value> {
    match (outcome, &style.otherwise) {
        (Err(error), Some(word)) if error.kind() == ErrorKind::Undefined => Ok(Value::Text(word.clone())),
        (outcome, _) => style.apply(outcome?.value),
    }
}

pub fn main(operation: &'static Operation, matches: &ArgMatches) -> Result<Status> {
    let job = job_text(operation, matches)?;
    let style = Style {
        words: matches.get_one("words").cloned(),
        decimals: matches.get_one("decimal").copied(),
        width: matches.get_one("pad").copied().unwrap_or(0),
        otherwise: matches.get_one("else").cloned(),
    };
    if matches.contains_id("layout") {
        return contest::main(operation, &job, &style, matches);
    }
    let progress = Progress::new(|| Some(1));
    let result = progress.engine(options(matches))?.collect_results(&[Line::alone(job)], Path::new("")).remove(0);
    drop(progress);
    if matches.get_flag("json") {
        print(|out| result.write_line(out, None))?;
        return Ok(result.outcome.map_or_else(|error| Status::of_failed_command(&error), |_| Status::Success));
    }
    match styled(&style, result.outcome) {
        Ok(value) => print(|out| write_plain(out, &value)).map(|()| Status::Success),
        Err(error) => {
            report(format_args!("error: {error}"));
            Ok(Status::of_failed_command(&error))
        }
    }
}

fn job_text(operation: &Operation, matches: &ArgMatches) -> Result<String> {
    let (mut job, text) = (format!("{{\"op\":\"{}\"", operation.name), |name| matches.get_one::<String>(name));
    let fields = operation
        .fields
        .iter()
        .map(|field| (field.name, field.kind))
        .chain([("for", Kind::Text), ("pick", Kind::Text)]);
    for (name, kind) in fields {
        if let Some(text) = text(name) {
            job += &format!(",\"{name}\":{}", to_json(kind, text).map_err(|error| error.at(format_args!("--{name}")))?);
        }
    }
    if let Some(output) = text("output") {
        let object = serde_json::from_str::<serde_json::Map<_, _>>(output);
        let mut members = match object {
            Err(cause) if output.starts_with("{\"") => {
                return Err(Error::invalid(format!("--output: malformed JSON: {cause}")));
            }
            object => object.unwrap_or_else(|_| [("file".into(), json!(output))].into_iter().collect()),
        };
        members.extend(OUTPUT_FLAGS.iter().filter_map(|&(member, flag)| Some((member.into(), json!(text(flag)?)))));
        job += &format!(",\"output\":{}", json!(members));
    }
    Ok(job + "}")
}

/// A flag's text is read by its field's type, so that the game 0.10 is not the number 0.1.
fn to_json(kind: Kind, text: &str) -> Result<String> {
    let may_be_word = matches!(kind, Kind::Texts | Kind::Game | Kind::CountOrFractions);
    if if may_be_word { !text.trim_start().starts_with(['[', '{', '@']) } else { !kind.is_array() } {
        return Ok(json!(text).to_string());
    }
    if let Some(path) = text.strip_prefix('@') {
        return Ok(json!({ "file": path }).to_string());
    }
    let checked = serde_json::from_str::<&RawValue>(text).map(|json| json.get().to_owned());
    let advice = if text.contains('$') { "; put a $name in double quotes" } else { "" };
    checked.map_err(|cause| Error::invalid(format!("expected JSON or @FILE: {cause}{advice}")))
}
