//! Reads a job file or a stream in windows of lines.

use crate::error::{Error, Result};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const MAX_LINE_BYTES: usize = 1 << 30;
const WINDOW_LINES: usize = 4096;
const WINDOW_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Line {
    /// Counted from 1, if it came from a file.
    pub number: Option<usize>,
    pub text: Result<String>,
}

pub struct Lines {
    reader: BufReader<Box<dyn Read>>,
    path: PathBuf,
    /// Whether reading may have to wait for someone who is waiting for our answer.
    interactive: bool,
    lines_read: usize,
}

impl Lines {
    /// The path `-` is stdin.
    pub fn open(path: &Path) -> Result<Self> {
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

    pub fn new(bytes: impl Read + 'static, path: &Path, interactive: bool) -> Self {
        Self { reader: crate::formats::text_reader(bytes), path: path.into(), interactive, lines_read: 0 }
    }

    /// What the paths in its jobs are relative to.
    pub fn folder(&self) -> PathBuf {
        self.path.parent().filter(|_| !self.interactive).unwrap_or(Path::new("")).into()
    }

    /// Whether it can be read twice.
    pub fn is_file(&self) -> bool {
        !self.interactive
    }

    /// The next lines that hold jobs; none at the end. It waits for more input only while it has no job.
    pub fn next_window(&mut self) -> Result<Vec<Line>> {
        let (mut window, mut bytes) = (Vec::new(), 0);
        while window.len() < WINDOW_LINES && bytes < WINDOW_BYTES {
            if self.interactive && !window.is_empty() && !self.reader.buffer().contains(&b'\n') {
                break;
            }
            let mut line = Vec::new();
            let read = self.reader.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line);
            if read.map_err(|cause| Error::io(&self.path, cause))? == 0 {
                break;
            }
            self.lines_read += 1;
            let text = line.trim_ascii();
            if text.first().is_none_or(|&first| first == b'#' && !text.contains(&b'\r')) && line.len() <= MAX_LINE_BYTES
            {
                continue;
            }
            bytes += line.len();
            window.push(Line { number: Some(self.lines_read), text: self.decode(line)? });
        }
        Ok(window)
    }

    /// All remaining lines that hold jobs.
    pub fn read_all(&mut self) -> Result<Vec<Line>> {
        let mut all = Vec::new();
        loop {
            match self.next_window()? {
                window if window.is_empty() => return Ok(all),
                window => all.extend(window),
            }
        }
    }

    /// The inner error belongs to this line alone.
    fn decode(&mut self, mut line: Vec<u8>) -> Result<Result<String>> {
        if line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n") {
            self.reader.skip_until(b'\n').map_err(|cause| Error::io(&self.path, cause))?;
            return Ok(Err(Error::limit("the line is longer than the limit of 1 GiB; put its arrays in files")));
        }
        line.truncate(line.trim_ascii_end().len());
        if line.trim_ascii_start().contains(&b'\r') {
            return Ok(Err(Error::invalid("lines end in a lone carriage return; save the file with LF or CRLF")));
        }
        Ok(String::from_utf8(line).map_err(|cause| {
            Error::invalid(format!(
                "byte {} is not UTF-8; save the file as UTF-8",
                cause.utf8_error().valid_up_to() + 1
            ))
        }))
    }
}
