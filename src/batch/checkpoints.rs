//! The folder beside a result file that holds unfinished work: Grundy tables, and the cells of jobs.
//!
//! A file's name starts with its job's fingerprint, so a changed job never finds it. A checkpoint that cannot be
//! written or read only costs time, so it is warned of and passed over.

use super::format::FORMAT;
use super::journal;
use crate::disk::{draft_of, uninterrupted, write_atomically};
use crate::engine::Meta;
use crate::ops::{TableStore, Value};
use crate::schedule::{Verify, Warn};
use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

pub struct Checkpoints {
    folder: PathBuf,
    /// The names of each job's files.
    files: Mutex<HashMap<u64, HashSet<String>>>,
    is_used: AtomicBool,
    /// The folder held some when it was opened, and they have not been cleared.
    has_earlier_work: AtomicBool,
    /// A table that was computed once cannot be reported as cross-checked.
    verify: Verify,
    /// Tells the user.
    note: Warn,
    has_failed: AtomicBool,
}

impl Checkpoints {
    pub fn beside(results: PathBuf, verify: Verify, note: Warn) -> Self {
        let mut folder = results.into_os_string();
        folder.push(".checkpoints");
        let (files, is_used, has_earlier_work, has_failed) = Default::default();
        let checkpoints = Self { folder: folder.into(), files, is_used, has_earlier_work, verify, note, has_failed };
        for entry in checkpoints.folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            match name.get(..16).and_then(|job| u64::from_str_radix(job, 16).ok()) {
                Some(job) if [".table", ".cells", ".unchecked"].iter().any(|end| name.ends_with(end)) => {
                    checkpoints.register(job, name)
                }
                // A draft that a killed run left.
                _ if name.starts_with(".modmill-") => drop(std::fs::remove_file(entry.path())),
                _ => {}
            }
        }
        checkpoints.has_earlier_work.store(!checkpoints.files().is_empty(), Ordering::Relaxed);
        checkpoints
    }

    pub fn has_earlier_work(&self) -> bool {
        self.has_earlier_work.load(Ordering::Relaxed)
    }

    fn files(&self) -> MutexGuard<'_, HashMap<u64, HashSet<String>>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn register(&self, job: u64, name: String) {
        self.files().entry(job).or_default().insert(name);
        self.is_used.store(true, Ordering::Relaxed);
    }

    pub fn has_job(&self, job: u64) -> bool {
        self.is_used.load(Ordering::Relaxed) && self.files().contains_key(&job)
    }

    /// Deletes the files of a job whose result is safely stored.
    pub fn release(&self, job: u64) {
        let names = self.files().remove(&job);
        names.into_iter().flatten().for_each(|name| drop(std::fs::remove_file(self.folder.join(name))));
    }

    /// Deletes all checkpoints, and the folder unless something else is in it.
    pub fn clear(&self) {
        let jobs: Vec<u64> = self.files().keys().copied().collect();
        jobs.into_iter().for_each(|job| self.release(job));
        self.has_earlier_work.store(false, Ordering::Relaxed);
        let _ = std::fs::remove_dir(&self.folder);
    }

    /// A file on the same disk as the results, which the next run deletes if this one is killed.
    pub fn draft(&self) -> io::Result<tempfile::NamedTempFile> {
        std::fs::create_dir_all(&self.folder)?;
        draft_of(&self.folder.join("results"))
    }

    fn read(&self, job: u64, name: impl FnOnce() -> String) -> Option<(PathBuf, Vec<u8>)> {
        let name = self
            .has_job(job)
            .then(name)
            .filter(|name| self.files().get(&job).is_some_and(|names| names.contains(name)))?;
        let path = self.folder.join(name);
        std::fs::read(&path).ok().map(|bytes| (path, bytes))
    }

    /// If the checkpoint `has_unchecked_values`, an empty file that says so is written before it.
    fn write(&self, job: u64, name: String, has_unchecked_values: bool, write: impl FnOnce(PathBuf) -> io::Result<()>) {
        let outcome = std::fs::create_dir_all(&self.folder).and_then(|()| {
            if has_unchecked_values && !self.has_unchecked_values(job) {
                write_atomically(&self.folder.join(mark_name(job)), |_| Ok(()))?;
                self.register(job, mark_name(job));
            }
            write(self.folder.join(&name))
        });
        self.register(job, name);
        if let Err(cause) = outcome
            && !self.has_failed.swap(true, Ordering::Relaxed)
        {
            (self.note)(&format!("warning: cannot save a checkpoint in {}: {cause}", self.folder.display()));
        }
    }

    /// Whether what the job has saved may rest on a GPU's values that nothing checked.
    pub fn has_unchecked_values(&self, job: u64) -> bool {
        self.has_job(job) && self.files().get(&job).is_some_and(|names| names.contains(&mark_name(job)))
    }

    fn table_name(&self, job: u64, key: u64) -> String {
        format!("{job:016x}-{key:016x}{}.table", if self.verify == Verify::Cross { "-cross" } else { "" })
    }

    /// Hands `store` each saved cell with its index, and adds their `meta`.
    pub fn load_cells(&self, job: u64, meta: &mut Meta, store: impl FnMut(usize, Value)) {
        let Some((path, bytes)) = self.read(job, || format!("{job:016x}.cells")) else { return };
        let whole = journal::read(&bytes, meta, store);
        if whole > 0 {
            (self.note)("a job goes on from its saved cells");
        }
        // What is added later must follow the last whole record.
        if whole < bytes.len() {
            let _ = std::fs::File::options().write(true).open(path).and_then(|file| file.set_len(whole as u64));
        }
    }

    pub fn save_cells<'a>(&self, job: u64, meta: &Meta, cells: impl Iterator<Item = (usize, &'a Value)>) {
        let record = journal::record(meta, cells);
        let append =
            |path| uninterrupted(|| std::fs::File::options().append(true).create(true).open(path)?.write_all(&record));
        self.write(job, format!("{job:016x}.cells"), meta.has_unchecked_values(), append);
    }
}

fn mark_name(job: u64) -> String {
    format!("{job:016x}.unchecked")
}

fn table_header() -> String {
    format!("modmill table {FORMAT}\n")
}

/// After the header come a byte for the width of a value, the values, and a hash of all that; all little-endian.
impl TableStore for Checkpoints {
    fn load(&self, job: u64, key: u64) -> Option<Vec<u32>> {
        let (path, bytes) = self.read(job, || self.table_name(job, key))?;
        let checked = bytes.split_last_chunk().filter(|(body, hash)| xxh3_64(body) == u64::from_le_bytes(**hash));
        let Some([width @ 1..=4, values @ ..]) =
            checked.and_then(|(body, _)| body.strip_prefix(table_header().as_bytes()))
        else {
            (self.note)(&format!("warning: {} is damaged; its table is computed again", path.display()));
            return None;
        };
        (self.note)(&format!("a game goes on from {} saved heaps", values.len() / usize::from(*width)));
        let value = |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u32::from(low));
        Some(values.chunks_exact((*width).into()).map(value).collect())
    }

    fn save(&self, job: u64, key: u64, values: &[u32], has_unchecked_values: bool) {
        let width = values.iter().max().map_or(0, |&max| max.max(1).ilog2() as usize / 8) + 1;
        let contents = |out: &mut dyn Write| {
            let (mut hash, header) = (Xxh3Default::new(), [table_header().as_bytes(), &[width as u8]].concat());
            let bytes =
                |chunk: &[u32]| chunk.iter().flat_map(|value| value.to_le_bytes().into_iter().take(width)).collect();
            for piece in [header].into_iter().chain(values.chunks(1 << 16).map(bytes)) {
                hash.update(&piece);
                out.write_all(&piece)?;
            }
            out.write_all(&hash.digest().to_le_bytes())
        };
        self.write(job, self.table_name(job, key), has_unchecked_values, |path| Ok(write_atomically(&path, contents)?));
    }
}
