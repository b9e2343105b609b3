//! An engine's settings.

use crate::schedule::{Backend, Verify};
use std::num::NonZeroUsize;

/// Settings for an [`Engine`](crate::Engine). Start from the default and assign fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Where kernels run.
    pub backend: Backend,
    /// How results are checked.
    pub verify: Verify,
    /// The one GPU to use: its index, part of its name, or its PCI address. By default, all hardware GPUs are used.
    pub adapter: Option<String>,
    /// CPU threads. By default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// The most bytes that the jobs under way may need.
    ///
    /// By default, four fifths of the memory of the machine, its cgroup or the Slurm allocation. It is lowered to
    /// fit within the last two, and within `ulimit -v` and `-d`.
    pub memory: Option<u64>,
}
