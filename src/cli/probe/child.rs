//! Runs a stage in a process of its own, so that a driver which crashes or hangs takes only that stage with it.

use crate::probe::{Ending, Finding};
use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub struct Exit {
    pub ending: Ending,
    /// Absent if a signal ended it.
    pub code: Option<i32>,
}

/// Passes on each finding that the command prints, until it ends or has had its `time`.
pub fn supervise(command: &mut Command, time: Duration, mut take: impl FnMut(Finding)) -> io::Result<Exit> {
    let deadline = Instant::now() + time;
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    let lines = BufReader::new(child.stdout.take().expect("it is piped")).split(b'\n');
    // A driver may print lines of its own.
    let mut findings = lines.map_while(Result::ok).filter_map(|line| serde_json::from_slice(&line).ok());
    let (sender, received) = channel();
    std::thread::Builder::new().spawn(move || findings.all(|finding| sender.send(finding).is_ok()))?;
    while let Ok(finding) = received.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        take(finding);
    }
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Exit {
                ending: if status.success() { Ending::Finished } else { Ending::Crashed },
                code: status.code(),
            });
        }
        if Instant::now() >= deadline {
            // It is not waited for, since a process that is stuck inside a driver may not die.
            child.kill()?;
            return Ok(Exit { ending: Ending::TimedOut, code: None });
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn run(script: &str, seconds: u64) -> (usize, Ending) {
        let mut findings = 0;
        let script = format!("echo '\"Passed\"'; printf 'noise \\377\\n'; echo '\"Passed\"'; {script}");
        let exit = supervise(Command::new("sh").args(["-c", &script]), Duration::from_secs(seconds), |_| findings += 1);
        (findings, exit.unwrap().ending)
    }

    #[test]
    fn findings_outlast_a_crash_and_a_hang() {
        assert_eq!(run("true", 600), (2, Ending::Finished));
        assert_eq!(run("printf '{\"Fail'; kill -KILL $$", 600), (2, Ending::Crashed));
        assert_eq!(run("exec sleep 86400", 3), (2, Ending::TimedOut));
    }
}
