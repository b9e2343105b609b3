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
        }
    }
}

/// A failure, displayed as a message that gives its place and cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn limit(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub(crate) fn io(path: &std::path::Path, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io, format!("{}: {cause}", path.display()))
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
        Self::new(self.kind, format!("{place}: {}", self.message))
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

/// Runs `work`, and turns a failed internal check into an error, so that the other jobs of a batch are not lost.
pub(crate) fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    outcome.unwrap_or_else(|_| Err(Error::verification("an internal check failed; this is a bug in modmill")))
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
