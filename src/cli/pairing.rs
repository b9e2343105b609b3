//! A contest's input files with their answer files, and the comparison of two answers.

use crate::error::{Error, Result, excerpt};
use crate::formats::{line_at, words};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct TestFiles {
    pub input: PathBuf,
    pub answer: PathBuf,
}

/// The inputs that these files and folders hold, in the order of their answer files.
pub fn pair_files<'a>(paths: impl Iterator<Item = &'a PathBuf>, suffix: Option<&String>) -> Result<Vec<TestFiles>> {
    let mut input_of: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
    for path in paths {
        for input in inputs_in(path)? {
            let other = input_of.insert(answer_file(&input, suffix), input.clone());
            if let Some(other) = other.filter(|other| *other != input) {
                return Err(Error::io(&input, format_args!("it would share its answer file with {}", other.display())));
            }
        }
    }
    if let Some(input) = input_of.values().find(|input| input_of.contains_key(*input)) {
        return Err(Error::io(input, "it is an input, and an answer would overwrite it"));
    }
    Ok(input_of.into_iter().map(|(answer, input)| TestFiles { input, answer }).collect())
}

fn inputs_in(path: &Path) -> Result<Vec<PathBuf>> {
    let found = walkdir::WalkDir::new(path).follow_links(true).into_iter();
    let found: Result<Vec<PathBuf>, _> = found.map(|entry| entry.map(walkdir::DirEntry::into_path)).collect();
    let mut inputs = found.map_err(|cause| Error::io(path, cause))?;
    if path.is_dir() {
        inputs.retain(|input| is_input(input));
    }
    if inputs.is_empty() {
        return Err(Error::io(path, "it holds no files named NAME.in, or 01, 02 and so on"));
    }
    Ok(inputs)
}

fn is_input(path: &Path) -> bool {
    let Some(name) = path.file_name().map(|name| name.as_encoded_bytes()) else { return false };
    let is_number = name.iter().all(u8::is_ascii_digit);
    let ends_in_in = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("in"));
    path.is_file() && !name.starts_with(b".") && (is_number || ends_in_in)
}

fn answer_file(input: &Path, suffix: Option<&String>) -> PathBuf {
    let default = if input.extension().is_some() { "ans" } else { "a" };
    let suffix = suffix.map_or(default, String::as_str);
    let mut name = input.with_extension("").into_os_string();
    if suffix.starts_with(char::is_alphanumeric) {
        name.push(".");
    }
    name.push(suffix);
    name.into()
}

/// Token by token, so that spacing does not count.
pub fn compare(recorded: &[u8], computed: &[u8]) -> Result<()> {
    let mut theirs = words(recorded, 0);
    let mut ours = words(computed, 0).map(|word| &computed[word]);
    let shown = |token: Option<&[u8]>| {
        token.map_or("missing".into(), |token| format!("`{}`", excerpt(&String::from_utf8_lossy(token))))
    };
    for number in 1.. {
        let word = theirs.next();
        let our = ours.next();
        match word.clone().map(|word| &recorded[word]) {
            None if our.is_none() => break,
            their if their == our => {}
            their => {
                let line = line_at(recorded, word.map_or(recorded.trim_ascii_end().len(), |word| word.start));
                return Err(Error::verification(format!(
                    "line {line}: token {number} is {}, and in the answer it is {}",
                    shown(their),
                    shown(our)
                )));
            }
        }
    }
    Ok(())
}
