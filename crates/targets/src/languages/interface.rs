//! Stages, execution modes, storage classes and decorations.

use glisten_caps::{Formula, formula};
use glisten_grammar::{Decoration, ExecutionMode, ExecutionModel, StorageClass};

use glisten_ir::Descriptor;

const TESSELLATION: Formula = formula![glsl_400 | essl_320 | hlsl];
pub(super) const MESH: Formula =
    formula![(GL EXT_mesh_shader) & glsl_450 & vulkan | sm_6_5 | metal_3_0];
pub(super) const RAY_TRACING: Formula = formula![ray_tracing];

pub fn model_need(model: ExecutionModel) -> Formula {
    match model {
        ExecutionModel::Vertex | ExecutionModel::Fragment => Formula::ALWAYS,
        ExecutionModel::GLCompute => formula![glsl_430 | essl_310 | hlsl | metal | wgsl],
        ExecutionModel::Geometry => formula![glsl_330 | essl_320 | hlsl],
        ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation => {
            TESSELLATION
        }
        ExecutionModel::TaskEXT | ExecutionModel::MeshEXT => MESH,
        _ if (ExecutionModel::RayGenerationKHR..=ExecutionModel::CallableKHR).contains(&model) => {
            RAY_TRACING
        }
        _ => Formula::NEVER,
    }
}

pub struct Mode {
    mode: ExecutionMode,
    /// In GLSL a whole declaration, and in the rest an attribute of the entry point. Empty where the mode
    /// goes without saying, or is said of a built-in variable or by a pass. `$0` is its operand.
    pub spelled: [&'static str; 4],
    pub need: Formula,
}

/// The entries of a mode. At most one of them holds in any stage.
pub fn modes(mode: ExecutionMode) -> impl Iterator<Item = &'static Mode> {
    macro_rules! modes {
        ($($($mode:ident)|+ => $spelled:expr, $need:expr;)*) => {
            &[$($(Mode { mode: ExecutionMode::$mode, spelled: $spelled, need: $need }),+),*]
        };
    }
    const SILENT: [&str; 4] = [""; 4];
    const fn glsl(text: &str) -> [&str; 4] {
        [text, "", "", ""]
    }
    const EVALUATION: Formula = formula![tess_evaluation];
    const QUAD_CONTROL: Formula = formula![(GL EXT_shader_quad_control) & vulkan];
    const DERIVATIVE_GROUPS: Formula =
        formula![(GL NV_compute_shader_derivatives) & glsl_450 | sm_6_6];
    const INTERLOCK: Formula = formula![(GL ARB_fragment_shader_interlock) & glsl_450];
    static MODES: &[Mode] = modes! {
        OriginUpperLeft | OriginLowerLeft | DepthReplacing | StencilRefReplacingEXT | LocalSize | LocalSizeId
            | DepthGreater | DepthLess | DepthUnchanged => SILENT, Formula::ALWAYS;
        Xfb => SILENT, formula![glsl_440];
        InputPoints => glsl("layout(points) in;"), Formula::ALWAYS;
        InputLines => glsl("layout(lines) in;"), Formula::ALWAYS;
        InputLinesAdjacency => glsl("layout(lines_adjacency) in;"), Formula::ALWAYS;
        InputTrianglesAdjacency => glsl("layout(triangles_adjacency) in;"), Formula::ALWAYS;
        Triangles => glsl("layout(triangles) in;"), formula![geometry | tess_evaluation];
        Invocations => ["layout(invocations = $0) in;", "[instance($0)]", "", ""], formula![glsl_400 | essl_320 | hlsl];
        OutputPoints => glsl("layout(points) out;"), Formula::ALWAYS;
        OutputLineStrip => glsl("layout(line_strip) out;"), Formula::ALWAYS;
        OutputTriangleStrip => glsl("layout(triangle_strip) out;"), Formula::ALWAYS;
        OutputLinesEXT => glsl("layout(lines) out;"), Formula::ALWAYS;
        OutputTrianglesEXT => glsl("layout(triangles) out;"), Formula::ALWAYS;
        OutputPrimitivesEXT => glsl("layout(max_primitives = $0) out;"), Formula::ALWAYS;
        OutputVertices => ["layout(max_vertices = $0) out;", "[maxvertexcount($0)]", "", ""], formula![geometry];
        OutputVertices => glsl("layout(max_vertices = $0) out;"), formula![mesh];
        OutputVertices => ["layout(vertices = $0) out;", "[outputcontrolpoints($0)]", "", ""], formula![tess_control];
        OutputVertices => SILENT, EVALUATION;
        Quads => glsl("layout(quads) in;"), EVALUATION;
        Isolines => glsl("layout(isolines) in;"), EVALUATION;
        SpacingEqual => glsl("layout(equal_spacing) in;"), EVALUATION;
        SpacingFractionalEven => glsl("layout(fractional_even_spacing) in;"), EVALUATION;
        SpacingFractionalOdd => glsl("layout(fractional_odd_spacing) in;"), EVALUATION;
        VertexOrderCw => glsl("layout(cw) in;"), EVALUATION;
        VertexOrderCcw => glsl("layout(ccw) in;"), EVALUATION;
        PointMode => glsl("layout(point_mode) in;"), EVALUATION;
        Triangles | Quads | Isolines | SpacingEqual | SpacingFractionalEven | SpacingFractionalOdd | VertexOrderCw
            | VertexOrderCcw | PointMode => SILENT, formula![tess_control];
        QuadDerivativesKHR => glsl("layout(quad_derivatives) in;"), QUAD_CONTROL;
        RequireFullQuadsKHR => glsl("layout(full_quads) in;"), QUAD_CONTROL;
        DerivativeGroupQuadsKHR => glsl("layout(derivative_group_quadsNV) in;"), DERIVATIVE_GROUPS;
        DerivativeGroupLinearKHR => glsl("layout(derivative_group_linearNV) in;"), DERIVATIVE_GROUPS;
        MaximallyReconvergesKHR => glsl("[[maximally_reconverges]]"), formula![(GL EXT_maximal_reconvergence) & vulkan];
        SubgroupUniformControlFlowKHR => glsl("[[subgroup_uniform_control_flow]]"),
            formula![(GL EXT_subgroup_uniform_control_flow) & vulkan];
        PixelCenterInteger => SILENT, formula![glsl_330 & opengl];
        EarlyFragmentTests => ["layout(early_fragment_tests) in;", "[earlydepthstencil]", "[[early_fragment_tests]]", ""],
            formula![glsl_420 | essl_310 | hlsl | metal];
        PostDepthCoverage => ["layout(post_depth_coverage) in;", "", "", ""], formula![(GL ARB_post_depth_coverage) & glsl_420];
        PixelInterlockOrderedEXT => ["layout(pixel_interlock_ordered) in;", "", "", ""], INTERLOCK;
        PixelInterlockUnorderedEXT => ["layout(pixel_interlock_unordered) in;", "", "", ""], INTERLOCK;
        SampleInterlockOrderedEXT => ["layout(sample_interlock_ordered) in;", "", "", ""], INTERLOCK;
        SampleInterlockUnorderedEXT => ["layout(sample_interlock_unordered) in;", "", "", ""], INTERLOCK;
    };
    MODES.iter().filter(move |entry| entry.mode == mode)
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
        C::PhysicalStorageBuffer => formula![buffer_address],
        C::TaskPayloadWorkgroupEXT => MESH,
        C::RayPayloadKHR
        | C::IncomingRayPayloadKHR
        | C::CallableDataKHR
        | C::IncomingCallableDataKHR
        | C::HitAttributeKHR
        | C::ShaderRecordBufferKHR => RAY_TRACING,
        C::HitObjectAttributeEXT => super::stages::HIT_OBJECTS,
        C::HitObjectAttributeNV => super::stages::NV_HIT_OBJECTS,
        C::TileAttachmentQCOM => formula![(GL QCOM_tile_shading) & glsl_460 & vulkan],
        _ => Formula::NEVER,
    }
}

pub fn array_need(kind: Descriptor, sized: bool) -> Formula {
    match kind {
        _ if !sized => formula![(GL EXT_nonuniform_qualifier) & vulkan | sm_5_1 | metal_3_0],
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
        D::Patch => TESSELLATION,
        D::PerPrimitiveEXT => MESH,
        D::PerVertexKHR => formula![(GL EXT_fragment_shader_barycentric) & glsl_450 | sm_6_1],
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
        | D::AliasedPointer
        | D::RestrictPointer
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
