//! Finds a contest's input files in a folder, and knows the parts of a problem package that are no tests of solutions.

use crate::error::Error;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Their inputs are invalid, or their answers are wrong or chosen on purpose: they test validators and checkers.
/// The last two are Polygon's. The others are of the Kattis format and its tools, which also use them in the plural.
const VALIDATOR_TESTS: [&str; 7] = [
    "invalid_input",
    "invalid_answer",
    "invalid_output",
    "valid_output",
    "bad_input",
    "validator-test",
    "checker-test",
];
/// What a Polygon package holds beside its test sets, which may have any names.
const POLYGON_PARTS: [&str; 5] = ["files", "solutions", "statements", "statement-sections", "stresses"];

#[derive(Default)]
pub struct Found {
    pub inputs: Vec<PathBuf>,
    /// Each stands for an input, or for a folder that may hold some.
    pub failures: Vec<Error>,
    /// What was passed over that the user may have meant.
    pub notes: Vec<String>,
}

impl Found {
    /// Adds what the folder holds, at any depth.
    pub fn search(&mut self, folder: &Path) {
        let mut entries = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if is_input(&entry) => self.inputs.push(entry.into_path()),
                Ok(entry) if !entry.file_type().is_dir() => {}
                Ok(entry) if is_hidden(entry.file_name()) => entries.skip_current_dir(),
                Ok(entry) if is_left_alone(entry.path()) => {
                    entries.skip_current_dir();
                    if WalkDir::new(entry.path()).into_iter().flatten().any(|inner| is_input(&inner)) {
                        self.leave_alone(entry.path());
                    }
                }
                Ok(_) => {}
                Err(cause) => self.add_unreadable(folder, &cause),
            }
        }
    }

    pub fn leave_alone(&mut self, path: &Path) {
        let note = format!("{} holds no tests of solutions, and is left alone", path.display());
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// A link that leads nowhere, or in a circle, hides no input unless it is named like one.
    fn add_unreadable(&mut self, folder: &Path, cause: &walkdir::Error) {
        let path = cause.path().unwrap_or(folder);
        let Some(cause) = cause.io_error() else {
            return self.notes.push(format!("{} leads back to a folder above it, and is passed over", path.display()));
        };
        let is_broken_link = path.is_symlink() && cause.kind() != ErrorKind::PermissionDenied;
        if is_broken_link && !has_input_name(path) {
            self.notes.push(format!("{} is a broken link, and is passed over", path.display()));
        } else {
            self.failures.push(Error::io(path, cause));
        }
    }
}

/// The folder of validator or checker tests that the path is or lies in, by its spelling.
pub fn validator_tests_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| {
        let name = name_of(folder);
        VALIDATOR_TESTS.contains(&name.strip_suffix('s').unwrap_or(name))
    })
}

fn is_left_alone(folder: &Path) -> bool {
    let name = name_of(folder);
    let Some(parent) = folder.parent() else { return false };
    let is_in_kattis_package = parent.join("problem.yaml").is_file() && parent.join("data").is_dir();
    let is_in_polygon_package = parent.join("problem.xml").is_file();
    validator_tests_around(folder) == Some(folder)
        || is_in_kattis_package && !is_in_polygon_package && name != "data"
        || is_in_polygon_package && POLYGON_PARTS.contains(&name)
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn is_input(entry: &DirEntry) -> bool {
    entry.file_type().is_file() && has_input_name(entry.path())
}

fn has_input_name(path: &Path) -> bool {
    let Some(name) = path.file_name() else { return false };
    let is_number = name.as_encoded_bytes().iter().all(u8::is_ascii_digit);
    let ends_in_in = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("in"));
    !is_hidden(name) && (is_number || ends_in_in)
}
