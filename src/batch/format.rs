//! What stored results and checkpoints have in common.

use crate::error::ErrorKind;

/// The version of result lines and checkpoints.
pub const FORMAT: u32 = 1;

/// The errors that a job would meet again. Others depend on the machine.
pub const LASTING: [ErrorKind; 2] = [ErrorKind::InvalidInput, ErrorKind::Undefined];
