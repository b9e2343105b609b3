//! Stopping an engine's work from another thread.

use crate::error::{Error, ErrorKind, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A handle that stops an [`Engine`](crate::Engine)'s work, from any thread. Its clones stop the same engine.
///
/// ```
/// use modmill::{Engine, ErrorKind, Options};
///
/// let mut engine = Engine::new(Options::default())?;
/// let cancellation = engine.cancellation();
/// std::thread::spawn(move || cancellation.cancel());
/// let outcome = engine.run(r#"{"op": "sg-table", "game": "0.007", "len": 10000000}"#);
/// assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
/// # Ok::<(), modmill::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Ends the call that is under way, or else the next one. Its unfinished jobs fail as [`ErrorKind::Cancelled`].
    ///
    /// The engine can be used again afterwards.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    pub(crate) fn is_requested(&self) -> bool {
        self.0.load(Relaxed)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_requested() { Err(Error::new(ErrorKind::Cancelled, "the work was cancelled")) } else { Ok(()) }
    }

    pub(crate) fn reset(&self) {
        self.0.store(false, Relaxed);
    }
}
