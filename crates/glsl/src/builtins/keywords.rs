//! Words that are not identifiers.

use glisten_caps::GlslExtension::*;
use glisten_grammar::{Decoration, Op};

use super::gates::*;

use super::opaque_types::type_word;
use crate::dialect::{Gate, NEVER, Version};
use crate::tree::{Extent, ImageKind, Opaque, Precision, Storage, Template, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Identifier,
    Keyword(Keyword),
    Type(Ty),
    /// A type's name that parameters follow.
    Template(Template),
    Storage(Storage),
    Precision(Precision),
    Flag(Flag),
    Reserved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CapabilityWord {
    Declaration,
    Intrinsic,
    Specialized,
    StageSwitch,
    TargetSwitch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    /// Of `GL_GLISTEN_capabilities`.
    Capability(CapabilityWord),
    Break,
    Case,
    Continue,
    Default,
    Discard,
    Do,
    Else,
    False,
    For,
    If,
    Layout,
    Precision,
    Return,
    Struct,
    Switch,
    True,
    While,
    Attribute,
    Varying,
    Demote,
    /// Ends the invocation with this instruction.
    Terminate(Op),
    Intrinsic(Intrinsic),
}

impl Keyword {
    pub fn is_qualifier(self) -> bool {
        use Keyword::*;
        matches!(self, Layout | Attribute | Varying | Intrinsic(_))
    }
}

/// The qualifiers of `GL_EXT_spirv_intrinsics` that take arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Instruction,
    Mode,
    Decorate,
    StorageClass,
}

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
        }

        fn flag(name: &str) -> Option<(Word, &'static Gate)> {
            match name {
                $($name => Some((Word::Flag(Flag::$flag), &const { $gate })),)*
                _ => None,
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
const PRECISION: Gate = Gate::since(130, 100).or(&[NV_desktop_lowp_mediump]);
const RAY: Gate = Gate::extension(&[EXT_ray_tracing]);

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
    ShaderCallCoherent "shadercallcoherent" Memory Any [Coherent] RAY;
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

/// Whether a keyword of other versions is reserved here, and so cannot be a name.
pub fn is_reserved(name: &str, word: Word, version: Version) -> bool {
    if matches!(word, Word::Keyword(Keyword::Capability(_))) {
        return true;
    }
    let since = |desktop, es| version.number >= if version.is_es() { es } else { desktop };
    match (name, word) {
        ("volatile" | "double" | "dvec2" | "dvec3" | "dvec4", _) => true,
        ("flat", _) => since(NEVER, 100),
        ("lowp" | "mediump" | "highp" | "precision", _) => since(120, 100),
        (
            "coherent" | "restrict" | "readonly" | "writeonly" | "atomic_uint" | "noperspective"
            | "patch" | "sample" | "subroutine",
            _,
        ) => since(NEVER, 300),
        (_, Word::Type(Ty::Opaque(Opaque::Image(image)))) if image.texel.bits() == 32 => {
            match (image.kind, image.extent) {
                (ImageKind::Storage, Extent::Cube) if image.arrayed => since(NEVER, 310),
                (ImageKind::Storage, _) if image.multisampled => since(NEVER, 310),
                (ImageKind::Storage, _) => since(130, 300),
                (ImageKind::Combined, Extent::External | Extent::Yuv) => false,
                (ImageKind::Combined, Extent::Cube) => image.arrayed && since(130, 310),
                (ImageKind::Combined, _) if image.multisampled => since(NEVER, 300),
                (ImageKind::Combined, Extent::Buffer) => since(130, 300),
                (ImageKind::Combined, _) => {
                    (image.texel.is_float() && !image.arrayed) || since(NEVER, 300)
                }
                _ => false,
            }
        }
        _ => false,
    }
}

macro_rules! words {
    ($($($name:literal)|+ => $word:expr, $gate:expr;)*) => {
        /// What a word means where its gate is open. Elsewhere it is an identifier.
        pub fn classify(name: &str) -> Option<(Word, &'static Gate)> {
            match name {
                $($($name)|+ => Some(($word, &const { $gate })),)*
                _ => flag(name).or_else(|| type_word(name)),
            }
        }
    };
}

words! {
    "break" => Word::Keyword(Keyword::Break), Gate::OPEN;
    "case" => Word::Keyword(Keyword::Case), Gate::since(130, 300);
    "continue" => Word::Keyword(Keyword::Continue), Gate::OPEN;
    "default" => Word::Keyword(Keyword::Default), Gate::OPEN;
    "discard" => Word::Keyword(Keyword::Discard), Gate::OPEN;
    "do" => Word::Keyword(Keyword::Do), Gate::OPEN;
    "else" => Word::Keyword(Keyword::Else), Gate::OPEN;
    "false" => Word::Keyword(Keyword::False), Gate::OPEN;
    "for" => Word::Keyword(Keyword::For), Gate::OPEN;
    "if" => Word::Keyword(Keyword::If), Gate::OPEN;
    "layout" => Word::Keyword(Keyword::Layout), Gate::since(140, 300).or(&[ARB_explicit_attrib_location, ARB_fragment_coord_conventions, ARB_separate_shader_objects, ARB_shading_language_420pack, ARB_uniform_buffer_object, ARB_conservative_depth, ARB_shader_image_load_store]);
    "precision" => Word::Keyword(Keyword::Precision), PRECISION;
    "return" => Word::Keyword(Keyword::Return), Gate::OPEN;
    "struct" => Word::Keyword(Keyword::Struct), Gate::OPEN;
    "switch" => Word::Keyword(Keyword::Switch), Gate::OPEN;
    "true" => Word::Keyword(Keyword::True), Gate::OPEN;
    "while" => Word::Keyword(Keyword::While), Gate::OPEN;
    "void" => Word::Type(Ty::Void), Gate::OPEN;
    "in" => Word::Storage(Storage::In), Gate::OPEN;
    "out" => Word::Storage(Storage::Out), Gate::OPEN;
    "inout" => Word::Storage(Storage::InOut), Gate::OPEN;
    "attribute" => Word::Keyword(Keyword::Attribute), Gate::OPEN;
    "varying" => Word::Keyword(Keyword::Varying), Gate::OPEN;
    "uniform" => Word::Storage(Storage::Uniform), Gate::OPEN;
    "buffer" => Word::Storage(Storage::Buffer), Gate::since(430, 310).or(&[ARB_shader_storage_buffer_object]);
    "shared" => Word::Storage(Storage::Shared), Gate::since(430, 310).or(&[ARB_compute_shader]);
    "rayPayloadEXT" => Word::Storage(Storage::RayPayload), Gate::extension(&[EXT_ray_tracing, EXT_ray_query]);
    "rayPayloadNV" => Word::Storage(Storage::RayPayload), RAY_NV;
    "rayPayloadInEXT" => Word::Storage(Storage::RayPayloadIn), RAY;
    "rayPayloadInNV" => Word::Storage(Storage::RayPayloadIn), RAY_NV;
    "hitAttributeEXT" => Word::Storage(Storage::HitAttribute), RAY;
    "hitAttributeNV" => Word::Storage(Storage::HitAttribute), RAY_NV;
    "callableDataEXT" => Word::Storage(Storage::CallableData), RAY;
    "callableDataNV" => Word::Storage(Storage::CallableData), RAY_NV;
    "callableDataInEXT" => Word::Storage(Storage::CallableDataIn), RAY;
    "callableDataInNV" => Word::Storage(Storage::CallableDataIn), RAY_NV;
    "hitObjectAttributeEXT" => Word::Storage(Storage::HitObjectAttribute), Gate::extension(&[EXT_shader_invocation_reorder]);
    "hitObjectAttributeNV" => Word::Storage(Storage::HitObjectAttributeNv), Gate::extension(&[NV_shader_invocation_reorder]);
    "taskPayloadSharedEXT" => Word::Storage(Storage::TaskPayload), MESH_EXT;
    "tileImageEXT" => Word::Storage(Storage::TileImage), Gate::extension(&[EXT_shader_tile_image]);
    "resourceheap" => Word::Storage(Storage::ResourceHeap), STRUCTURED_HEAP;
    "samplerheap" => Word::Storage(Storage::SamplerHeap), STRUCTURED_HEAP;

    "demote" => Word::Keyword(Keyword::Demote), Gate::extension(&[EXT_demote_to_helper_invocation]);
    "terminateInvocation" => Word::Keyword(Keyword::Terminate(Op::TerminateInvocation)), Gate::extension(&[EXT_terminate_invocation]);
    "terminateRayEXT" => Word::Keyword(Keyword::Terminate(Op::TerminateRayKHR)), RAY;
    "ignoreIntersectionEXT" => Word::Keyword(Keyword::Terminate(Op::IgnoreIntersectionKHR)), RAY;
    "__capability" => Word::Keyword(Keyword::Capability(CapabilityWord::Declaration)), CAPABILITIES;
    "__target_intrinsic" => Word::Keyword(Keyword::Capability(CapabilityWord::Intrinsic)), CAPABILITIES;
    "__specialized_for_target" => Word::Keyword(Keyword::Capability(CapabilityWord::Specialized)), CAPABILITIES;
    "__stage_switch" => Word::Keyword(Keyword::Capability(CapabilityWord::StageSwitch)), CAPABILITIES;
    "__target_switch" => Word::Keyword(Keyword::Capability(CapabilityWord::TargetSwitch)), CAPABILITIES;
    "spirv_instruction" => Word::Keyword(Keyword::Intrinsic(Intrinsic::Instruction)), INTRINSICS;
    "spirv_execution_mode" | "spirv_execution_mode_id" => Word::Keyword(Keyword::Intrinsic(Intrinsic::Mode)), INTRINSICS;
    "spirv_decorate" | "spirv_decorate_id" | "spirv_decorate_string" => Word::Keyword(Keyword::Intrinsic(Intrinsic::Decorate)), INTRINSICS;
    "spirv_storage_class" => Word::Keyword(Keyword::Intrinsic(Intrinsic::StorageClass)), INTRINSICS;
    "lowp" => Word::Precision(Precision::Low), PRECISION;
    "mediump" => Word::Precision(Precision::Medium), PRECISION;
    "highp" => Word::Precision(Precision::High), PRECISION;
    "packed" => Word::Reserved, Gate::OPEN.until(140, 300).strictly();
    "row_major" => Word::Reserved, Gate::since(130, NEVER).until(140, NEVER).strictly();
    "image1DShadow" | "image2DShadow" | "image1DArrayShadow" | "image2DArrayShadow" => Word::Reserved, Gate::since(130, NEVER).until(420, NEVER).strictly();
    "superp" => Word::Reserved, Gate::since(130, 100);
    "asm" | "class" | "union" | "enum" | "typedef" | "template" | "this" | "goto" | "inline" | "noinline"
        | "public" | "static" | "extern" | "external" | "interface" | "long" | "short" | "half" | "fixed"
        | "unsigned" | "input" | "output" | "hvec2" | "hvec3" | "hvec4" | "fvec2" | "fvec3" | "fvec4"
        | "sampler3DRect" | "sizeof" | "cast" | "namespace" | "using" => Word::Reserved, Gate::OPEN;
    "common" | "partition" | "active" | "filter" => Word::Reserved, Gate::since(130, 300);
    "resource" => Word::Reserved, Gate::since(420, 300);
}
