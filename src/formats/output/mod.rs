//! A job's `output`: its value in a file, as data, as source code or as a plot.

mod data;
mod language;
mod picture;
mod plot;
mod sheet;
mod source_code;

pub use sheet::{Series, Sheet};

use super::{Object, parse_size, scalar_text, string, write_json, write_plain};
use crate::disk::write_atomically;
use crate::error::{Error, Result, excerpt};
use language::Language;
use sha2::{Digest, Sha256};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Csv,
    Json,
    Npy,
    Svg,
    BFile,
    Source(Language),
}

/// Each with its name and its extensions.
pub const FORMATS: [(Format, &str, &[&str]); 9] = [
    (Format::Text, "txt", &["txt"]),
    (Format::Csv, "csv", &["csv"]),
    (Format::Json, "json", &["json"]),
    (Format::Npy, "npy", &["npy"]),
    (Format::Svg, "svg", &["svg"]),
    (Format::Source(Language::Cpp), "cpp", &["h", "hpp", "cpp"]),
    (Format::Source(Language::Rust), "rust", &["rs"]),
    (Format::Source(Language::Python), "python", &["py"]),
    (Format::BFile, "bfile", &["bfile"]),
];

pub struct Output {
    /// As the job has it.
    pub file: String,
    pub path: PathBuf,
    format: Format,
    name: String,
    max_bytes: u64,
}

impl Output {
    pub fn parse(json: &str, folder: &Path) -> Result<Self> {
        let fields = json.starts_with('{').then(|| Object::parse(json)).transpose()?;
        fields
            .as_ref()
            .map(|fields| fields.check_names(["file", "format", "name", "max_bytes"].into_iter()))
            .transpose()?;
        let member = |name| fields.as_ref().and_then(|fields| fields.get(name));
        let text = |name| member(name).map(string).transpose().map_err(|error| error.at(name));
        let file = string(fields.as_ref().map_or(Ok(json), |fields| fields.require("file"))?)?.into_owned();
        let (path, names) = (folder.join(&file), FORMATS.map(|(_, name, _)| name));
        let format = match text("format")? {
            Some(given) => FORMATS
                .iter()
                .find(|(_, name, _)| *name == given)
                .ok_or_else(|| Error::unknown("format", &given, names))?,
            None => {
                let extension = path.extension().unwrap_or("txt".as_ref()).to_string_lossy().to_lowercase();
                let unknown = || {
                    Error::invalid(format!(
                        "no format is known for `.{}`; give one of {}",
                        excerpt(&extension),
                        names.join(", ")
                    ))
                };
                FORMATS.iter().find(|(.., extensions)| extensions.contains(&&*extension)).ok_or_else(unknown)?
            }
        }
        .0;
        let language = if let Format::Source(language) = format { Some(language) } else { None };
        let name = match text("name")? {
            Some(name) if language::is_identifier(&name, language) => name.into(),
            Some(name) => return Err(Error::invalid(format!("name: `{}` is not a free identifier", excerpt(&name)))),
            None => {
                let stem = path.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
                if language::is_identifier(&stem, language) { stem } else { "table".into() }
            }
        };
        let max_bytes = member("max_bytes").map(|json| parse_size(&scalar_text(json)?)).transpose();
        Ok(Self {
            file,
            path,
            format,
            name,
            max_bytes: max_bytes.map_err(|error| error.at("max_bytes"))?.unwrap_or(u64::MAX),
        })
    }

    /// Refuses a place that cannot be written, before the work is done.
    pub fn check_folder(&self) -> Result<()> {
        match self.path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
            Some(folder) if !folder.is_dir() => Err(Error::io(&self.path, "its folder does not exist")),
            _ if self.path.is_dir() => Err(Error::io(&self.path, "this is a folder")),
            _ => Ok(()),
        }
    }

    /// Returns the file's SHA-256. On any failure, the file stays as it was.
    pub fn write(&self, sheet: &Sheet) -> Result<String> {
        write_atomically(&self.path, |file| {
            let meter = Meter { file, hash: Sha256::new(), bytes: 0, max_bytes: self.max_bytes };
            let mut out = BufWriter::with_capacity(1 << 16, meter);
            match self.format {
                Format::Text => write_plain(&mut out, sheet.value),
                Format::Json => write_json(&mut out, sheet.value).and_then(|()| writeln!(out)),
                Format::Csv => data::write_csv(&mut out, sheet.value),
                Format::Npy => data::write_npy(&mut out, sheet),
                Format::BFile => data::write_bfile(&mut out, sheet),
                Format::Svg => plot::write(&mut out, sheet, &self.name),
                Format::Source(language) => source_code::write(&mut out, sheet, language, &self.name),
            }?;
            let Meter { hash, bytes, max_bytes, .. } = out.into_inner()?;
            if bytes > max_bytes {
                return Err(
                    Error::limit(format!("the file would have {bytes} bytes, and max_bytes is {max_bytes}")).into()
                );
            }
            Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
        })
    }
}

/// Hashes and counts what passes, and past the limit only counts.
struct Meter<'a> {
    file: &'a mut dyn Write,
    hash: Sha256,
    bytes: u64,
    max_bytes: u64,
}

impl Write for Meter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len() as u64;
        if self.bytes <= self.max_bytes {
            self.hash.update(bytes);
            self.file.write_all(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
