//! What the user chooses: where kernels run, and how they are checked.

/// Where kernels run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Work is shared among the CPU and all hardware GPUs by their measured speeds. The CPU redoes what fails.
    #[default]
    Auto,
    /// The CPU alone.
    Cpu,
    /// The hardware GPUs, or else a software one. A failure is an error, unless another GPU can do the work.
    Gpu,
}

impl Backend {
    pub(crate) const ALL: [Self; 3] = [Self::Auto, Self::Cpu, Self::Gpu];

    /// The name used in flags.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
        }
    }
}

/// How results are checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verify {
    /// Not at all.
    Off,
    /// By a randomised certificate, where one exists.
    #[default]
    Certify,
    /// By computing again on the other backend.
    Cross,
}

impl Verify {
    pub(crate) const ALL: [Self; 3] = [Self::Off, Self::Certify, Self::Cross];

    /// The name used in flags and result lines.
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Certify => "certify",
            Self::Cross => "cross",
        }
    }
}
