//! The GPU, opened when first needed and dropped when it fails.

use crate::error::{Error, Result};
use crate::kernel::Backend;

/// Opens a device, and says whether it is hardware.
pub type Opener = Box<dyn FnOnce() -> Result<(Box<dyn Backend>, bool)> + Send>;
/// Shows a warning to the user.
pub type Warn = Box<dyn Fn(&str) + Send>;

pub struct LazyDevice {
    opener: Option<Opener>,
    device: Result<Box<dyn Backend>>,
    hardware: bool,
    /// Taken by the first warning.
    warn: Option<Warn>,
}

impl LazyDevice {
    pub fn new(opener: Opener, warn: Warn) -> Self {
        Self { opener: Some(opener), device: Err(Error::device("not opened")), hardware: false, warn: Some(warn) }
    }

    pub(super) fn get(&mut self) -> Result<&mut dyn Backend> {
        if let Some(open) = self.opener.take() {
            self.device = open().map(|(device, hardware)| {
                self.hardware = hardware;
                device
            });
        }
        match &mut self.device {
            Ok(device) => Ok(device.as_mut()),
            Err(error) => Err(error.clone()),
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.device.is_ok()
    }

    pub(super) fn is_hardware(&self) -> bool {
        self.hardware
    }

    pub(super) fn warn_once(&mut self, message: &str) {
        if let Some(warn) = self.warn.take() {
            warn(message);
        }
    }

    pub(super) fn give_up(&mut self, cause: Error) {
        self.warn_once(&format!("the GPU failed ({cause}); using the CPU"));
        self.device = Err(cause);
    }
}
