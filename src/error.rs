//! The one error type of the crate.

use std::fmt;

/// Why a job has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The job is malformed or outside the operation's domain.
    InvalidInput,
    /// The question has no answer.
    Undefined,
    /// The job is too big for memory or for a stated limit.
    Limit,
    /// A file could not be read or written.
    Io,
    /// The GPU is missing or failed.
    Device,
    /// A computed value failed its check, and was discarded.
    Verification,
    /// The work was stopped by a [`Cancellation`](crate::Cancellation).
    Cancelled,
    /// A bug in modmill. No value was given.
    Internal,
}

impl ErrorKind {
    /// The name used in result lines, such as `invalid-input`.
    pub fn name(self) -> &'static str {
        match self {
            Self::InvalidInput => "invalid-input",
            Self::Undefined => "undefined",
            Self::Limit => "limit",
            Self::Io => "io",
            Self::Device => "device",
            Self::Verification => "verification",
            Self::Cancelled => "cancelled",
            Self::Internal => "internal",
        }
    }
}

/// A failure, displayed as a message that gives its place and cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    /// The places, outermost first, and then the cause.
    message: String,
    cause_start: usize,
    remedy: Option<Remedy>,
}

/// Ends the message of a limit that only exact work has.
pub(crate) const GIVE_MODULUS: &str = "; give `mod`";

/// What might let the work succeed if it were done again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Remedy {
    /// It would not help with a stated limit.
    MoreMemory,
    /// A denominator that has no inverse may cancel.
    ExactNumbers,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where it happened, outermost first, as in `matrix: at [2][0]`.
    pub fn place(&self) -> Option<&str> {
        self.message[..self.cause_start].strip_suffix(": ")
    }

    /// What went wrong: the message without its [place](Self::place).
    pub fn reason(&self) -> &str {
        &self.message[self.cause_start..]
    }

    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), cause_start: 0, remedy: None }
    }

    pub(crate) fn out_of_memory(message: impl fmt::Display) -> Self {
        Self { remedy: Some(Remedy::MoreMemory), ..Self::limit(message) }
    }

    pub(crate) fn lacks_memory(&self) -> bool {
        self.remedy == Some(Remedy::MoreMemory)
    }

    pub(crate) fn no_inverse(message: impl fmt::Display) -> Self {
        Self { remedy: Some(Remedy::ExactNumbers), ..Self::undefined(message) }
    }

    pub(crate) fn lacks_inverse(&self) -> bool {
        self.remedy == Some(Remedy::ExactNumbers)
    }

    /// For exact work that a job with a modulus has fallen back on: tells why that met a limit.
    pub(crate) fn after_no_inverse(mut self) -> Self {
        if self.kind != ErrorKind::Limit {
            return self;
        }
        self.message.truncate(self.message.trim_end_matches(GIVE_MODULUS).len());
        self.at("a denominator has no inverse, so the exact answer is needed")
    }

    pub(crate) fn undefined(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Undefined, message)
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn limit(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub(crate) fn io(path: &std::path::Path, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io, cause).at(path.display())
    }

    pub(crate) fn device(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Device, message)
    }

    pub(crate) fn verification(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Verification, message)
    }

    /// Reports a name that is not among `known`, and suggests the nearest one that is.
    pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        let name = excerpt(name);
        let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), other);
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        Self::invalid(match nearest.filter(|nearest| likeness(nearest) > 0.8) {
            Some(nearest) => format!("unknown {what} `{name}`; did you mean `{nearest}`?"),
            None => format!("unknown {what} `{name}`; expected one of {}", known.join(", ")),
        })
    }

    /// Puts a place, such as a line or a field, in front of the message.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        self.after(format!("{place}: "))
    }

    /// Puts the file in front, as in `m.txt, line 3: ..`. An I/O error names its file already.
    pub(crate) fn in_file(self, path: &std::path::Path) -> Self {
        let path = path.display();
        if self.kind == ErrorKind::Io {
            self
        } else if self.message.starts_with("line ") {
            self.after(format!("{path}, "))
        } else if self.message.starts_with("holds ") {
            Self { message: format!("{path} {}", self.message), ..self }
        } else {
            self.at(path)
        }
    }

    /// The same failure in other words.
    pub(crate) fn reworded(self, message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), cause_start: 0, ..self }
    }

    fn after(self, prefix: String) -> Self {
        Self { cause_start: self.cause_start + prefix.len(), message: prefix + &self.message, ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// Runs `work`, and turns a panic into an error, so that the other jobs of a batch are not lost.
pub(crate) fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(ErrorKind::Internal, format!("an internal check failed ({message}); this is a bug in modmill")))
    })
}

/// The start of a user's text, short enough to quote and with control characters made visible.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 40;
    let mut shown = String::new();
    for (index, letter) in text.chars().enumerate() {
        if index == LONGEST {
            return shown + "...";
        }
        if letter.is_control() { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_stay_apart_from_the_reason() {
        let error = Error::invalid("ragged: no").at("line 2").in_file("m.txt".as_ref()).at("matrix");
        assert_eq!(error.to_string(), "matrix: m.txt, line 2: ragged: no");
        assert_eq!((error.place(), error.reason()), (Some("matrix: m.txt, line 2"), "ragged: no"));
        assert_eq!(Error::invalid("no").place(), None);
    }

    #[test]
    fn a_panic_keeps_its_message() {
        let error = contained::<()>(|| panic!("index {} is outside", 7)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Internal);
        assert!(error.reason().contains("index 7 is outside"), "{error}");
    }
}
