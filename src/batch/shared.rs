//! What the cells of a table, or the cases of a layout, read once and share.

use crate::arith::Modulus;
use crate::error::Result;
use crate::formats::{GivenField, Loaded, Setting, Source};
use crate::memory::MemoryLimit;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// The most that is kept of the files whose names differ from cell to cell.
const MOST_CACHED_BYTES: u64 = 256 << 20;

/// A job's fields, of which those that are the same in every cell have been loaded.
pub struct SharedFields<'a> {
    pub fields: Vec<GivenField<'a>>,
    /// The engine's limit, with what the loaded ones take.
    pub memory: MemoryLimit,
    /// The modulus by which files and constants may be reduced: none, unless it is the same in every cell.
    modulus: Option<Modulus>,
    files: FileCache,
}

impl<'a> SharedFields<'a> {
    /// `setting` gives what each field is loaded with. If `modulus_varies`, its modulus must be `None`.
    pub(super) fn load<'s>(
        mut fields: Vec<GivenField<'a>>,
        setting: impl Fn(&GivenField) -> Setting<'s>,
        modulus_varies: bool,
        mut memory: MemoryLimit,
    ) -> Self {
        let modulus = fields.first().and_then(|given| setting(given).modulus);
        for given in &mut fields {
            let setting = setting(given);
            let is_constant = given.source.is_constant() && !(modulus_varies && given.source.depends_on_modulus());
            if !is_constant || matches!(given.source, Source::Loaded(_) | Source::Modulus(_)) {
                continue;
            }
            if !is_small_enough(given, setting, memory) {
                continue;
            }
            given.source = match given.load(setting, memory) {
                Ok(loaded) => {
                    memory = memory.beside(loaded.bytes() as u64);
                    Source::Loaded(loaded.into())
                }
                Err(error) => Source::Invalid(error.into()),
            };
        }
        let has_files = fields.iter().any(|given| matches!(given.source, Source::File(_)));
        let room = if has_files { MOST_CACHED_BYTES.min(memory.free_bytes() / 8) } else { 0 };
        Self { fields, memory: memory.beside(room), modulus, files: FileCache::new(room as usize) }
    }

    /// Loads a field that is a file, unless an earlier cell has read the same one.
    pub(super) fn load_file(
        &self,
        given: &GivenField,
        path: PathBuf,
        setting: Setting,
        memory: MemoryLimit,
    ) -> Result<Loaded> {
        let for_all_cells = Setting { modulus: self.modulus, ..setting };
        if !is_small_enough(given, for_all_cells, memory) {
            return given.load(setting, memory);
        }
        self.files.get_or_load(given.field.name, path, || given.load(for_all_cells, memory))
    }
}

/// A cell works on a copy of what is shared, so an array that nearly fills the memory is loaded by each cell instead.
fn is_small_enough(given: &GivenField, setting: Setting, memory: MemoryLimit) -> bool {
    given.field.is_size || given.weight(setting) <= memory.free_bytes() as f64 / 2.0
}

/// Empty while its file is being read.
type Slot = Arc<Mutex<Option<Loaded>>>;

/// Files by field and path. It starts afresh when it is full.
struct FileCache {
    slots: Mutex<HashMap<(&'static str, PathBuf), Slot>>,
    bytes: AtomicUsize,
    room: usize,
}

impl FileCache {
    fn new(room: usize) -> Self {
        Self { slots: Mutex::default(), bytes: AtomicUsize::new(0), room }
    }

    /// Others who want the same file wait meanwhile. `load` must not use rayon, or its thread could take up one of them.
    fn get_or_load(&self, field: &'static str, path: PathBuf, load: impl FnOnce() -> Result<Loaded>) -> Result<Loaded> {
        /// What an entry takes beside its numbers.
        const SLOT_BYTES: usize = 512;
        let slots = || self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots().entry((field, path)).or_default().clone();
        let mut cached = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(loaded) = &*cached {
            return Ok(loaded.clone());
        }
        let loaded = load()?;
        let bytes = loaded.bytes() + SLOT_BYTES;
        if self.bytes.fetch_add(bytes, Relaxed) + bytes > self.room {
            slots().clear();
            self.bytes.store(0, Relaxed);
        }
        *cached = Some(loaded.clone());
        Ok(loaded)
    }
}
