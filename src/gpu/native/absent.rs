//! Takes the place of the wgpu driver in a build without the feature `gpu`. It finds no adapter, so none can be opened.

use super::Adapter;
use super::adapter::Description;
use super::driver::{Driver, Traits};
use crate::error::Result;

pub const NO_ADAPTER: &str = "this build of modmill has no GPU support";

pub enum Handle {}

pub fn adapters() -> Vec<(Description, Handle)> {
    Vec::new()
}

pub fn open(adapter: &Adapter, _: Traits, _threads: usize) -> Result<Box<dyn Driver>> {
    match adapter.handle {}
}
