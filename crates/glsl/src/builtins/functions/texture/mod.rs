//! Texture functions (GLSL 4.60 section 8.9). A name says which parts a lookup has; those and the
//! sampler's shape give its parameters.

mod parts;
pub(super) mod processing;
pub(super) mod query;
mod signature;

pub use parts::Slot;
use parts::*;
use signature::*;

use super::*;
use crate::dialect::Apis;
use crate::tree::{ExprKind, Extent, Image, ImageKind};

const V130: &Gate = &Gate::since(130, 300);
const GATHERS: &Gate =
    &Gate::since(400, 310).or(&[ARB_texture_gather, ARB_gpu_shader5, NV_gpu_shader5]);
const SHADER5: &Gate = &Gate::since(400, 320).or(&[
    QCOM_image_processing3,
    ARB_gpu_shader5,
    EXT_gpu_shader5,
    OES_gpu_shader5,
    NV_gpu_shader5,
]);
const SPARSE2: &Gate = &Gate::extension(&[ARB_sparse_texture2]);
const CLAMPS: &Gate = &Gate::extension(&[ARB_sparse_texture_clamp]);
const GATHER_LOD: &Gate = &Gate::extension(&[AMD_texture_gather_bias_lod]);
const FOOTPRINTS: &Gate = &Gate::extension(&[NV_shader_texture_footprint]);
const OLD: &Gate = &Gate::OPEN.until(420, 300).for_apis(Apis::NotVulkan);
const OLD_DESKTOP: &Gate = &Gate::since(110, NEVER)
    .until(420, NEVER)
    .for_apis(Apis::NotVulkan);
const OLD_ARRAYS: &Gate = &Gate::extension(&[EXT_texture_array]).for_apis(Apis::NotVulkan);
const ARB_LOD: &Gate = &Gate::extension(&[ARB_shader_texture_lod]);
const EXT_LOD: &Gate = &Gate::extension(&[EXT_shader_texture_lod]);
const EXT_SHADOW: &Gate = &Gate::extension(&[EXT_shadow_samplers]);
const fn row(name: &'static str, parts: u16, gate: &'static Gate) -> Builtin {
    Builtin::by_rule(name, lookup, Form::Lookup(Lookup(parts)), gate)
}

const fn old(name: &'static str, parts: u16, gate: &'static Gate) -> Builtin {
    Builtin {
        rule: Some(old_lookup),
        ..row(name, parts, gate)
    }
}

const fn gather_pattern(name: &'static str, mode: u16, parts: u16) -> Builtin {
    row(
        name,
        GATHER | parts | ((mode + 1) * Lookup::PATTERN),
        &const { Gate::extension(&[QCOM_image_processing3]) },
    )
}

macro_rules! with_old_names {
    ([$($row:expr,)*] [$($stem:literal $parts:expr, $gate:expr;)*] [$($plain:literal $plain_parts:expr, $plain_gate:expr;)*]) => {
        &[$($row,)* $(
            old($stem, $parts, $gate),
            old(concat!($stem, "Lod"), $parts | LOD, $gate),
            old(concat!($stem, "Proj"), $parts | PROJ, $gate),
            old(concat!($stem, "ProjLod"), $parts | PROJ | LOD, $gate),
            old(concat!($stem, "GradARB"), $parts | GRAD, ARB_LOD),
            old(concat!($stem, "ProjGradARB"), $parts | PROJ | GRAD, ARB_LOD),
        )* $(
            old($plain, $plain_parts, $plain_gate),
            old(concat!($plain, "Lod"), $plain_parts | LOD, $plain_gate),
        )*]
    };
}

pub(super) const ROWS: &[Builtin] = with_old_names! {
    [
        row("texture", 0, V130),
        row("textureProj", PROJ, V130),
        row("textureLod", LOD, V130),
        row("textureOffset", OFFSET, V130),
        row("textureProjOffset", PROJ | OFFSET, V130),
        row("textureLodOffset", LOD | OFFSET, V130),
        row("textureProjLod", PROJ | LOD, V130),
        row("textureProjLodOffset", PROJ | LOD | OFFSET, V130),
        row("textureGrad", GRAD, V130),
        row("textureGradOffset", GRAD | OFFSET, V130),
        row("textureProjGrad", PROJ | GRAD, V130),
        row("textureProjGradOffset", PROJ | GRAD | OFFSET, V130),
        row("texelFetch", FETCH, V130),
        row("texelFetchOffset", FETCH | OFFSET, V130),
        row("textureGather", GATHER, GATHERS),
        row("textureGatherOffset", GATHER | OFFSET, GATHERS),
        row("textureGatherOffsets", GATHER | OFFSETS, SHADER5),
        row("textureGatherLodAMD", GATHER | LOD, GATHER_LOD),
        row("textureGatherLodOffsetAMD", GATHER | LOD | OFFSET, GATHER_LOD),
        row("textureGatherLodOffsetsAMD", GATHER | LOD | OFFSETS, GATHER_LOD),
        gather_pattern("textureGather4x1QCOM", 0, 0),
        gather_pattern("textureGatherDQCOM", 1, 0),
        gather_pattern("textureGatherH2QCOM", 2, 0),
        gather_pattern("textureGatherV2QCOM", 3, 0),
        gather_pattern("textureGather4x1OffsetQCOM", 0, OFFSET),
        gather_pattern("textureGatherDOffsetQCOM", 1, OFFSET),
        gather_pattern("textureGatherH2OffsetQCOM", 2, OFFSET),
        gather_pattern("textureGatherV2OffsetQCOM", 3, OFFSET),
        row("textureClampARB", CLAMP, CLAMPS),
        row("textureOffsetClampARB", OFFSET | CLAMP, CLAMPS),
        row("textureGradClampARB", GRAD | CLAMP, CLAMPS),
        row("textureGradOffsetClampARB", GRAD | OFFSET | CLAMP, CLAMPS),
        row("sparseTextureARB", SPARSE, SPARSE2),
        row("sparseTextureLodARB", SPARSE | LOD, SPARSE2),
        row("sparseTextureOffsetARB", SPARSE | OFFSET, SPARSE2),
        row("sparseTextureLodOffsetARB", SPARSE | LOD | OFFSET, SPARSE2),
        row("sparseTextureGradARB", SPARSE | GRAD, SPARSE2),
        row("sparseTextureGradOffsetARB", SPARSE | GRAD | OFFSET, SPARSE2),
        row("sparseTexelFetchARB", SPARSE | FETCH, SPARSE2),
        row("sparseTexelFetchOffsetARB", SPARSE | FETCH | OFFSET, SPARSE2),
        row("sparseTextureGatherARB", SPARSE | GATHER, SPARSE2),
        row("sparseTextureGatherOffsetARB", SPARSE | GATHER | OFFSET, SPARSE2),
        row("sparseTextureGatherOffsetsARB", SPARSE | GATHER | OFFSETS, SPARSE2),
        row("sparseTextureGatherLodAMD", SPARSE | GATHER | LOD, GATHER_LOD),
        row("sparseTextureGatherLodOffsetAMD", SPARSE | GATHER | LOD | OFFSET, GATHER_LOD),
        row("sparseTextureGatherLodOffsetsAMD", SPARSE | GATHER | LOD | OFFSETS, GATHER_LOD),
        row("sparseTextureClampARB", SPARSE | CLAMP, CLAMPS),
        row("sparseTextureOffsetClampARB", SPARSE | OFFSET | CLAMP, CLAMPS),
        row("sparseTextureGradClampARB", SPARSE | GRAD | CLAMP, CLAMPS),
        row("sparseTextureGradOffsetClampARB", SPARSE | GRAD | OFFSET | CLAMP, CLAMPS),
        Builtin::fixed("sparseTexelsResidentARB", BOOL, &[INT], Op::ImageSparseTexelsResident, &Gate::extension(&[ARB_sparse_texture2, ARB_sparse_texture_clamp])),
        row("textureFootprintNV", FOOTPRINT, FOOTPRINTS),
        row("textureFootprintClampNV", FOOTPRINT | CLAMP, FOOTPRINTS),
        row("textureFootprintLodNV", FOOTPRINT | LOD, FOOTPRINTS),
        row("textureFootprintGradNV", FOOTPRINT | GRAD, FOOTPRINTS),
        row("textureFootprintGradClampNV", FOOTPRINT | GRAD | CLAMP, FOOTPRINTS),

        old("textureCubeGradARB", GRAD, ARB_LOD),
        old("texture2DLodEXT", LOD, EXT_LOD),
        old("texture2DProjLodEXT", PROJ | LOD, EXT_LOD),
        old("textureCubeLodEXT", LOD, EXT_LOD),
        old("texture2DGradEXT", GRAD, EXT_LOD),
        old("texture2DProjGradEXT", PROJ | GRAD, EXT_LOD),
        old("textureCubeGradEXT", GRAD, EXT_LOD),
        old("shadow2DEXT", 0, EXT_SHADOW),
        old("shadow2DProjEXT", PROJ, EXT_SHADOW),
        old("shadow2DArray", WIDE, OLD_ARRAYS),
    ]
    [
        "texture1D" 0, OLD_DESKTOP;
        "texture2D" 0, OLD;
        "texture3D" 0, OLD;
        "texture2DRect" 0, OLD_DESKTOP;
        "shadow1D" WIDE, OLD_DESKTOP;
        "shadow2D" WIDE, OLD_DESKTOP;
        "shadow2DRect" WIDE, OLD_DESKTOP;
    ]
    [
        "textureCube" 0, OLD;
        "texture1DArray" 0, OLD_ARRAYS;
        "texture2DArray" 0, OLD_ARRAYS;
        "shadow1DArray" WIDE, OLD_ARRAYS;
    ]
};
