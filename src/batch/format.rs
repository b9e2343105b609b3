//! What stored results and checkpoints have in common.

use crate::error::ErrorKind;

/// The version of result lines and checkpoints.
pub const FORMAT: u32 = 1;

/// The errors that a job would meet again. Others depend on the machine.
pub const LASTING: [ErrorKind; 2] = [ErrorKind::InvalidInput, ErrorKind::Undefined];

/// What follows the part of a result line that its checksum covers. No text after it has these bytes.
pub const META_START: &[u8] = b",\"meta\":{";
