//! One call of sbatch: made, or written as a shell command.

use super::site::VARIABLES;
use crate::error::{Error, Result};
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::process::{Command, ExitStatus, Stdio};

/// A word that a shell takes as it is.
pub fn quoted(word: impl AsRef<OsStr>) -> Result<String> {
    let word = word.as_ref();
    let quoted = word.to_str().and_then(|word| shlex::try_quote(word).ok());
    quoted.map(String::from).ok_or_else(|| Error::invalid(format!("{} is not UTF-8 text", word.display())))
}

pub struct Submission {
    pub options: Vec<OsString>,
    pub script: String,
}

/// What sbatch made of a submission.
pub struct Reply {
    /// A job with an id is queued, whatever the status.
    pub id: Option<u64>,
    /// With `--wait`, that of the job.
    pub status: ExitStatus,
    messages: String,
}

impl Submission {
    /// `last_words` are shell code, and follow the options.
    pub fn to_shell(&self, last_words: &str) -> Result<String> {
        let Self { options, script } = self;
        let options = options.iter().map(quoted).collect::<Result<Vec<_>>>()?.join(" ");
        // A path in the script may hold any line, and must not end the here-document.
        let mut end = String::from("SCRIPT");
        while script.contains(&end) {
            end.push('_');
        }
        Ok(format!("sbatch {options}{last_words} <<'{end}'\n{script}{end}\n"))
    }

    /// Fails only if sbatch cannot be run. What that has to say is passed on to stderr.
    pub fn submit(&self) -> Result<Reply> {
        let mut command = Command::new("sbatch");
        command.args(&self.options).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for variable in VARIABLES {
            command.env_remove(variable);
        }
        let mut child = command.spawn().map_err(|cause| failure(format_args!("{cause}; is Slurm installed here?")))?;
        // If it refuses its options it reads nothing, and its status tells.
        let _ = child.stdin.take().expect("it is piped").write_all(self.script.as_bytes());
        let output = child.wait_with_output().map_err(failure)?;
        let _ = std::io::stderr().write_all(&output.stderr);
        // A site's filter may print lines of its own, and a cluster's name may follow the id.
        let printed = String::from_utf8_lossy(&output.stdout);
        let id = printed.lines().rev().find_map(|line| line.split(';').next()?.trim().parse().ok());
        Ok(Reply { id, status: output.status, messages: String::from_utf8_lossy(&output.stderr).into() })
    }
}

impl Reply {
    /// Whether it is certain that nothing was queued. A controller that answers too late may have taken the job.
    pub fn is_refusal(&self) -> bool {
        let has_failed = self.status.code().is_some_and(|code| code != 0);
        self.id.is_none() && has_failed && !self.messages.contains("timed out")
    }

    /// For a reply without an id.
    pub fn error(&self) -> Error {
        if !self.is_refusal() {
            return failure(format_args!("it named no job ({}); see `squeue` before you submit again", self.status));
        }
        if !self.messages.contains("Invalid job array specification") {
            return failure(format_args!("it queued no job ({})", self.status));
        }
        let limit = max_array_size().map(|size| format!(" of {size}")).unwrap_or_default();
        failure(format_args!(
            "the array is larger than this cluster allows, by its MaxArraySize{limit} or its max_array_tasks; \
            give fewer --shards"
        ))
    }
}

fn max_array_size() -> Option<u64> {
    let output = Command::new("scontrol").args(["show", "config"]).output().ok()?;
    let config = String::from_utf8_lossy(&output.stdout);
    let line = config.lines().find(|line| line.starts_with("MaxArraySize"))?;
    line.rsplit('=').next()?.trim().parse().ok()
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::io("sbatch".as_ref(), cause)
}
