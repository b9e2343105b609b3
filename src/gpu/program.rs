//! The shaders, embedded, and how each is put together from its parts.

use crate::arith::Modulus;
use xxhash_rust::xxh3::xxh3_64;

macro_rules! wgsl {
    ($($path:literal),+) => {
        concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $path, ".wgsl"))),+)
    };
}

/// A compute kernel: source that defines `Params` and `run`.
#[derive(Clone, Copy)]
pub struct Shader {
    /// Its own file in `shaders`, without the extension.
    pub name: &'static str,
    pub source: &'static str,
}

macro_rules! shaders {
    ($($constant:ident = $name:literal $(after $($shared:literal),+)?;)+) => {
        impl Shader {
            $(pub const $constant: Self = Self { name: $name, source: wgsl!($($($shared,)+)? $name) };)+
            const ALL: &[Self] = &[$(Self::$constant),+];
        }
    };
}

shaders! {
    SMALL = "det/small" after "det/shared";
    PIVOTS = "det/pivots" after "det/shared";
    MULTIPLIERS = "det/multipliers" after "det/shared";
    UPPER = "det/upper" after "det/shared";
    UPDATE = "det/update" after "det/shared";
    GRID = "grundy/grid";
    HEAPS = "grundy/heaps" after "grundy/shared";
    SURVEY = "grundy/survey" after "grundy/shared";
    SOLVE_PANEL = "linear/solve_panel" after "common/plain_request", "linear/shared";
    SOLVE_BELOW = "linear/solve_below" after "common/plain_request", "linear/shared";
    SUBSETS = "linear/subsets" after "common/plain_request", "linear/shared";
    MATRIX_PRODUCT = "linear/product" after "common/plain_request";
    PASCAL = "ntt/pascal" after "ntt/shared";
    CHUNK_PRODUCTS = "ntt/chunk_products" after "ntt/shared";
    CHUNK_SCAN = "ntt/chunk_scan" after "ntt/shared";
    FACTORIALS = "ntt/factorials" after "ntt/shared";
    LOAD = "ntt/load" after "ntt/shared";
    STAGES = "ntt/stages" after "ntt/shared";
    LEAVES = "ntt/leaves" after "ntt/shared";
    STORE = "ntt/store" after "ntt/shared";
    PROBE_PRODUCTS = "probe/products";
    PROBE_STREAM = "probe/stream";
}

impl Shader {
    pub const fn with(self, arithmetic: Arithmetic) -> Program {
        Program { shader: self, arithmetic }
    }

    /// Changes whenever the text of any shader does, and with it a device's speed.
    pub fn fingerprint() -> u64 {
        xxh3_64(Self::all_text().as_bytes())
    }

    fn all_text() -> String {
        let variants = |shader: &Self| {
            [shader.with(Arithmetic::Narrow).full_source(true), shader.with(Arithmetic::Wide).full_source(false)]
        };
        Self::ALL.iter().flat_map(variants).collect()
    }
}

/// The residues that a program works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arithmetic {
    None,
    Narrow,
    Wide,
}

impl Arithmetic {
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::Narrow => Some("narrow"),
            Self::Wide => Some("wide"),
        }
    }

    pub fn of(modulus: Modulus) -> Self {
        if modulus.is_narrow() { Self::Narrow } else { Self::Wide }
    }
}

/// A shader for one kind of residues.
#[derive(Clone, Copy)]
pub struct Program {
    pub shader: Shader,
    pub arithmetic: Arithmetic,
}

/// What tells programs apart.
pub type ProgramKey = (&'static str, Arithmetic);

impl Program {
    pub fn key(self) -> ProgramKey {
        (self.shader.name, self.arithmetic)
    }

    pub fn full_source(self, has_u64: bool) -> String {
        let multiply = if has_u64 { wgsl!("common/multiply_u64") } else { wgsl!("common/multiply_u32") };
        let [multiply, ring] = match self.arithmetic {
            Arithmetic::None => ["", ""],
            Arithmetic::Narrow => [multiply, wgsl!("common/ring", "common/narrow")],
            Arithmetic::Wide => [multiply, wgsl!("common/ring", "common/wide")],
        };
        [wgsl!("common/entry"), multiply, ring, self.shader.source].concat()
    }
}

/// Defines the host's twin of a struct in a shader, and a test of the same name that their layouts agree.
///
/// A twin of `Params` leaves out the two fields that every dispatch starts with.
macro_rules! shader_struct {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident is $in_shader:ident in $shader:ident {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty,)+
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        $visibility struct $name {
            $($(#[$field_attribute])* $field: $type,)+
        }

        #[cfg(feature = "gpu")]
        #[test]
        #[allow(non_snake_case)]
        fn $name() {
            use $crate::gpu::program::{Shader, layout};
            let members = vec![$(layout::Member {
                name: stringify!($field).into(),
                offset: std::mem::offset_of!($name, $field),
                size: size_of::<$type>(),
            }),+];
            let on_host = layout::Layout { members, size: size_of::<$name>() };
            assert_eq!(on_host, layout::Layout::of(Shader::$shader, stringify!($in_shader)));
        }
    };
}
pub(super) use shader_struct;

/// Where the shader compiler puts the members of a struct.
#[cfg(all(test, feature = "gpu"))]
pub mod layout {
    use super::{Arithmetic, Shader};
    use wgpu::naga;

    #[derive(Debug, PartialEq)]
    pub struct Layout {
        pub members: Vec<Member>,
        pub size: usize,
    }

    #[derive(Debug, PartialEq)]
    pub struct Member {
        pub name: String,
        pub offset: usize,
        pub size: usize,
    }

    impl Layout {
        pub fn of(shader: Shader, name: &str) -> Self {
            let has_residues = shader.source.contains("struct Request");
            let arithmetic = if has_residues { Arithmetic::Narrow } else { Arithmetic::None };
            let module = naga::front::wgsl::parse_str(&shader.with(arithmetic).full_source(false)).unwrap();
            let (_, found) = module.types.iter().find(|(_, found)| found.name.as_deref() == Some(name)).unwrap();
            let naga::TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is no struct") };
            let mut members = members.as_slice();
            if name == "Params" {
                let common = members.split_off(..2).unwrap();
                assert!(common.iter().map(|member| member.name.as_deref().unwrap()).eq(["first_group", "end_group"]));
            }
            let start = members[0].offset;
            let describe = |member: &naga::StructMember| Member {
                name: member.name.clone().unwrap(),
                offset: (member.offset - start) as usize,
                size: module.types[member.ty].inner.size(module.to_ctx()) as usize,
            };
            Self { members: members.iter().map(describe).collect(), size: (span - start) as usize }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_fingerprint_covers_every_file() {
        let text = super::Shader::all_text();
        let entries = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")).into_iter();
        let files: Vec<_> = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect();
        assert!(files.len() > super::Shader::ALL.len());
        for file in files {
            assert!(text.contains(&std::fs::read_to_string(&file).unwrap()), "{}", file.display());
        }
    }
}
