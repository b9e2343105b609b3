//! Gives a field its value from a file. What that holds is told from its contents and the field's kind.

use super::files::{self, GraphFile, GraphStream, InputFile, SavedText, TableOptions, TextStream};
use super::given_file::FileToRead;
use super::load::{Opened, Setting, as_argument, strings_or_moves};
use super::origin::Origin;
use super::source::Loaded;
use super::target::Target;
use crate::error::Result;
use crate::memory::MemoryLimit;
use crate::ops::given::Edges;
use crate::ops::{Argument, Field, Kind};
use std::path::Path;

enum Contents {
    Read(Argument),
    /// They are yet to be read.
    Graphs(TextStream),
}

impl FileToRead {
    /// Reads all of it, for many cells to share.
    pub fn load(&self, field: &Field, setting: Setting, memory: MemoryLimit) -> Result<Loaded> {
        match self.contents(field, setting, memory)? {
            Contents::Read(argument) => Ok(Loaded::One(argument)),
            Contents::Graphs(text) => GraphFile::read(text, memory).map(Loaded::Graphs),
        }
    }

    /// For one cell.
    pub fn open(&self, field: &Field, setting: Setting, memory: MemoryLimit) -> Result<Opened> {
        Ok(match self.contents(field, setting, memory)? {
            Contents::Read(argument) => Opened::One(argument),
            Contents::Graphs(text) => Opened::Graphs(GraphStream::new(text)),
        })
    }

    fn contents(&self, field: &Field, setting: Setting, memory: MemoryLimit) -> Result<Contents> {
        // A pipe could not be read again if its exact numbers turned out to be needed.
        let careful = Setting { reduces: setting.reduces && !files::is_pipe(&self.path), ..setting };
        let file = InputFile::open(&self.path, setting.log)?;
        let name = file.name.clone();
        let refuse_options = |kind| self.options.refuse_for(kind).map_err(|error| error.in_file(&name));
        if file.is_npy() && !matches!(field.kind, Kind::Texts | Kind::Moves) {
            refuse_options("a .npy file")?;
            let array = Origin::NpyFile(file).read(field, careful.reducing_modulus(), memory)?;
            return as_argument(field.kind, array).map(Contents::Read);
        }
        let mut text = file.into_text();
        if field.kind == Kind::Edges && files::holds_graphs(&mut text)? {
            refuse_options("a file of graphs")?;
            return Ok(Contents::Graphs(text));
        }
        let text = text.read_all(memory)?;
        let holds_numbers = match field.kind {
            Kind::Texts | Kind::Moves => false,
            Kind::TextsOrRows => !files::holds_words(&text, &self.options, setting.digits_are_strings),
            _ => true,
        };
        let argument = if holds_numbers {
            match self.read_numbers(&text, &name, field, careful, memory) {
                // Residues may fit where long numbers do not, and are usually all that is needed.
                Err(refusal) if refusal.lacks_memory() && careful.reducing_modulus() != setting.reducing_modulus() => {
                    self.read_numbers(&text, &name, field, setting, memory)
                        .map_err(|error| if error.lacks_inverse() { refusal } else { error })?
                }
                outcome => outcome?,
            }
        } else {
            let memory = memory.beside(text.len() as u64);
            self.read_strings_or_moves(&text, field.kind, memory).map_err(|error| error.in_file(&name))?
        };
        Ok(Contents::Read(argument))
    }

    fn read_numbers(
        &self,
        text: &[u8],
        name: &Path,
        field: &Field,
        setting: Setting,
        memory: MemoryLimit,
    ) -> Result<Argument> {
        let header = self.options.header.or(self.starts_with_data(text, field, setting).then_some(false));
        let options = TableOptions { header, ..self.options.clone() };
        let saved = SavedText::new(text, name, &options, Target::of(field, setting.reducing_modulus()))?;
        let array = Origin::TextFile(&saved).read(field, setting.reducing_modulus(), memory)?;
        if field.kind == Kind::Edges {
            return Ok(Argument::Edges(Edges { rows: array, form: saved.edge_form() }));
        }
        as_argument(field.kind, array)
    }

    /// Whether the first line is sure to be data, even if it looks like a header of pandas.
    fn starts_with_data(&self, text: &[u8], field: &Field, setting: Setting) -> bool {
        let is_own_output = setting.log.is_some_and(|log| log.is_handed_over(&self.path));
        // A table of Grundy values starts with 0, so under a header `0` there would be another.
        let is_grundy_table = field.prefix_up_to.is_some() && matches!(text, [b'0', b'\n', b'1'..=b'9', ..]);
        is_grundy_table || is_own_output && !self.options.has_header() && text.starts_with(b"0")
    }

    fn read_strings_or_moves(&self, text: &[u8], kind: Kind, memory: MemoryLimit) -> Result<Argument> {
        if kind != Kind::Moves && !files::is_json_list(text) {
            return files::read_words(text, &self.options, memory).map(Argument::Texts);
        }
        self.options.refuse_for("JSON")?;
        files::admit_json(text, memory)?;
        strings_or_moves(kind, &files::read_json_list(text)?)
    }
}
