//! A job, checked against its operation's definition, with its fields parsed and its expressions compiled.

use super::label::Label;
use super::lines::Line;
use super::pick::PickText;
use crate::error::{Error, Result};
use crate::expr::{Names, Number, Ranges};
use crate::formats::{FileLog, GivenField, Layout, Object, Output, OutputFields, Scope, Source, Written, string};
use crate::ops::{self, Definition};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Fields that any job may have, with their help.
pub const TABLE_FIELDS: [(&str, &str); 3] = [
    ("for", "Ranges that make the job a table, as in n=1..9 k=0..n; $n stands for n in the other fields"),
    ("pick", "The part of the value to keep, as in mean, [3] or values[2..5]"),
    ("output", "A file for the value, in the format of its extension: txt, csv, json, npy, svg, hpp, rs or py"),
];

pub struct Job<'a> {
    pub definition: &'static Definition,
    pub ranges: Ranges,
    pub(super) fields: Vec<GivenField<'a>>,
    pub(super) folder: &'a Path,
    pub(super) pick: Option<Box<PickText<'a>>>,
    pub(super) output: Option<Box<Output>>,
    /// Only a line of a job file has these.
    identity: Option<Identity>,
}

/// What a job's fingerprint is made from.
struct Identity {
    text_hash: u64,
    files: FileLog,
}

/// A job as one front end has it: a job line, or a command's flags.
pub struct Draft<'a, 'b> {
    pub definition: &'static Definition,
    /// Looks up one of the operation's fields, `for` or `pick`.
    pub field: &'b dyn Fn(&str) -> Option<Written<'a>>,
    pub output: Option<Result<OutputFields<'a>>>,
    /// Paths are relative to it.
    pub folder: &'a Path,
    /// It gives more fields and names.
    pub layout: Option<&'b Layout>,
}

impl<'a> Job<'a> {
    pub fn new(draft: Draft<'a, '_>) -> Result<Self> {
        Self::identified(draft, None)
    }

    /// Even a bad job gets as much of a label as could be read, and a fingerprint if its line has a number.
    pub(super) fn of_line(line: &'a Line, folder: &'a Path) -> (Label, Result<Self>) {
        let mut label = Label { line: line.number, place: line.place, ..Label::default() };
        let job = Self::read_line(line, folder, &mut label);
        if let (Err(error), Some(hash)) = (&job, text_hash(line, &label)) {
            // Its cause may lie in a file of rules.
            label.fingerprint = Some(xxh3_64_with_seed(error.to_string().as_bytes(), hash));
        }
        (label, job)
    }

    /// A job's id and the job itself, for one who runs its cells apart.
    pub fn labelled(line: &'a Line, folder: &'a Path) -> Result<(String, Self)> {
        let (label, job) = Self::of_line(line, folder);
        Ok((label.id(), job.map_err(|error| label.place(error))?))
    }

    fn read_line(line: &'a Line, folder: &'a Path, label: &mut Label) -> Result<Self> {
        let members = Object::parse_job(line.text.as_deref().map_err(Error::clone)?)?;
        let op = members.require("op").and_then(|json| string(json).map_err(|error| error.at("op")));
        let definition = op.as_ref().map_err(Error::clone).and_then(|op| ops::find(op));
        label.op = match &definition {
            Ok(definition) => Some(definition.name.into()),
            Err(_) => op.ok().map(|op| op.into_owned().into()),
        };
        label.id = members.get("id").map(read_id).transpose()?;

        let definition = definition?;
        let general = ["id", "op"].into_iter().chain(TABLE_FIELDS.map(|(name, _)| name));
        members.check_names(definition.fields.iter().map(|field| field.name).chain(general))?;
        let field = &|name: &str| members.get(name).map(Written::Json);
        let output = members.get("output").map(OutputFields::parse);
        let identity = text_hash(line, label).map(|text_hash| Identity { text_hash, files: FileLog::default() });
        Self::identified(Draft { definition, field, output, folder, layout: None }, identity)
    }

    fn identified(draft: Draft<'a, '_>, identity: Option<Identity>) -> Result<Self> {
        let Draft { definition, field: written, output, folder, layout } = draft;
        let mut names = layout.map(|layout| layout.names.clone());
        let mut ranges = Ranges::default();
        if let Some(text) = written("for") {
            let names = names.get_or_insert_default();
            names.mark();
            ranges = text.string().and_then(|text| Ranges::parse(&text, names)).map_err(|error| error.at("for"))?;
        }
        names.iter_mut().for_each(Names::mark);

        let scope = Scope { names: names.as_ref(), folder, log: identity.as_ref().map(|identity| &identity.files) };
        let mut fields = Vec::with_capacity(definition.fields.len());
        for field in definition.fields {
            if let Some(text) = written(field.name) {
                let source = Source::parse(field, text, scope).map_err(|error| error.at(field.name))?;
                fields.push(GivenField { field, source });
            } else if field.required && !layout.is_some_and(|layout| layout.fills(field.name)) {
                return Err(Error::invalid(format!("field `{}` is missing", field.name)));
            }
        }
        let pick = written("pick").map(|text| PickText::new(text, scope.names).map(Box::new));
        let pick = pick.transpose().map_err(|error| error.at("pick"))?;
        let output = output.map(|fields| Output::new(fields?, folder).map(Box::new));
        let output = output.transpose().map_err(|error| error.at("output"))?;
        Ok(Self { definition, ranges, fields, folder, pick, output, identity })
    }

    pub(super) fn is_table(&self) -> bool {
        !self.ranges.is_empty()
    }

    /// Whether it is sure to take only microseconds, and touches no file.
    pub(super) fn is_light(&self) -> bool {
        /// A thousand entries or so.
        const MOST_JSON_BYTES: usize = 3 << 10;
        let is_small = |given: &GivenField| match given.source {
            Source::Json(json) => json.len() <= MOST_JSON_BYTES,
            Source::Modulus(_) => true,
            _ => false,
        };
        let has_modulus = self.fields.iter().any(|given| matches!(given.source, Source::Modulus(_)));
        let is_plain = !self.is_table() && self.output.is_none();
        self.definition.is_quick && is_plain && has_modulus && self.fields.iter().all(is_small)
    }

    /// Where the hashes of its files go, if it has a fingerprint.
    pub(super) fn file_log(&self) -> Option<&FileLog> {
        self.identity.as_ref().map(|identity| &identity.files)
    }

    /// A hash of all that its result depends on: its text, its line if that is its id, and the bytes of its files.
    ///
    /// Those are the bytes that it has read. A file that it has not read yet is hashed now, and must then not change.
    pub(super) fn fingerprint(&self) -> Option<u64> {
        let Identity { text_hash, files } = self.identity.as_ref()?;
        if !self.fields.iter().any(|given| given.source.names_file()) {
            return Some(*text_hash);
        }
        let add = |so_far, path: PathBuf| xxh3_64_with_seed(&files.hash(&path).to_le_bytes(), so_far);
        Some(self.input_files().into_iter().fold(*text_hash, add))
    }

    /// Whether it reads a file once it runs.
    pub(super) fn reads_files(&self) -> bool {
        self.fields.iter().any(|given| matches!(given.source, Source::File(_)))
    }

    /// The files that any of its cells reads, except one that it then replaces, as when a table is extended.
    pub(super) fn input_files(&self) -> BTreeSet<PathBuf> {
        let mut files = BTreeSet::new();
        for given in &self.fields {
            match &given.source {
                Source::Rules(_, Some(file)) => _ = files.insert(file.to_path_buf()),
                Source::File(_) | Source::MisplacedFile(..) => self.add_paths(given, &mut files),
                _ => {}
            }
        }
        if let Some(output) = &self.output {
            files.remove(&output.path);
        }
        files
    }

    /// Adds the path that a field has in each cell, up to the first that is missing, where the job would fail.
    fn add_paths(&self, given: &GivenField, files: &mut BTreeSet<PathBuf>) {
        let mut add = |values: &mut Vec<Number>| {
            let path = given.path(values, self.folder).expect("the field names a file")?;
            let is_last = given.source.is_constant() || !path.exists();
            files.insert(path);
            if is_last { Err(Error::invalid("no more files")) } else { Ok(()) }
        };
        // An error only ends the walk. The job reports its own.
        let _ = self.ranges.for_each(&mut Vec::new(), &mut add);
    }
}

/// A number is a natural thing to write, and as a label it cannot be misread.
fn read_id(json: &str) -> Result<String> {
    if json.starts_with(|first: char| first.is_ascii_digit()) {
        return Ok(json.into());
    }
    string(json).map(String::from).map_err(|error| error.at("id"))
}

/// A job with no id goes by its line's number, so that counts as part of its text.
fn text_hash(line: &Line, label: &Label) -> Option<u64> {
    let number = line.number?;
    let seed = if label.id.is_some() { 0 } else { number as u64 };
    Some(xxh3_64_with_seed(line.text.as_deref().unwrap_or_default().trim_ascii().as_bytes(), seed))
}

/// The fingerprints of these lines of a job file, in hexadecimal, as their results would have them.
pub(super) fn fingerprints(lines: &[Line], folder: &Path) -> Vec<String> {
    let of_line = |line| {
        let (label, job) = Job::of_line(line, folder);
        let fingerprint = job.map_or(label.fingerprint, |job| job.fingerprint());
        format!("{:016x}", fingerprint.expect("a file's lines have numbers"))
    };
    lines.par_iter().map(of_line).collect()
}
