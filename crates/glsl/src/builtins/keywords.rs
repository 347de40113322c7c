//! Words that are not identifiers.

use glisten_caps::GlslExtension::*;
use glisten_grammar::Op;

use crate::gates::*;

use crate::dialect::{Dialect, Gate, NEVER, Version};
use crate::tree::type_names::TypeName;
use crate::tree::{Extent, Flag, ImageKind, Opaque, Precision, Storage, Template, Ty};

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

const PRECISION: Gate = Gate::since(130, 100).or(&[NV_desktop_lowp_mediump]);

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

/// Whether source for WebGL has a name where Vulkan, or a later version, has a keyword.
pub fn is_name_in_webgl(name: &str, word: Word, gate: &Gate, dialect: &Dialect) -> bool {
    match word {
        _ if dialect.webgl.is_none() => false,
        Word::Type(Ty::Opaque(Opaque::Sampler { .. })) => true,
        Word::Type(Ty::Opaque(Opaque::Image(image))) => {
            matches!(image.kind, ImageKind::Texture | ImageKind::Subpass)
        }
        Word::Flag(_) | Word::Storage(_) | Word::Reserved if dialect.is_lenient() => {
            let oldest = dialect.as_essl(100);
            !oldest.allows(gate) && !is_reserved(name, word, oldest.version)
        }
        _ => false,
    }
}

fn flag_or_type(name: &str) -> Option<(Word, &'static Gate)> {
    if let Some((flag, gate)) = Flag::from_name(name) {
        return Some((Word::Flag(flag), gate));
    }
    Some(match TypeName::of(name)? {
        (TypeName::Type(ty), gate) => (Word::Type(ty), gate),
        (TypeName::Template(template), gate) => (Word::Template(template), gate),
    })
}

macro_rules! words {
    ($($($name:literal)|+ => $word:expr, $gate:expr;)*) => {
        /// The words that are neither flags nor the names of types, and `void`.
        pub static KEYWORDS: &[&str] = &[$($($name,)+)*];

        /// What a word means where its gate is open. Elsewhere it is an identifier.
        pub fn classify(name: &str) -> Option<(Word, &'static Gate)> {
            match name {
                $($($name)|+ => Some(($word, &const { $gate })),)*
                _ => flag_or_type(name),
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
    "rayPayloadInEXT" => Word::Storage(Storage::RayPayloadIn), RAY_EXT;
    "rayPayloadInNV" => Word::Storage(Storage::RayPayloadIn), RAY_NV;
    "hitAttributeEXT" => Word::Storage(Storage::HitAttribute), RAY_EXT;
    "hitAttributeNV" => Word::Storage(Storage::HitAttribute), RAY_NV;
    "callableDataEXT" => Word::Storage(Storage::CallableData), RAY_EXT;
    "callableDataNV" => Word::Storage(Storage::CallableData), RAY_NV;
    "callableDataInEXT" => Word::Storage(Storage::CallableDataIn), RAY_EXT;
    "callableDataInNV" => Word::Storage(Storage::CallableDataIn), RAY_NV;
    "hitObjectAttributeEXT" => Word::Storage(Storage::HitObjectAttribute), Gate::extension(&[EXT_shader_invocation_reorder]);
    "hitObjectAttributeNV" => Word::Storage(Storage::HitObjectAttributeNv), Gate::extension(&[NV_shader_invocation_reorder]);
    "taskPayloadSharedEXT" => Word::Storage(Storage::TaskPayload), MESH_EXT;
    "tileImageEXT" => Word::Storage(Storage::TileImage), Gate::extension(&[EXT_shader_tile_image]);
    "resourceheap" => Word::Storage(Storage::ResourceHeap), STRUCTURED_HEAP;
    "samplerheap" => Word::Storage(Storage::SamplerHeap), STRUCTURED_HEAP;

    "demote" => Word::Keyword(Keyword::Demote), Gate::extension(&[EXT_demote_to_helper_invocation]);
    "terminateInvocation" => Word::Keyword(Keyword::Terminate(Op::TerminateInvocation)), Gate::extension(&[EXT_terminate_invocation]);
    "terminateRayEXT" => Word::Keyword(Keyword::Terminate(Op::TerminateRayKHR)), RAY_EXT;
    "ignoreIntersectionEXT" => Word::Keyword(Keyword::Terminate(Op::IgnoreIntersectionKHR)), RAY_EXT;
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
