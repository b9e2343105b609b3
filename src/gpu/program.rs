//! The shaders, embedded, and how each is put together from its parts.

macro_rules! shader {
    ($($path:literal),+) => {
        concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $path, ".wgsl"))),+)
    };
}
pub(super) use shader;

/// A compute kernel: source that defines `Params` and `run`.
#[derive(Clone, Copy)]
pub struct Program {
    /// Unique among programs.
    pub name: &'static str,
    pub source: &'static str,
    pub arithmetic: Arithmetic,
}

/// The residues that a program works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    None,
    Narrow,
    Wide,
}

impl Arithmetic {
    pub fn of(modulus: crate::arith::Modulus) -> Self {
        if modulus.is_narrow() { Self::Narrow } else { Self::Wide }
    }
}

/// A [`Program`] from a family's shared file and one kernel's own.
macro_rules! program {
    ($shared:literal, $kernel:literal, $arithmetic:expr) => {
        $crate::gpu::program::Program {
            name: $kernel,
            source: $crate::gpu::program::shader!($shared, $kernel),
            arithmetic: $arithmetic,
        }
    };
}
pub(super) use program;

impl Program {
    pub fn full_source(self, has_u64: bool) -> String {
        let multiply = if has_u64 { shader!("common/multiply_u64") } else { shader!("common/multiply_u32") };
        let arithmetic = match self.arithmetic {
            Arithmetic::None => ["", ""],
            Arithmetic::Narrow => [multiply, shader!("common/ring", "common/narrow")],
            Arithmetic::Wide => [multiply, shader!("common/ring", "common/wide")],
        };
        [shader!("common/entry"), arithmetic[0], arithmetic[1], self.source].concat()
    }
}
