//! Reads a job file or a stream in windows of lines.

use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const MAX_LINE_BYTES: usize = 1 << 30;
const WINDOW_LINES: usize = 4096;
const WINDOW_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Line {
    /// Counted from 1, if it came from a file.
    pub number: Option<usize>,
    /// How many jobs come before it.
    pub place: u64,
    pub text: Result<String>,
}

impl Line {
    /// A job that is in no file.
    pub fn alone(text: String) -> Self {
        Self { number: None, place: 0, text: Ok(text) }
    }
}

pub struct Survey {
    pub jobs: u64,
    /// Of their text.
    pub hash: u64,
    /// Some job mentions `output`.
    pub may_write_files: bool,
}

pub struct Lines {
    reader: BufReader<Box<dyn Read + Send>>,
    path: PathBuf,
    /// Whether reading may have to wait for someone who is waiting for our answer.
    interactive: bool,
    max_line_bytes: usize,
    lines_read: usize,
    jobs_read: u64,
    /// The line that was read last.
    line: Vec<u8>,
}

impl Lines {
    /// The path `-` is stdin.
    pub fn open(path: &Path) -> Result<Self> {
        crate::formats::claim_for_good(path);
        if path == Path::new("-") {
            return Ok(Self::new(std::io::stdin(), Path::new("stdin"), true));
        }
        let file = std::fs::File::open(path).map_err(|cause| Error::io(path, cause))?;
        let metadata = file.metadata().map_err(|cause| Error::io(path, cause))?;
        if metadata.is_dir() {
            return Err(Error::io(path, "this is a folder, not a job file"));
        }
        Ok(Self::new(file, path, !metadata.is_file()))
    }

    pub fn new(bytes: impl Read + Send + 'static, path: &Path, interactive: bool) -> Self {
        let reader = crate::formats::text_reader(bytes);
        let path = path.into();
        Self {
            reader,
            path,
            interactive,
            max_line_bytes: MAX_LINE_BYTES,
            lines_read: 0,
            jobs_read: 0,
            line: Vec::new(),
        }
    }

    /// Refuses lines that are too long for this much memory.
    pub fn within(self, memory: MemoryLimit) -> Self {
        Self { max_line_bytes: (memory.bytes() / 4).clamp(1 << 16, MAX_LINE_BYTES as u64) as usize, ..self }
    }

    /// What the paths in its jobs are relative to.
    pub fn folder(&self) -> PathBuf {
        self.path.parent().filter(|_| !self.interactive).unwrap_or(Path::new("")).into()
    }

    /// Whether it can be read twice.
    pub fn is_file(&self) -> bool {
        !self.interactive
    }

    /// The next lines that hold jobs at `wanted` places; none at the end. It waits for input only while it has no job.
    pub fn next_window(&mut self, mut wanted: impl FnMut(u64) -> bool) -> Result<Vec<Line>> {
        let mut window = Vec::new();
        let mut bytes = 0;
        while window.len() < WINDOW_LINES && bytes < WINDOW_BYTES.min(self.max_line_bytes / 4) {
            if self.interactive && !window.is_empty() && !self.reader.buffer().contains(&b'\n') {
                break;
            }
            let Some(holds_job) = self.advance()? else { break };
            if holds_job && wanted(self.jobs_read - 1) {
                bytes += self.line.len();
                window.push(Line { number: Some(self.lines_read), place: self.jobs_read - 1, text: self.decode() });
            }
        }
        Ok(window)
    }

    /// All remaining lines that hold jobs.
    pub fn read_all(&mut self) -> Result<Vec<Line>> {
        let mut all = Vec::new();
        loop {
            match self.next_window(|_| true)? {
                window if window.is_empty() => return Ok(all),
                window => all.extend(window),
            }
        }
    }

    /// Copies a stream to a file that is deleted when the path is dropped.
    pub fn spool(mut self) -> Result<tempfile::TempPath> {
        let mut copy = || {
            let mut file = tempfile::NamedTempFile::new()?;
            std::io::copy(&mut self.reader, &mut file).map(|_| file.into_temp_path())
        };
        copy().map_err(|cause| Error::io(&self.path, format_args!("cannot keep a copy to read twice: {cause}")))
    }

    /// The number of jobs.
    pub fn count(mut self) -> Result<u64> {
        while self.advance()?.is_some() {}
        Ok(self.jobs_read)
    }

    /// Goes through all jobs without parsing them.
    pub fn survey(mut self) -> Result<Survey> {
        let mut hash = xxhash_rust::xxh3::Xxh3Default::new();
        let id_key = memchr::memmem::Finder::new(b"\"id\"");
        let output_key = memchr::memmem::Finder::new(b"\"output\"");
        let mut may_write_files = false;
        while let Some(holds_job) = self.advance()? {
            if holds_job {
                hash.update(self.line.trim_ascii());
                // A job with no id goes by its line's number.
                let has_id = id_key.find(&self.line).is_some();
                hash.update(&if has_id { 0 } else { self.lines_read as u64 }.to_le_bytes());
                may_write_files = may_write_files || output_key.find(&self.line).is_some();
            }
        }
        Ok(Survey { jobs: self.jobs_read, hash: hash.digest(), may_write_files })
    }

    /// Reads a line, and says whether it holds a job.
    fn advance(&mut self) -> Result<Option<bool>> {
        self.line.clear();
        let io_error = |cause| Error::io(&self.path, cause);
        // Nearly every line lies whole in the buffer, where a vector search finds its end.
        let buffered = self.reader.fill_buf().map_err(io_error)?;
        if let Some(end) = memchr::memchr(b'\n', buffered).filter(|&end| end < self.max_line_bytes) {
            self.line.extend_from_slice(&buffered[..=end]);
            self.reader.consume(end + 1);
        } else if buffered.is_empty() {
            return Ok(None);
        } else {
            let mut limited = self.reader.by_ref().take(self.max_line_bytes as u64 + 1);
            limited.read_until(b'\n', &mut self.line).map_err(io_error)?;
        }
        let is_cut = self.line.len() > self.max_line_bytes && !self.line.ends_with(b"\n");
        if is_cut {
            self.reader.skip_until(b'\n').map_err(io_error)?;
        } else {
            // Jobs are often saved as a JSON array, with a comma after each and the brackets on lines of their own.
            let text = self.line.trim_ascii_end();
            self.line.truncate(text.strip_suffix(b",").filter(|job| job.ends_with(b"}")).unwrap_or(text).len());
        }
        let holds_job = match self.line.trim_ascii_start() {
            b"" | b"[" | b"]" => is_cut,
            text => text[0] != b'#' || text.contains(&b'\r'),
        };
        self.lines_read += 1;
        self.jobs_read += u64::from(holds_job);
        Ok(Some(holds_job))
    }

    /// An error belongs to this line alone.
    fn decode(&mut self) -> Result<String> {
        if self.line.len() > self.max_line_bytes {
            let limit = crate::memory::describe_bytes(self.max_line_bytes as u64);
            return Err(Error::limit(format!(
                "the line is longer than {limit}, the limit for this memory; put its arrays in files"
            )));
        } else if memchr::memchr(b'\r', self.line.trim_ascii_start()).is_some() {
            return Err(Error::invalid("lines end in a lone carriage return; save the file with LF or CRLF"));
        }
        let bytes = if self.line.len() < 1 << 16 { self.line.clone() } else { std::mem::take(&mut self.line) };
        String::from_utf8(bytes).map_err(|cause| {
            Error::invalid(format!(
                "byte {} is not UTF-8; save the file as UTF-8",
                cause.utf8_error().valid_up_to() + 1
            ))
        })
    }
}
