//! Stops on SIGINT and SIGTERM, without waiting for a kernel and without leaving half a line or half a file.
//!
//! The process then dies of the signal itself. A shell takes any exit status to mean that the signal was dealt with,
//! and would go on with its loop.

use super::console::report;
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use std::ffi::c_int;
use std::io::IsTerminal;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// A write that takes longer is blocked on its reader, or too large to wait for.
const WRITE_TIMEOUT: Duration = Duration::from_secs(3);
const REPORT_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Watcher {
    has_signal: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Watcher {
    pub fn start() -> std::io::Result<Self> {
        // A shell has its background jobs ignore SIGINT, so that Ctrl-C leaves them running.
        let stopping: Vec<c_int> = [SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal)).collect();
        // Once SIGXFSZ is caught, a file that reaches its size limit gives an error, as on a full disk.
        let mut signals = signal_hook::iterator::Signals::new([SIGXFSZ])?;
        let handle = signals.handle();
        let thread = thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
                stop(signal);
            }
        })?;
        let has_signal = Arc::new(AtomicBool::new(false));
        for signal in stopping {
            handle.add_signal(signal)?;
            signal_hook::flag::register(signal, has_signal.clone())?;
        }
        Ok(Self { has_signal, thread })
    }

    /// Returns only if no signal has come. Ctrl-C also ends the input of a pipeline, and with it perhaps the work.
    pub fn finish(self) {
        if self.has_signal.load(Ordering::SeqCst) {
            let _ = self.thread.join();
        }
    }
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only writes the current one to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

fn stop(signal: c_int) -> ! {
    let writes_have_ended = crate::disk::stop_writing(WRITE_TIMEOUT);
    let state = if writes_have_ended { "what was written is whole" } else { "a long write was cut off" };
    let erase_bar = if std::io::stderr().is_terminal() { "\r\x1b[K" } else { "" };
    // Stderr may be a full pipe too, so another thread writes to it.
    let (reported, has_reported) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        report(format_args!("{erase_bar}stopped by a signal; {state}"));
        reported.send(())
    });
    let _ = has_reported.recv_timeout(REPORT_TIMEOUT);

    // SAFETY: the default action runs no code of this process.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
    let _ = signal_hook::low_level::raise(signal);
    // The first process of a container outlives that. Exit handlers could wait for a driver that a thread is still in.
    signal_hook::low_level::exit(128 + signal)
}
