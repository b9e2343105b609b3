//! Giving up on a group of requests when its work is cancelled.

use crate::cancel::Cancellation;
use crate::error::{Error, Result};
use std::sync::OnceLock;

/// Once this has told any kernel to stop, the whole group fails, even if the cancellation is reset meanwhile.
/// So a kernel that stops may return any output.
pub struct Stop<'a> {
    cancellation: Option<&'a Cancellation>,
    cause: OnceLock<Error>,
}

impl<'a> Stop<'a> {
    pub fn new(cancellation: Option<&'a Cancellation>) -> Self {
        Self { cancellation, cause: OnceLock::new() }
    }

    pub fn is_due(&self) -> bool {
        if let Some(Err(error)) = self.cancellation.map(Cancellation::check) {
            self.cause.get_or_init(|| error);
        }
        self.cause.get().is_some()
    }

    /// The cancellation's error, if [`Self::is_due`] has ever been true.
    pub fn outcome(self) -> Result<()> {
        self.cause.into_inner().map_or(Ok(()), Err)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    #[test]
    fn a_reset_does_not_turn_abandoned_work_into_an_answer() {
        let cancellation = Cancellation::default();
        let stop = Stop::new(Some(&cancellation));
        assert!(!stop.is_due());
        cancellation.cancel();
        assert!(stop.is_due());
        cancellation.reset();
        assert!(stop.is_due());
        assert_eq!(stop.outcome().unwrap_err().kind(), ErrorKind::Cancelled);
    }
}
