//! The qualifiers that are a single word, and where each is legal.

use glisten_caps::GlslExtension::*;
use glisten_grammar::Decoration;

use crate::dialect::{Gate, NEVER};
use crate::gates::*;

/// Where a qualifier stands in the versions that fix their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Any,
    Precise,
    Invariant,
    Interpolation,
    Auxiliary,
    Const,
    Storage,
    Precision,
}

#[derive(PartialEq)]
enum Kind {
    Other,
    Varying,
    Memory,
}

macro_rules! flags {
    ($($flag:ident $name:literal $kind:ident $rank:ident [$($decoration:ident)*] $gate:expr;)*) => {
        /// A qualifier that is either present or not.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Flag { $($flag),* }

        impl Flag {
            pub const ALL: &[Flag] = &[$(Flag::$flag),*];

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn rank(self) -> Rank {
                [$(Rank::$rank),*][self as usize]
            }

            fn kind(self) -> &'static Kind {
                &[$(Kind::$kind),*][self as usize]
            }

            /// What it puts on a variable or member.
            pub fn decorations(self) -> &'static [Decoration] {
                match self { $(Flag::$flag => &[$(Decoration::$decoration),*]),* }
            }

            /// The flag that a word names where its gate is open.
            pub fn from_name(name: &str) -> Option<(Flag, &'static Gate)> {
                match name {
                    $($name => Some((Flag::$flag, &const { $gate })),)*
                    _ => None,
                }
            }
        }
    };
}

impl Flag {
    /// Whether it is for inputs and outputs.
    pub fn is_varying(self) -> bool {
        *self.kind() == Kind::Varying
    }

    pub fn is_memory(self) -> bool {
        *self.kind() == Kind::Memory
    }
}

const MEMORY: Gate = Gate::since(420, 310).or(&[
    ARB_shader_image_load_store,
    ARB_shader_storage_buffer_object,
]);
const SCOPED: Gate = Gate::extension(&[KHR_memory_scope_semantics]);

flags! {
    Const "const" Other Const [] Gate::OPEN;
    Precise "precise" Varying Precise [] Gate::since(400, 320).or(&[ARB_gpu_shader5, EXT_gpu_shader5, OES_gpu_shader5, NV_gpu_shader5]);
    Invariant "invariant" Varying Invariant [Invariant] Gate::since(120, 100);
    Smooth "smooth" Varying Interpolation [] Gate::since(130, 300);
    Flat "flat" Varying Interpolation [Flat] Gate::since(130, 300);
    NoPerspective "noperspective" Varying Interpolation [NoPerspective] Gate::since(130, NEVER).or(&[NV_shader_noperspective_interpolation]);
    Centroid "centroid" Varying Auxiliary [Centroid] Gate::since(120, 300);
    Sample "sample" Varying Auxiliary [Sample] Gate::since(400, 320).or(&[ARB_gpu_shader5, NV_gpu_shader5, OES_shader_multisample_interpolation]);
    Patch "patch" Varying Auxiliary [Patch] Gate::since(400, 320).or(&[ARB_tessellation_shader, EXT_tessellation_shader, OES_tessellation_shader]);
    Coherent "coherent" Memory Any [Coherent] MEMORY;
    Volatile "volatile" Memory Any [Volatile Coherent] MEMORY;
    Restrict "restrict" Memory Any [Restrict] MEMORY;
    ReadOnly "readonly" Memory Any [NonWritable] MEMORY;
    WriteOnly "writeonly" Memory Any [NonReadable] MEMORY;
    DeviceCoherent "devicecoherent" Memory Any [Coherent] SCOPED;
    QueueFamilyCoherent "queuefamilycoherent" Memory Any [Coherent] SCOPED;
    WorkgroupCoherent "workgroupcoherent" Memory Any [Coherent] SCOPED;
    SubgroupCoherent "subgroupcoherent" Memory Any [Coherent] SCOPED;
    ShaderCallCoherent "shadercallcoherent" Memory Any [Coherent] RAY_EXT;
    NonPrivate "nonprivate" Memory Any [] SCOPED;
    NonTemporal "nontemporal" Memory Any [] Gate::extension(&[EXT_nontemporal_keyword]);
    NonUniform "nonuniformEXT" Other Any [] Gate::extension(&[EXT_nonuniform_qualifier]);
    ExplicitInterp "__explicitInterpAMD" Varying Interpolation [ExplicitInterpAMD] Gate::extension(&[AMD_shader_explicit_vertex_parameter]);
    PerVertex "pervertexEXT" Varying Any [PerVertexKHR] Gate::extension(&[EXT_fragment_shader_barycentric]);
    PerVertexNv "pervertexNV" Varying Any [PerVertexKHR] Gate::extension(&[NV_fragment_shader_barycentric]);
    PerPrimitive "perprimitiveEXT" Varying Any [PerPrimitiveEXT] MESH_EXT;
    PerPrimitiveNv "perprimitiveNV" Varying Any [PerPrimitiveEXT] MESH_NV;
    PerView "perviewNV" Varying Any [PerViewNV] MESH_NV;
    PerTask "taskNV" Varying Any [PerTaskNV] MESH_NV;
    Subroutine "subroutine" Other Any [] Gate::since(400, NEVER).or(&[ARB_shader_subroutine]);
    ByReference "spirv_by_reference" Other Any [] INTRINSICS;
    Literal "spirv_literal" Other Any [] INTRINSICS;
}
