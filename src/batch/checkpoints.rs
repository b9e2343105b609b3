//! The folder beside a result file that holds unfinished work: Grundy tables, and the cells of jobs.
//!
//! A file's name starts with its job's fingerprint, so a changed job never finds it. A checkpoint that cannot be
//! written or read only costs time, so it is warned of and passed over.
//!
//! | Name | Contents |
//! |---|---|
//! | `JOB-KEY.table`, `JOB-KEY-cross.table` | The first values of one Grundy table |
//! | `JOB.cells` | A [journal] of the job's finished cells |
//! | `JOB.unchecked` | Nothing; it says that the others may rest on a GPU's values that nothing checked |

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
    /// Whether there has ever been a file. While there has not, jobs need not take the lock to find that they have
    /// none.
    has_had_files: AtomicBool,
    /// The folder held files when it was opened, and they have not been cleared.
    has_earlier_work: AtomicBool,
    /// A run that cross-checks keeps its tables under other names, so that it never takes one that was computed once.
    verify: Verify,
    tell_user: Warn,
    /// Only the first failure to save is warned of.
    has_failed: AtomicBool,
}

impl Checkpoints {
    pub fn beside(results: PathBuf, verify: Verify, tell_user: Warn) -> Self {
        let mut folder = results.into_os_string();
        folder.push(".checkpoints");
        let checkpoints = Self {
            folder: folder.into(),
            files: Mutex::default(),
            has_had_files: AtomicBool::new(false),
            has_earlier_work: AtomicBool::new(false),
            verify,
            tell_user,
            has_failed: AtomicBool::new(false),
        };
        for entry in checkpoints.folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(job) = job_of(&name) {
                checkpoints.register(job, name);
            } else if name.starts_with(".modmill-") {
                // It is a draft that a killed run left.
                let _ = std::fs::remove_file(entry.path());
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
        self.has_had_files.store(true, Ordering::Relaxed);
    }

    pub fn has_job(&self, job: u64) -> bool {
        self.has_had_files.load(Ordering::Relaxed) && self.files().contains_key(&job)
    }

    /// The name is made only if the job has any files, since this is asked for every job.
    fn find(&self, job: u64, name: impl FnOnce() -> String) -> Option<PathBuf> {
        if !self.has_job(job) {
            return None;
        }
        let name = name();
        self.files().get(&job)?.contains(&name).then(|| self.folder.join(name))
    }

    /// Deletes the files of a job whose result is safely stored.
    pub fn release(&self, job: u64) {
        let names = self.files().remove(&job);
        for name in names.unwrap_or_default() {
            let _ = std::fs::remove_file(self.folder.join(name));
        }
    }

    /// Deletes all checkpoints, and the folder unless something else is in it.
    pub fn clear(&self) {
        let jobs: Vec<u64> = self.files().keys().copied().collect();
        for job in jobs {
            self.release(job);
        }
        self.has_earlier_work.store(false, Ordering::Relaxed);
        let _ = std::fs::remove_dir(&self.folder);
    }

    /// A file on the same disk as the results, which the next run deletes if this one is killed.
    pub fn draft(&self) -> io::Result<tempfile::NamedTempFile> {
        std::fs::create_dir_all(&self.folder)?;
        draft_of(&self.folder.join("results"))
    }

    /// If the checkpoint `has_unchecked_values`, an empty file that says so is written before it.
    fn write(&self, job: u64, name: String, has_unchecked_values: bool, write: impl FnOnce(PathBuf) -> io::Result<()>) {
        let outcome = std::fs::create_dir_all(&self.folder).and_then(|()| {
            if has_unchecked_values && !self.has_unchecked_values(job) {
                write_atomically(&self.folder.join(unchecked_name(job)), |_| Ok(()))?;
                self.register(job, unchecked_name(job));
            }
            write(self.folder.join(&name))
        });
        self.register(job, name);
        if let Err(cause) = outcome
            && !self.has_failed.swap(true, Ordering::Relaxed)
        {
            (self.tell_user)(&format!("warning: cannot save a checkpoint in {}: {cause}", self.folder.display()));
        }
    }

    /// Whether what the job has saved may rest on a GPU's values that nothing checked.
    pub fn has_unchecked_values(&self, job: u64) -> bool {
        self.find(job, || unchecked_name(job)).is_some()
    }

    fn table_name(&self, job: u64, key: u64) -> String {
        format!("{job:016x}-{key:016x}{}.table", if self.verify == Verify::Cross { "-cross" } else { "" })
    }

    /// Hands `store` each saved cell with its index, and adds their `meta`.
    pub fn load_cells(&self, job: u64, meta: &mut Meta, store: impl FnMut(usize, Value)) {
        let Some(path) = self.find(job, || cells_name(job)) else { return };
        let Ok(bytes) = std::fs::read(&path) else { return };
        let intact_len = journal::read(&bytes, meta, store);
        if intact_len > 0 {
            (self.tell_user)("a job goes on from its saved cells");
        }
        // What is added later must follow the last whole record.
        if intact_len < bytes.len() {
            let _ = std::fs::File::options().write(true).open(path).and_then(|file| file.set_len(intact_len as u64));
        }
    }

    pub fn save_cells<'a>(&self, job: u64, meta: &Meta, cells: impl Iterator<Item = (usize, &'a Value)>) {
        let record = journal::record(meta, cells);
        let append =
            |path| uninterrupted(|| std::fs::File::options().append(true).create(true).open(path)?.write_all(&record));
        self.write(job, cells_name(job), meta.has_unchecked_values(), append);
    }
}

fn cells_name(job: u64) -> String {
    format!("{job:016x}.cells")
}

fn unchecked_name(job: u64) -> String {
    format!("{job:016x}.unchecked")
}

/// The fingerprint in a file's name, if that is a checkpoint's.
fn job_of(name: &str) -> Option<u64> {
    if ![".table", ".cells", ".unchecked"].iter().any(|extension| name.ends_with(extension)) {
        return None;
    }
    u64::from_str_radix(name.get(..16)?, 16).ok()
}

impl TableStore for Checkpoints {
    fn load(&self, job: u64, key: u64) -> Option<Vec<u32>> {
        let path = self.find(job, || self.table_name(job, key))?;
        let Some(values) = read_table(&std::fs::read(&path).ok()?) else {
            (self.tell_user)(&format!("warning: {} is damaged; its table is computed again", path.display()));
            return None;
        };
        (self.tell_user)(&format!("a game goes on from {} saved heaps", values.len()));
        Some(values)
    }

    fn save(&self, job: u64, key: u64, values: &[u32], has_unchecked_values: bool) {
        let write_file = |path: PathBuf| Ok(write_atomically(&path, |out| write_table(out, values))?);
        self.write(job, self.table_name(job, key), has_unchecked_values, write_file);
    }
}

fn table_header() -> String {
    format!("modmill table {FORMAT}\n")
}

/// After the header come a byte for the width of a value, the values, and a hash of all that; all little-endian.
fn write_table(out: &mut dyn Write, values: &[u32]) -> io::Result<()> {
    let largest = values.iter().copied().fold(1, u32::max);
    let width = largest.ilog2() as usize / 8 + 1;
    let mut hash = Xxh3Default::new();
    let mut write_hashed = |bytes: &[u8]| {
        hash.update(bytes);
        out.write_all(bytes)
    };
    write_hashed(table_header().as_bytes())?;
    write_hashed(&[width as u8])?;
    for chunk in values.chunks(1 << 16) {
        let bytes: Vec<u8> = chunk.iter().flat_map(|value| value.to_le_bytes().into_iter().take(width)).collect();
        write_hashed(&bytes)?;
    }
    out.write_all(&hash.digest().to_le_bytes())
}

/// `None` if the bytes are not what [`write_table`] wrote.
fn read_table(bytes: &[u8]) -> Option<Vec<u32>> {
    let (body, &hash) = bytes.split_last_chunk()?;
    if xxh3_64(body) != u64::from_le_bytes(hash) {
        return None;
    }
    let [width @ 1..=4, values @ ..] = body.strip_prefix(table_header().as_bytes())? else { return None };
    let value = |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u32::from(low));
    Some(values.chunks_exact((*width).into()).map(value).collect())
}
