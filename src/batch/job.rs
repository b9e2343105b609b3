//! A job, checked against its operation's definition, with its expressions compiled.

use super::lines::Line;
use super::result::Label;
use crate::error::{Error, Result};
use crate::expr::{Formula, Names, Number, Ranges, Template};
use crate::formats::{FormulaArray, Layout, Object, Output, read_rules, read_words, scalar_text, string};
use crate::memory::MemoryLimit;
use crate::ops::{self, Field, Kind, Operation, OwnRules};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Fields that any job may have, with their help.
pub const TABLE_FIELDS: [(&str, &str); 3] = [
    ("for", "Ranges that make the job a table, as in n=1..9 k=0..n; $n stands for n in the other fields"),
    ("pick", "The part of the value to keep, as in mean, [3] or values[2..5]"),
    ("output", "A file for the value, in the format of its extension: txt, csv, json, npy, svg, hpp, rs or py"),
];

/// A file of rules is read before the engine's limit is known.
const RULES_MEMORY: MemoryLimit = MemoryLimit::new(64 << 20);

pub struct Job<'a> {
    pub operation: &'static Operation,
    pub(super) fields: Vec<(&'static Field, Given<'a>)>,
    pub(super) folder: &'a Path,
    pub ranges: Ranges,
    pub(super) pick: Option<Box<Text<'a>>>,
    pub(super) output: Option<Box<Output>>,
}

pub(super) enum Given<'a> {
    Json(Text<'a>),
    Formula(Arc<Formula>),
    Array(Arc<FormulaArray>),
    /// With the file that they came from.
    Rules(Arc<OwnRules>, Option<Box<Path>>),
}

/// JSON in whose strings a `$` may stand for a number.
pub(super) struct Text<'a> {
    json: &'a str,
    template: Option<Box<Template>>,
}

impl<'a> Text<'a> {
    fn parse(json: &'a str, names: Option<&Names>) -> Result<Self> {
        // Without its opening quote, a string's columns are those that the user sees.
        let template = |names| Template::parse(json.strip_prefix('"').unwrap_or(json), names).map(Box::new);
        Ok(Self { json, template: names.filter(|_| json.contains('$')).map(template).transpose()? })
    }

    pub fn render(&self, values: &[Number]) -> Result<Cow<'a, str>> {
        let Some(template) = &self.template else { return Ok(self.json.into()) };
        let mut json = String::with_capacity(self.json.len() + 16);
        json.extend(self.json.starts_with('"').then_some('"'));
        template.render(values, &mut json).map(|()| json.into())
    }
}

/// The path in `{"file": PATH}`.
pub(super) fn file_of(json: &str, folder: &Path) -> Option<PathBuf> {
    let fields = json.starts_with('{').then(|| Object::parse(json).ok())??;
    Some(folder.join(&*string(fields.get("file").filter(|_| fields.members().count() == 1)?).ok()?))
}

impl<'a> Given<'a> {
    /// `names` are absent outside tables and layouts, where a `$` is only a character.
    fn parse(kind: Kind, json: &'a str, names: Option<&Names>, folder: &Path) -> Result<Self> {
        let none = Names::default();
        let visible = names.unwrap_or(&none);
        if kind == Kind::Formula {
            return Ok(Self::Formula(Formula::parse(&scalar_text(json)?, visible)?.into()));
        } else if kind == Kind::Game && json.starts_with(['[', '{']) {
            let file = file_of(json, folder);
            let saved = file.as_deref().map(|file| read_words(file, RULES_MEMORY)).transpose()?;
            return Ok(Self::Rules(
                read_rules(saved.as_deref().unwrap_or(json), visible)?.into(),
                file.map(Into::into),
            ));
        } else if kind.is_array()
            && let Some(array) = FormulaArray::parse(json, visible)?
        {
            return Ok(Self::Array(array.into()));
        }
        Text::parse(json, names).map(Self::Json)
    }
}

impl<'a> Job<'a> {
    /// Even a bad job gets as much of a label as could be read.
    pub(super) fn of_line(line: &'a Line, folder: &'a Path) -> (Label, Result<Self>) {
        let mut label = Label { line: line.number, place: line.place, ..Label::default() };
        let job = line.text.as_deref().map_err(Error::clone).and_then(Object::parse_job).and_then(|fields| {
            // A number is a natural thing to write, and as a label it cannot be misread.
            let id = |json: &'a str| {
                if json.starts_with(|first: char| first.is_ascii_digit()) { Ok(json.into()) } else { string(json) }
            };
            let op = fields.require("op").and_then(|json| string(json).map_err(|error| error.at("op")));
            let operation = op.as_ref().map_err(Error::clone).and_then(|op| ops::find(op));
            label.op =
                operation.as_ref().map(|operation| operation.name.into()).or(op.map(|op| op.into_owned().into())).ok();
            label.id = fields.get("id").map(id).transpose().map_err(|error| error.at("id"))?.map(String::from);
            Self::from_fields(operation?, &fields, folder, None)
        });
        (label, job)
    }

    /// A job's label and the job itself, for one who runs its cells apart.
    pub fn labelled(line: &'a Line, folder: &'a Path) -> Result<(String, Self)> {
        let (label, job) = Self::of_line(line, folder);
        Ok((label.id(), job.map_err(|error| label.place(error))?))
    }

    /// The `layout` gives more fields and names.
    pub fn from_fields(
        operation: &'static Operation,
        given: &Object<'a>,
        folder: &'a Path,
        layout: Option<&Layout>,
    ) -> Result<Self> {
        let general = ["id", "op"].into_iter().chain(TABLE_FIELDS.map(|(name, _)| name));
        given.check_names(operation.fields.iter().map(|field| field.name).chain(general))?;
        let mut names = layout.map(|layout| layout.names.clone());
        let read_ranges = |json| {
            let names = names.get_or_insert_default();
            names.mark();
            Ranges::parse(&string(json)?, names)
        };
        let ranges =
            given.get("for").map(read_ranges).transpose().map_err(|error| error.at("for"))?.unwrap_or_default();
        names.iter_mut().for_each(Names::mark);

        let is_read =
            |field: &Field| layout.is_some_and(|layout| layout.fields.iter().any(|read| read.name == field.name));
        let mut fields = Vec::with_capacity(operation.fields.len().min(given.members().count()));
        for field in
            operation.fields.iter().filter(|field| field.required && !is_read(field) || given.get(field.name).is_some())
        {
            let parsed = Given::parse(field.kind, given.require(field.name)?, names.as_ref(), folder);
            fields.push((field, parsed.map_err(|error| error.at(field.name))?));
        }
        let pick = given.get("pick").map(|json| Text::parse(json, names.as_ref()).map(Box::new));
        let pick = pick.transpose().map_err(|error| error.at("pick"))?;
        let output = given
            .get("output")
            .map(|json| Output::parse(json, folder).and_then(|output| output.check_folder().map(|()| output.into())));
        Ok(Self {
            operation,
            fields,
            folder,
            ranges,
            pick,
            output: output.transpose().map_err(|error| error.at("output"))?,
        })
    }

    fn file_fields(&self) -> impl Iterator<Item = &Text<'a>> {
        let texts =
            self.fields.iter().filter_map(|(_, given)| if let Given::Json(text) = given { Some(text) } else { None });
        texts.filter(|text| file_of(text.json, self.folder).is_some())
    }

    pub(super) fn reads_files(&self) -> bool {
        self.file_fields().next().is_some()
    }

    /// The files that any of its cells reads, except one that it then replaces, as when a table is extended.
    pub(super) fn input_files(&self) -> BTreeSet<PathBuf> {
        let mut files = BTreeSet::new();
        for (_, given) in &self.fields {
            if let Given::Rules(_, Some(file)) = given {
                files.insert(file.to_path_buf());
            }
        }
        for text in self.file_fields() {
            let mut add = |values: &mut Vec<Number>| {
                let file = file_of(&text.render(values)?, self.folder).expect("numbers keep it a path");
                // A missing file fails the job, so the walk can end there.
                let exists = file.exists();
                files.insert(file);
                if exists && text.template.is_some() { Ok(()) } else { Err(Error::invalid("no more files")) }
            };
            let _ = self.ranges.for_each(&mut Vec::new(), &mut add);
        }
        self.output.iter().for_each(|output| _ = files.remove(&output.path));
        files
    }
}
