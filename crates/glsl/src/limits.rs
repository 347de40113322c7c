//! The implementation's resource limits, which the `gl_Max*` constants show.

use std::fmt;
use std::ops::Index;

macro_rules! limits {
    ($($name:ident $default:literal;)*) => {
        /// Named as in a glslang configuration file.
        #[allow(non_camel_case_types, dead_code, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Limit { $($name),* }

        const NAMES: &[&str] = &[$(stringify!($name)),*];
        const DEFAULTS: [i32; NAMES.len()] = [$($default),*];
    };
}

/// A value for each limit. It prints as a configuration file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits([i32; NAMES.len()]);

impl Default for Limits {
    fn default() -> Self {
        Limits(DEFAULTS)
    }
}

impl Limits {
    /// The defaults of glslang's own program, which are not those of glslc and libshaderc.
    pub fn of_glslang() -> Limits {
        let mut limits = Limits::default();
        for (limit, value) in [
            (Limit::MaxLights, 32),
            (Limit::MaxTextureUnits, 32),
            (Limit::MaxTextureCoords, 32),
            (Limit::MaxVertexAttribs, 64),
            (Limit::MaxVaryingFloats, 64),
            (Limit::MaxVertexTextureImageUnits, 32),
            (Limit::MaxTextureImageUnits, 32),
            (Limit::MaxFragmentUniformComponents, 4096),
            (Limit::MaxDrawBuffers, 32),
            (Limit::MaxVertexUniformVectors, 128),
            (Limit::MaxVaryingVectors, 8),
            (Limit::MaxFragmentUniformVectors, 16),
            (Limit::MaxComputeUniformComponents, 1024),
            (Limit::MaxGeometryUniformComponents, 1024),
            (Limit::MaxGeometryVaryingComponents, 64),
            (Limit::MaxFragmentAtomicCounterBuffers, 1),
            (Limit::MaxAtomicCounterBufferSize, 16384),
        ] {
            limits.0[limit as usize] = value;
        }
        limits
    }

    /// Reads names, each followed by its value. A limit that is left out keeps its value.
    pub fn apply(&mut self, text: &str) -> Result<(), String> {
        let mut words = text.split_whitespace();
        while let Some(name) = words.next() {
            let index =
                Self::position(name).ok_or_else(|| format!("there is no limit `{name}`"))?;
            let value = words.next().and_then(|value| value.parse().ok());
            self.0[index] =
                value.ok_or_else(|| format!("the limit `{name}` needs a number after it"))?;
        }
        Ok(())
    }

    fn position(name: &str) -> Option<usize> {
        NAMES.iter().position(|&other| other == name)
    }

    pub(crate) fn named(&self, name: &str) -> Option<i32> {
        Self::position(name).map(|index| self.0[index])
    }

    /// A limit on how many of something there may be.
    pub(crate) fn count(&self, limit: Limit) -> u32 {
        self[limit].max(0).unsigned_abs()
    }
}

impl Index<Limit> for Limits {
    type Output = i32;
    fn index(&self, limit: Limit) -> &i32 {
        &self.0[limit as usize]
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in NAMES.iter().zip(self.0) {
            writeln!(f, "{name} {value}")?;
        }
        Ok(())
    }
}

// The defaults are those that `glslc --show-limits` prints. The last nine say whether ESSL 1.00 may go
// beyond the minimum of its appendix A.
limits! {
    MaxLights 8;
    MaxClipPlanes 6;
    MaxTextureUnits 2;
    MaxTextureCoords 8;
    MaxVertexAttribs 16;
    MaxVertexUniformComponents 4096;
    MaxVaryingFloats 60;
    MaxVertexTextureImageUnits 16;
    MaxCombinedTextureImageUnits 80;
    MaxTextureImageUnits 16;
    MaxFragmentUniformComponents 1024;
    MaxDrawBuffers 8;
    MaxVertexUniformVectors 256;
    MaxVaryingVectors 15;
    MaxFragmentUniformVectors 256;
    MaxVertexOutputVectors 16;
    MaxFragmentInputVectors 15;
    MinProgramTexelOffset -8;
    MaxProgramTexelOffset 7;
    MaxClipDistances 8;
    MaxComputeWorkGroupCountX 65535;
    MaxComputeWorkGroupCountY 65535;
    MaxComputeWorkGroupCountZ 65535;
    MaxComputeWorkGroupSizeX 1024;
    MaxComputeWorkGroupSizeY 1024;
    MaxComputeWorkGroupSizeZ 64;
    MaxComputeUniformComponents 512;
    MaxComputeTextureImageUnits 16;
    MaxComputeImageUniforms 8;
    MaxComputeAtomicCounters 8;
    MaxComputeAtomicCounterBuffers 1;
    MaxVaryingComponents 60;
    MaxVertexOutputComponents 64;
    MaxGeometryInputComponents 64;
    MaxGeometryOutputComponents 128;
    MaxFragmentInputComponents 128;
    MaxImageUnits 8;
    MaxCombinedImageUnitsAndFragmentOutputs 8;
    MaxCombinedShaderOutputResources 8;
    MaxImageSamples 0;
    MaxVertexImageUniforms 0;
    MaxTessControlImageUniforms 0;
    MaxTessEvaluationImageUniforms 0;
    MaxGeometryImageUniforms 0;
    MaxFragmentImageUniforms 8;
    MaxCombinedImageUniforms 8;
    MaxGeometryTextureImageUnits 16;
    MaxGeometryOutputVertices 256;
    MaxGeometryTotalOutputComponents 1024;
    MaxGeometryUniformComponents 512;
    MaxGeometryVaryingComponents 60;
    MaxTessControlInputComponents 128;
    MaxTessControlOutputComponents 128;
    MaxTessControlTextureImageUnits 16;
    MaxTessControlUniformComponents 1024;
    MaxTessControlTotalOutputComponents 4096;
    MaxTessEvaluationInputComponents 128;
    MaxTessEvaluationOutputComponents 128;
    MaxTessEvaluationTextureImageUnits 16;
    MaxTessEvaluationUniformComponents 1024;
    MaxTessPatchComponents 120;
    MaxPatchVertices 32;
    MaxTessGenLevel 64;
    MaxViewports 16;
    MaxVertexAtomicCounters 0;
    MaxTessControlAtomicCounters 0;
    MaxTessEvaluationAtomicCounters 0;
    MaxGeometryAtomicCounters 0;
    MaxFragmentAtomicCounters 8;
    MaxCombinedAtomicCounters 8;
    MaxAtomicCounterBindings 1;
    MaxVertexAtomicCounterBuffers 0;
    MaxTessControlAtomicCounterBuffers 0;
    MaxTessEvaluationAtomicCounterBuffers 0;
    MaxGeometryAtomicCounterBuffers 0;
    MaxFragmentAtomicCounterBuffers 0;
    MaxCombinedAtomicCounterBuffers 1;
    MaxAtomicCounterBufferSize 32;
    MaxTransformFeedbackBuffers 4;
    MaxTransformFeedbackInterleavedComponents 64;
    MaxCullDistances 8;
    MaxCombinedClipAndCullDistances 8;
    MaxSamples 4;
    MaxMeshOutputVerticesNV 256;
    MaxMeshOutputPrimitivesNV 512;
    MaxMeshWorkGroupSizeX_NV 32;
    MaxMeshWorkGroupSizeY_NV 1;
    MaxMeshWorkGroupSizeZ_NV 1;
    MaxTaskWorkGroupSizeX_NV 32;
    MaxTaskWorkGroupSizeY_NV 1;
    MaxTaskWorkGroupSizeZ_NV 1;
    MaxMeshViewCountNV 4;
    MaxMeshOutputVerticesEXT 256;
    MaxMeshOutputPrimitivesEXT 256;
    MaxMeshWorkGroupSizeX_EXT 128;
    MaxMeshWorkGroupSizeY_EXT 128;
    MaxMeshWorkGroupSizeZ_EXT 128;
    MaxTaskWorkGroupSizeX_EXT 128;
    MaxTaskWorkGroupSizeY_EXT 128;
    MaxTaskWorkGroupSizeZ_EXT 128;
    MaxMeshViewCountEXT 4;
    MaxDualSourceDrawBuffersEXT 1;
    nonInductiveForLoops 1;
    whileLoops 1;
    doWhileLoops 1;
    generalUniformIndexing 1;
    generalAttributeMatrixVectorIndexing 1;
    generalVaryingIndexing 1;
    generalSamplerIndexing 1;
    generalVariableIndexing 1;
    generalConstantMatrixVectorIndexing 1;
}
