//! Chooses the reader for a file of numbers.

use super::input::InputFile;
use super::metered::Metered;
use super::options::TableOptions;
use super::table::Table;
use super::{brackets, delimited, market, npy, preamble};
use crate::error::{Error, Result};
use crate::formats::collect::Collector;
use crate::formats::target::Target;
use crate::memory::MemoryLimit;
use crate::ops::given::EdgeForm;
use crate::ops::{Array, Extent, SparseStorage, Storage};
use std::path::Path;

/// The first bytes of files that people may take for tables.
const FOREIGN: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "a zip archive, such as .xlsx or .npz"),
    (b"\xd0\xcf\x11\xe0", "an old Excel workbook"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"MATLAB ", "a MATLAB file"),
];

pub fn read_npy(mut file: InputFile, target: Target, memory: MemoryLimit, numbers: impl Collector) -> Result<Array> {
    let len = file.len;
    let numbers = Metered::new(numbers, memory);
    let array = npy::read(&mut file, len, target, memory, numbers).map_err(|error| error.in_file(&file.name))?;
    file.finish()?;
    Ok(Array { extent: flattened(array.extent, target, true), ..array })
}

/// A text file whose kind has been told, and whose numbers are yet to be read.
pub struct SavedText<'a> {
    text: &'a [u8],
    path: &'a Path,
    target: Target,
    kind: TextKind<'a>,
}

enum TextKind<'a> {
    Market,
    /// The brackets lie between these bytes.
    Brackets {
        start: usize,
        end: usize,
    },
    Table(Table<'a>),
}

impl<'a> SavedText<'a> {
    /// `text` is the contents of `path`.
    pub fn new(text: &'a [u8], path: &'a Path, options: &'a TableOptions, target: Target) -> Result<Self> {
        let kind = TextKind::of(text, path, options, target).map_err(|error| error.in_file(path))?;
        Ok(Self { text, path, target, kind })
    }

    /// Whether its first row, if it holds edges, may be their sizes.
    pub fn edge_form(&self) -> EdgeForm {
        match &self.kind {
            TextKind::Table(table) => delimited::edge_form(table),
            TextKind::Market | TextKind::Brackets { .. } => EdgeForm::Plain,
        }
    }

    pub fn read(&self, memory: MemoryLimit, numbers: impl Collector) -> Result<Array> {
        let Self { text, target, .. } = *self;
        let memory = memory.beside(text.len() as u64);
        let mut numbers = Metered::new(numbers, memory);
        let mut listed = None;
        let extent = match self.kind {
            TextKind::Market => market::read(text, target, memory, &mut numbers).map(|(extent, indices)| {
                listed = indices;
                extent
            }),
            TextKind::Brackets { start, end } => brackets::read(&text[..end], start, target, memory, &mut numbers),
            TextKind::Table(ref table) => delimited::read(table, memory, &mut numbers),
        };
        let extent = extent.map_err(|error| error.in_file(self.path))?;
        let states_axes = matches!(self.kind, TextKind::Brackets { .. });
        let storage = match (listed, &extent) {
            (Some(indices), Extent::Shape(shape)) => {
                Storage::Sparse(SparseStorage { len: shape.iter().product(), indices, values: numbers.finish().into() })
            }
            _ => numbers.finish(),
        };
        Ok(Array::new(flattened(extent, target, states_axes), storage))
    }
}

impl<'a> TextKind<'a> {
    fn of(text: &'a [u8], path: &'a Path, options: &'a TableOptions, target: Target) -> Result<Self> {
        if let Some((_, kind)) = FOREIGN.iter().find(|(magic, _)| text.starts_with(magic)) {
            return Err(Error::invalid(format!("it is {kind}; save the array as text, CSV or .npy")));
        }
        if market::recognizes(text) {
            options.refuse_for("a Matrix Market file")?;
            return Ok(Self::Market);
        }
        let preamble = preamble::read(text, options, target)?;
        let data = text[preamble.end..].trim_ascii();
        // NumPy and SymPy print a list inside a call, as in array([1, 2]).
        let name_len = data.iter().take_while(|&&byte| byte.is_ascii_alphabetic() || byte == b'.').count();
        let data_end = text.trim_ascii_end().len();
        let brackets = match data[name_len..] {
            [b'(', b'[', .., b')'] if name_len > 0 => {
                Self::Brackets { start: data_end - data.len() + name_len + 1, end: data_end - 1 }
            }
            [b'[' | b'{' | b'(', ..] if name_len == 0 => Self::Brackets { start: preamble.end, end: text.len() },
            _ => return Ok(Self::Table(Table::new(text, path, preamble, options, target))),
        };
        options.refuse_for("a list in brackets")?;
        Ok(brackets)
    }
}

/// One row or one column is a list, unless the file states its axes and the field takes two of them too.
pub(super) fn flattened(extent: Extent, target: Target, states_axes: bool) -> Extent {
    let wants_list = target.min_rank == 1 && !(states_axes && target.max_rank > 1);
    match extent {
        Extent::Shape(shape) if wants_list && shape.len() == 2 && shape.contains(&1) => {
            Extent::Shape(vec![shape[0] * shape[1]])
        }
        extent => extent,
    }
}
