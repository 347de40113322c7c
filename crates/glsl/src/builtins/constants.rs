//! The `gl_*` constants.

use glisten_caps::GlslExtension::*;
use glisten_ir::{Scalar, SmallVec};

use crate::dialect::{Gate, NEVER};
use crate::gates::*;
use crate::limits::Limits;

/// An integer or a vector of integers.
pub struct Constant {
    pub scalar: Scalar,
    pub values: SmallVec<[i32; 3]>,
    pub gate: &'static Gate,
}

macro_rules! constants {
    (limits { $($limit_gate:expr => $($limit:ident)*;)* } $($gate:expr, $scalar:ident => $($name:ident $value:literal)*;)*) => {
        /// Each name with its gate.
        pub static CONSTANTS: &[(&str, &Gate)] = &[
            $($((concat!("gl_", stringify!($limit)), &const { $limit_gate }),)*)*
            $($((concat!("gl_", stringify!($name)), &const { $gate }),)*)*
        ];

        pub fn constant(name: &str, limits: &Limits) -> Option<Constant> {
            let name = name.strip_prefix("gl_")?;
            let (scalar, values, gate) = match name {
                $($(stringify!($limit))|* => (Scalar::I32, limit(name, limits), &const { $limit_gate }),)*
                $($(stringify!($name) => (Scalar::$scalar, [$value][..].into(), &const { $gate }),)*)*
                _ => return None,
            };
            Some(Constant { scalar, values, gate })
        }
    };
}

/// A limit, or the three limits for its axes.
fn limit(name: &str, limits: &Limits) -> SmallVec<[i32; 3]> {
    let (stem, suffix) = match (name.strip_suffix("NV"), name.strip_suffix("EXT")) {
        (Some(stem), _) => (stem, "_NV"),
        (_, Some(stem)) => (stem, "_EXT"),
        _ => (name, ""),
    };
    let axes = ["X", "Y", "Z"]
        .iter()
        .filter_map(|axis| limits.named(&format!("{stem}{axis}{suffix}")));
    limits.named(name).into_iter().chain(axes).collect()
}

constants! {
    limits {
        Gate::OPEN => MaxVertexAttribs MaxVertexTextureImageUnits MaxCombinedTextureImageUnits
            MaxTextureImageUnits MaxDrawBuffers;
        DESKTOP => MaxVertexUniformComponents MaxFragmentUniformComponents MaxVaryingFloats;
        LEGACY => MaxLights MaxClipPlanes MaxTextureUnits MaxTextureCoords;
        Gate::since(410, 100) => MaxVertexUniformVectors MaxFragmentUniformVectors;
        Gate::since(410, 100).until(NEVER, 300) => MaxVaryingVectors;
        Gate::since(NEVER, 300) => MaxVertexOutputVectors MaxFragmentInputVectors;
        Gate::since(130, 300) => MinProgramTexelOffset MaxProgramTexelOffset;
        Gate::since(130, NEVER) => MaxClipDistances MaxVaryingComponents;
        Gate::since(150, NEVER) => MaxVertexOutputComponents MaxFragmentInputComponents
            MaxGeometryVaryingComponents;
        Gate::since(150, 310) => MaxGeometryInputComponents MaxGeometryOutputComponents
            MaxGeometryTextureImageUnits MaxGeometryOutputVertices MaxGeometryTotalOutputComponents
            MaxGeometryUniformComponents MaxTessControlInputComponents MaxTessControlOutputComponents
            MaxTessControlTextureImageUnits MaxTessControlUniformComponents
            MaxTessControlTotalOutputComponents MaxTessEvaluationInputComponents
            MaxTessEvaluationOutputComponents MaxTessEvaluationTextureImageUnits
            MaxTessEvaluationUniformComponents MaxTessPatchComponents MaxPatchVertices MaxTessGenLevel;
        Gate::since(410, NEVER).or(&[ARB_viewport_array]) => MaxViewports;
        Gate::since(130, 310) => MaxImageUnits MaxCombinedImageUnitsAndFragmentOutputs
            MaxCombinedShaderOutputResources MaxImageSamples MaxVertexImageUniforms MaxTessControlImageUniforms
            MaxTessEvaluationImageUniforms MaxGeometryImageUniforms MaxFragmentImageUniforms
            MaxCombinedImageUniforms;
        Gate::since(420, 310).or(&[ARB_shader_atomic_counters]) => MaxVertexAtomicCounters
            MaxTessControlAtomicCounters MaxTessEvaluationAtomicCounters MaxGeometryAtomicCounters
            MaxFragmentAtomicCounters MaxCombinedAtomicCounters MaxAtomicCounterBindings
            MaxVertexAtomicCounterBuffers MaxTessControlAtomicCounterBuffers
            MaxTessEvaluationAtomicCounterBuffers MaxGeometryAtomicCounterBuffers
            MaxFragmentAtomicCounterBuffers MaxCombinedAtomicCounterBuffers MaxAtomicCounterBufferSize;
        Gate::since(420, 310).or(&[ARB_compute_shader]) => MaxComputeWorkGroupCount MaxComputeWorkGroupSize
            MaxComputeUniformComponents MaxComputeTextureImageUnits MaxComputeImageUniforms
            MaxComputeAtomicCounters MaxComputeAtomicCounterBuffers;
        Gate::since(430, NEVER).or(&[ARB_enhanced_layouts]) => MaxTransformFeedbackBuffers
            MaxTransformFeedbackInterleavedComponents;
        Gate::since(450, NEVER) => MaxCullDistances MaxCombinedClipAndCullDistances;
        Gate::since(450, 310) => MaxSamples;
        Gate::extension(&[EXT_blend_func_extended]) => MaxDualSourceDrawBuffersEXT;
        MODERN => MaxMeshOutputVerticesNV MaxMeshOutputPrimitivesNV MaxMeshWorkGroupSizeNV
            MaxTaskWorkGroupSizeNV MaxMeshViewCountNV MaxMeshOutputVerticesEXT MaxMeshOutputPrimitivesEXT
            MaxMeshWorkGroupSizeEXT MaxTaskWorkGroupSizeEXT MaxMeshViewCountEXT;
    }
    Gate::since(420, 310), I32 => ScopeDevice 1 ScopeWorkgroup 2 ScopeSubgroup 3 ScopeInvocation 4
        ScopeQueueFamily 5 ScopeShaderCallEXT 6 SemanticsRelaxed 0 SemanticsAcquire 0x2 SemanticsRelease 0x4
        SemanticsAcquireRelease 0x8 SemanticsMakeAvailable 0x2000 SemanticsMakeVisible 0x4000
        SemanticsVolatile 0x8000 StorageSemanticsNone 0 StorageSemanticsBuffer 0x40
        StorageSemanticsShared 0x100 StorageSemanticsImage 0x800 StorageSemanticsOutput 0x1000;
    Gate::extension(&[EXT_fragment_shading_rate]), I32 => ShadingRateFlag2VerticalPixelsEXT 1
        ShadingRateFlag4VerticalPixelsEXT 2 ShadingRateFlag2HorizontalPixelsEXT 4
        ShadingRateFlag4HorizontalPixelsEXT 8;
    MODERN, I32 => MatrixUseA 0 MatrixUseB 1 MatrixUseAccumulator 2 MatrixOperandsSaturatingAccumulation 0x10
        CooperativeMatrixLayoutRowMajor 0 CooperativeMatrixLayoutColumnMajor 1
        CooperativeMatrixLayoutRowBlockedInterleavedARM 4202
        CooperativeMatrixLayoutColumnBlockedInterleavedARM 4203
        CooperativeMatrixClampModeUndefinedNV 0 CooperativeMatrixClampModeConstantNV 1
        CooperativeMatrixClampModeClampToEdgeNV 2 CooperativeMatrixClampModeRepeatNV 3
        CooperativeMatrixClampModeMirrorRepeatNV 4 CooperativeMatrixReduceRowNV 1
        CooperativeMatrixReduceColumnNV 2 CooperativeMatrixReduceRowAndColumnNV 3
        CooperativeMatrixReduceRowEXT 1 CooperativeMatrixReduceColumnEXT 2
        CooperativeMatrixReduceRowAndColumnEXT 3 CooperativeMatrixReduce2x2EXT 4
        CooperativeMatrixReduce2x2NV 4 CooperativeVectorMatrixLayoutRowMajorNV 0
        CooperativeVectorMatrixLayoutColumnMajorNV 1 CooperativeVectorMatrixLayoutInferencingOptimalNV 2
        CooperativeVectorMatrixLayoutTrainingOptimalNV 3 ComponentTypeFloat16NV 0 ComponentTypeFloat32NV 1
        ComponentTypeFloat64NV 2 ComponentTypeSignedInt8NV 3 ComponentTypeSignedInt16NV 4
        ComponentTypeSignedInt32NV 5 ComponentTypeSignedInt64NV 6 ComponentTypeUnsignedInt8NV 7
        ComponentTypeUnsignedInt16NV 8 ComponentTypeUnsignedInt32NV 9 ComponentTypeUnsignedInt64NV 10
        ComponentTypeSignedInt8PackedNV 1000491000 ComponentTypeUnsignedInt8PackedNV 1000491001
        ComponentTypeFloatE4M3NV 1000491002 ComponentTypeFloatE5M2NV 1000491003 ClusterIDNoneNV -1;
    Gate::extension(&[EXT_opacity_micromap_ray_query_mode]), Bool => EnableOpacityMicromapEXT 0;
    MODERN, U32 => TensorOperandsNonTemporalARM 1 TensorOperandsOutOfBoundsValueARM 2;
    Gate::since(460, NEVER), U32 => RayFlagsNoneEXT 0 RayFlagsOpaqueEXT 1 RayFlagsNoOpaqueEXT 2
        RayFlagsTerminateOnFirstHitEXT 4 RayFlagsSkipClosestHitShaderEXT 8 RayFlagsCullBackFacingTrianglesEXT 16
        RayFlagsCullFrontFacingTrianglesEXT 32 RayFlagsCullOpaqueEXT 64 RayFlagsCullNoOpaqueEXT 128
        RayFlagsSkipTrianglesEXT 256 RayFlagsSkipAABBEXT 512 RayFlagsForceOpacityMicromap2StateEXT 1024
        RayFlagsNoneNV 0 RayFlagsOpaqueNV 1 RayFlagsNoOpaqueNV 2 RayFlagsTerminateOnFirstHitNV 4
        RayFlagsSkipClosestHitShaderNV 8 RayFlagsCullBackFacingTrianglesNV 16
        RayFlagsCullFrontFacingTrianglesNV 32 RayFlagsCullOpaqueNV 64 RayFlagsCullNoOpaqueNV 128
        RayFlagsSkipBuiltinPrimitivesNV 256 HitKindFrontFacingTriangleEXT 0xfe HitKindBackFacingTriangleEXT 0xff
        RayQueryCandidateIntersectionEXT 0 RayQueryCommittedIntersectionEXT 1
        RayQueryCommittedIntersectionNoneEXT 0 RayQueryCommittedIntersectionTriangleEXT 1
        RayQueryCommittedIntersectionGeneratedEXT 2 RayQueryCandidateIntersectionTriangleEXT 0
        RayQueryCandidateIntersectionAABBEXT 1;
}
