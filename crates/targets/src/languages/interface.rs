//! Stages, execution modes, storage classes and decorations.

use glisten_caps::{Formula, formula};
use glisten_grammar::{Decoration, ExecutionMode, ExecutionModel, StorageClass};

use glisten_ir::Descriptor;

pub fn model_need(model: ExecutionModel) -> Formula {
    match model {
        ExecutionModel::Vertex | ExecutionModel::Fragment => Formula::ALWAYS,
        ExecutionModel::GLCompute => formula![glsl_430 | essl_310 | hlsl | metal | wgsl],
        _ => Formula::NEVER,
    }
}

pub struct Mode {
    mode: ExecutionMode,
    /// In GLSL a whole declaration, and in the rest an attribute of the entry point. Empty where the mode
    /// goes without saying, or is said of a built-in variable.
    pub spelled: [&'static str; 4],
    pub need: Formula,
}

pub fn mode(mode: ExecutionMode) -> Option<&'static Mode> {
    macro_rules! modes {
        ($($($mode:ident)|+ => $spelled:expr, $need:expr;)*) => {
            &[$($(Mode { mode: ExecutionMode::$mode, spelled: $spelled, need: $need }),+),*]
        };
    }
    const SILENT: [&str; 4] = [""; 4];
    const INTERLOCK: Formula = formula![(GL ARB_fragment_shader_interlock) & glsl_450];
    static MODES: &[Mode] = modes! {
        OriginUpperLeft | OriginLowerLeft | DepthReplacing | StencilRefReplacingEXT | LocalSize | LocalSizeId
            | DepthGreater | DepthLess | DepthUnchanged => SILENT, Formula::ALWAYS;
        Xfb => SILENT, formula![glsl_440];
        PixelCenterInteger => SILENT, formula![glsl_330 & opengl];
        EarlyFragmentTests => ["layout(early_fragment_tests) in;", "[earlydepthstencil]", "[[early_fragment_tests]]", ""],
            formula![glsl_420 | essl_310 | hlsl | metal];
        PostDepthCoverage => ["layout(post_depth_coverage) in;", "", "", ""], formula![(GL ARB_post_depth_coverage) & glsl_420];
        PixelInterlockOrderedEXT => ["layout(pixel_interlock_ordered) in;", "", "", ""], INTERLOCK;
        PixelInterlockUnorderedEXT => ["layout(pixel_interlock_unordered) in;", "", "", ""], INTERLOCK;
        SampleInterlockOrderedEXT => ["layout(sample_interlock_ordered) in;", "", "", ""], INTERLOCK;
        SampleInterlockUnorderedEXT => ["layout(sample_interlock_unordered) in;", "", "", ""], INTERLOCK;
    };
    MODES.iter().find(|entry| entry.mode == mode)
}

pub fn storage_need(class: StorageClass) -> Formula {
    use StorageClass as C;
    match class {
        C::Function
        | C::Private
        | C::Input
        | C::Output
        | C::Uniform
        | C::UniformConstant
        | C::PushConstant
        | C::Workgroup
        | C::Image => Formula::ALWAYS,
        C::StorageBuffer => formula![glsl_430 | essl_310 | hlsl | metal | wgsl],
        _ => Formula::NEVER,
    }
}

pub fn array_need(kind: Descriptor, sized: bool) -> Formula {
    match kind {
        _ if !sized => formula![(GL EXT_nonuniform_qualifier) & vulkan | sm_5_1],
        Descriptor::UniformBuffer => formula![glsl | sm_5_1 | metal | wgsl],
        _ => Formula::ALWAYS,
    }
}

/// The qualifiers of an input or output. In MSL and WGSL each is a word of a longer attribute.
#[rustfmt::skip]
pub const INTERPOLATION: &[(Decoration, [&str; 4])] = &[
    (Decoration::Flat, ["flat", "nointerpolation", "flat", "flat"]),
    (Decoration::NoPerspective, ["noperspective", "noperspective", "no_perspective", "linear"]),
    (Decoration::Centroid, ["centroid", "centroid", "centroid", "centroid"]),
    (Decoration::Sample, ["sample", "sample", "sample", "sample"]),
];

pub fn decoration_need(decoration: Decoration) -> Formula {
    use Decoration as D;
    match decoration {
        D::NoPerspective => {
            formula![glsl_330 | (GL NV_shader_noperspective_interpolation) & essl_300 | hlsl | metal | wgsl]
        }
        D::Sample => {
            formula![glsl_400 | essl_320 | (GL OES_shader_multisample_interpolation) & essl_300 | hlsl | metal | wgsl]
        }
        D::Component => formula![glsl_440 | hlsl | metal | wgsl],
        D::Index => {
            formula![glsl_330 | (GL EXT_blend_func_extended) & essl_300 | hlsl | metal | wgsl]
        }
        D::XfbBuffer | D::XfbStride => formula![glsl_440],
        D::RelaxedPrecision
        | D::SpecId
        | D::Block
        | D::BufferBlock
        | D::RowMajor
        | D::ColMajor
        | D::ArrayStride
        | D::MatrixStride
        | D::GLSLShared
        | D::GLSLPacked
        | D::BuiltIn
        | D::Flat
        | D::Centroid
        | D::Invariant
        | D::Restrict
        | D::Aliased
        | D::Volatile
        | D::Coherent
        | D::NonWritable
        | D::NonReadable
        | D::Uniform
        | D::UniformId
        | D::Location
        | D::Binding
        | D::DescriptorSet
        | D::Offset
        | D::NoContraction
        | D::Stream
        | D::InputAttachmentIndex
        | D::NonUniform
        | D::NoSignedWrap
        | D::NoUnsignedWrap
        | D::UserSemantic
        | D::UserTypeGOOGLE
        | D::CounterBuffer
        | D::FPFastMathMode => Formula::ALWAYS,
        _ => Formula::NEVER,
    }
}
