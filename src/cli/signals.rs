//! Stops on SIGINT and SIGTERM, without waiting for a kernel and without leaving half a line or half a file.

#[cfg(unix)]
pub fn watch() {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
    /// A write that takes longer is blocked on its reader, or too large to wait for.
    const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(3);

    // Once SIGXFSZ is caught, a file that reaches its size limit gives an error, as on a full disk.
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ]) else { return };
    let _ = std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            let writes_have_ended = crate::disk::stop_writing(TIMEOUT);
            let state = if writes_have_ended { "what was written is whole" } else { "a long write was cut off" };
            let erase_bar = if std::io::IsTerminal::is_terminal(&std::io::stderr()) { "\r\x1b[K" } else { "" };
            super::console::report(format_args!("{erase_bar}stopped by a signal; {state}"));
            // Exit handlers could wait for a driver that another thread is still in.
            signal_hook::low_level::exit(128 + signal);
        }
    });
}

/// The system ends the process, and `--resume` repairs a torn line.
#[cfg(not(unix))]
pub fn watch() {}
