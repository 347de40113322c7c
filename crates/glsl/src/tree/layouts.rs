//! The ids of `layout(...)`.

use glisten_caps::{GlslExtension::*, Stages};
use glisten_grammar::{Decoration, ExecutionMode, ImageFormat};

use crate::dialect::{Apis, Gate, NEVER};
use crate::gates::*;

/// The kinds of declaration that an id may stand on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Places(u32);

impl Places {
    pub const NOWHERE: Places = Places(0);
    pub const IN_VARIABLE: Places = Places(1);
    pub const IN_BLOCK: Places = Places(1 << 1);
    pub const IN_MEMBER: Places = Places(1 << 2);
    pub const OUT_VARIABLE: Places = Places(1 << 3);
    pub const OUT_BLOCK: Places = Places(1 << 4);
    pub const OUT_MEMBER: Places = Places(1 << 5);
    pub const UNIFORM_VARIABLE: Places = Places(1 << 6);
    /// A block in memory: `uniform`, `buffer` or `shared`.
    pub const BLOCK: Places = Places(1 << 7);
    pub const BLOCK_MEMBER: Places = Places(1 << 8);
    /// `layout(...) uniform;` or `layout(...) buffer;`
    pub const BLOCK_DEFAULT: Places = Places(1 << 9);
    /// `layout(...) in;`
    pub const STAGE_INPUT: Places = Places(1 << 10);
    pub const STAGE_OUTPUT: Places = Places(1 << 11);
    pub const CONSTANT: Places = Places(1 << 12);
    /// A ray payload, callable data, a hit object's attribute or a tile image.
    pub const LOCATED: Places = Places(1 << 13);
    /// A local, parameter, result or struct member that holds an image.
    pub const IMAGE: Places = Places(1 << 14);
    /// `layout(...);`
    pub const ALONE: Places = Places(1 << 15);
    /// A `resourceheap` or `samplerheap` block.
    pub const HEAP: Places = Places(1 << 16);
    pub const HEAP_MEMBER: Places = Places(1 << 17);
    /// A function that implements subroutine types.
    pub const SUBROUTINE: Places = Places(1 << 18);
    pub const SUBROUTINE_UNIFORM: Places = Places(1 << 19);
    const INPUT: Places = Places(7);
    const OUTPUT: Places = Places(7 << 3);

    pub fn or(self, other: Places) -> Places {
        Places(self.0 | other.0)
    }

    pub fn contains(self, place: Places) -> bool {
        self.0 & place.0 != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayoutEffect {
    /// Read by the code that it concerns.
    Special,
    /// Becomes this decoration, with the value.
    Decorate(Decoration),
    Mode(ExecutionMode),
    /// An execution mode that is declared by redeclaring this variable.
    ModeOf(&'static str, ExecutionMode),
    Format(ImageFormat),
    LocalSize(usize),
    LocalSizeId(usize),
}

pub struct LayoutRow {
    pub name: &'static str,
    pub takes_value: bool,
    pub places: Places,
    pub effect: LayoutEffect,
    pub gate: Gate,
}

macro_rules! layouts {
    (formats { $($format_gate:expr => $($format:ident $format_name:literal)*;)* } $($rest:tt)*) => {
        layouts! {
            $($($format $format_name BARE [UNIFORM_VARIABLE IMAGE] Format(ImageFormat::$format), $format_gate;)*)*
            $($rest)*
        }
    };
    ($($id:ident $name:literal $($alias:literal)* $value:ident [$($place:ident)*] $effect:expr, $gate:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Layout { $($id),* }

        impl Layout {
            /// Takes a name in lower case. Where a name has two rows, the first is for inputs.
            #[allow(unreachable_patterns)]
            pub fn from_name(name: &str) -> Option<Layout> {
                match name {
                    $($name $(| $alias)* => Some(Layout::$id),)*
                    _ => None,
                }
            }

            pub fn row(self) -> &'static LayoutRow {
                use LayoutEffect::*;
                static ROWS: &[LayoutRow] = &[$(LayoutRow {
                    name: $name,
                    takes_value: $value,
                    places: Places(0 $(| Places::$place.0)*),
                    effect: $effect,
                    gate: $gate,
                }),*];
                &ROWS[self as usize]
            }
        }
    };
}

const VALUE: bool = true;
const BARE: bool = false;
const SPIRV: Gate = Gate::OPEN.for_apis(Apis::Spirv);
const PIXEL: Stages = Stages::Fragment;
const XFB: Gate = ENHANCED_LAYOUTS.in_stages(VERTEX_STAGES);
const EVALUATION: Gate = Gate::OPEN.in_stages(Stages::TessEvaluation);
const EMITTING: Gate = Gate::OPEN.in_stages(Stages::Geometry.or(Stages::Mesh));
const MESH: Gate = Gate::OPEN.in_stages(Stages::Mesh);
const IMAGES: &[glisten_caps::GlslExtension] = &[ARB_shader_image_load_store, ARB_bindless_texture];
const SIZED_FORMAT: Gate = Gate::since(420, NEVER).or(IMAGES);
const INTERLOCK: Gate = Gate::extension(&[ARB_fragment_shader_interlock]).in_stages(PIXEL);
const RATE_INTERLOCK: Gate = Gate::extension(&[NV_shading_rate_image]).in_stages(PIXEL);
const DERIVATIVES: Gate =
    Gate::extension(&[KHR_compute_shader_derivatives]).in_stages(Stages::WORKGROUP);
const DERIVATIVES_NV: Gate =
    Gate::extension(&[NV_compute_shader_derivatives]).in_stages(Stages::Compute);
const EARLY_AND_LATE: Gate =
    Gate::extension(&[AMD_shader_early_and_late_fragment_tests]).in_stages(PIXEL);
const TILE_IMAGE: Gate = Gate::extension(&[EXT_shader_tile_image]).in_stages(PIXEL);
const TILE_SHADING: Gate = Gate::extension(&[QCOM_tile_shading]);
const QUAD_CONTROL: Gate = Gate::extension(&[EXT_shader_quad_control]).in_stages(PIXEL);
const REFERENCE: Gate = Gate::extension(&[EXT_buffer_reference]);
const HEAP: Gate = Gate::extension(&[EXT_descriptor_heap]).for_apis(Apis::Vulkan);
const BANKS: Gate = Gate::extension(&[NV_push_constant_bank]);
const GPU_SHADER_5: &[glisten_caps::GlslExtension] = &[ARB_gpu_shader5, NV_gpu_shader5];

layouts! {
    formats {
        Gate::since(420, 310).or(IMAGES) => Rgba32f "rgba32f" Rgba16f "rgba16f" R32f "r32f" Rgba8 "rgba8"
            Rgba8Snorm "rgba8_snorm" Rgba32i "rgba32i" Rgba16i "rgba16i" Rgba8i "rgba8i" R32i "r32i"
            Rgba32ui "rgba32ui" Rgba16ui "rgba16ui" Rgba8ui "rgba8ui" R32ui "r32ui";
        Gate::since(420, NEVER).or(IMAGES) => Rg32f "rg32f" Rg16f "rg16f" R11fG11fB10f "r11f_g11f_b10f" R16f "r16f"
            Rgba16 "rgba16" Rgb10A2 "rgb10_a2" Rg16 "rg16" Rg8 "rg8" R16 "r16" R8 "r8" Rgba16Snorm "rgba16_snorm"
            Rg16Snorm "rg16_snorm" Rg8Snorm "rg8_snorm" R16Snorm "r16_snorm" R8Snorm "r8_snorm" Rg32i "rg32i"
            Rg16i "rg16i" Rg8i "rg8i" R16i "r16i" R8i "r8i" Rgb10a2ui "rgb10_a2ui" Rg32ui "rg32ui" Rg16ui "rg16ui"
            Rg8ui "rg8ui" R16ui "r16ui" R8ui "r8ui";
        Gate::extension(&[EXT_shader_image_int64]) => R64i "r64i" R64ui "r64ui";
    }
    Size1x8 "size1x8" BARE [] Special, SIZED_FORMAT;
    Size1x16 "size1x16" BARE [] Special, SIZED_FORMAT;
    Size1x32 "size1x32" BARE [] Special, SIZED_FORMAT;
    Size2x32 "size2x32" BARE [] Special, SIZED_FORMAT;
    Size4x32 "size4x32" BARE [] Special, SIZED_FORMAT;
    Location "location" VALUE [INPUT OUTPUT UNIFORM_VARIABLE LOCATED SUBROUTINE_UNIFORM] Decorate(Decoration::Location), Gate::OPEN;
    Component "component" VALUE [IN_VARIABLE IN_MEMBER OUT_VARIABLE OUT_MEMBER] Decorate(Decoration::Component), ENHANCED_LAYOUTS;
    Index "index" VALUE [OUT_VARIABLE] Decorate(Decoration::Index), Gate::since(330, NEVER).or(&[ARB_explicit_attrib_location, ARB_separate_shader_objects, EXT_blend_func_extended]).in_stages(PIXEL);
    SubroutineIndex "index" VALUE [SUBROUTINE] Special, Gate::since(430, NEVER).or(&[ARB_explicit_uniform_location]);
    Binding "binding" VALUE [BLOCK UNIFORM_VARIABLE] Decorate(Decoration::Binding), Gate::since(420, 310).or(&[ARB_shading_language_420pack, ARB_shader_atomic_counters, ARB_shader_storage_buffer_object]);
    Set "set" VALUE [BLOCK UNIFORM_VARIABLE] Decorate(Decoration::DescriptorSet), Gate::OPEN;
    InputAttachmentIndex "input_attachment_index" VALUE [UNIFORM_VARIABLE] Decorate(Decoration::InputAttachmentIndex), VULKAN.in_stages(PIXEL);
    PushConstant "push_constant" BARE [BLOCK] Special, VULKAN;
    Bank "bank" VALUE [BLOCK] Decorate(Decoration::BankNV), BANKS;
    MemberOffset "member_offset" VALUE [BLOCK] Decorate(Decoration::MemberOffsetNV), BANKS;
    ShaderRecord "shaderrecordext" "shaderrecordnv" BARE [BLOCK] Special, Gate::extension(&[EXT_ray_tracing, NV_ray_tracing]).in_stages(RAY_STAGES);
    HitObjectRecord "hitobjectshaderrecordext" BARE [BLOCK] Special, Gate::extension(&[EXT_shader_invocation_reorder]);
    HitObjectRecordNv "hitobjectshaderrecordnv" BARE [BLOCK] Special, Gate::extension(&[NV_shader_invocation_reorder]);
    BufferReference "buffer_reference" BARE [BLOCK] Special, REFERENCE;
    BufferReferenceAlign "buffer_reference_align" VALUE [BLOCK] Special, REFERENCE;
    DescriptorHeap "descriptor_heap" BARE [BLOCK UNIFORM_VARIABLE] Special, HEAP;
    DescriptorStride "descriptor_stride" VALUE [BLOCK UNIFORM_VARIABLE] Special, HEAP;
    BufferType "buffer_type" BARE [BLOCK] Special, STRUCTURED_HEAP;
    HeapOffset "heap_offset" VALUE [HEAP] Special, STRUCTURED_HEAP;
    DescriptorSize "descriptor_size" VALUE [HEAP_MEMBER] Special, STRUCTURED_HEAP;
    ConstantId "constant_id" VALUE [CONSTANT] Special, SPIRV;
    Shared "shared" BARE [BLOCK BLOCK_DEFAULT] Special, Gate::OPEN.for_apis(Apis::NotVulkan);
    Packed "packed" BARE [BLOCK BLOCK_DEFAULT] Special, Gate::OPEN.for_apis(Apis::NotVulkan);
    Std140 "std140" BARE [BLOCK BLOCK_DEFAULT] Special, Gate::OPEN;
    Std430 "std430" BARE [BLOCK BLOCK_DEFAULT] Special, Gate::since(430, 310).or(&[ARB_shader_storage_buffer_object, EXT_scalar_block_layout]);
    Scalar "scalar" BARE [BLOCK BLOCK_DEFAULT] Special, Gate::extension(&[EXT_scalar_block_layout]).for_apis(Apis::Vulkan);
    RowMajor "row_major" BARE [HEAP BLOCK BLOCK_MEMBER BLOCK_DEFAULT] Special, Gate::OPEN;
    ColumnMajor "column_major" BARE [HEAP BLOCK BLOCK_MEMBER BLOCK_DEFAULT] Special, Gate::OPEN;
    Offset "offset" VALUE [BLOCK_MEMBER UNIFORM_VARIABLE] Special, Gate::OPEN;
    Align "align" VALUE [BLOCK BLOCK_MEMBER] Special, Gate::OPEN;
    BindlessSampler "bindless_sampler" BARE [UNIFORM_VARIABLE BLOCK_DEFAULT] Special, BINDLESS;
    BindlessImage "bindless_image" BARE [UNIFORM_VARIABLE BLOCK_DEFAULT] Special, BINDLESS;
    BoundSampler "bound_sampler" BARE [UNIFORM_VARIABLE BLOCK_DEFAULT] Special, BINDLESS;
    BoundImage "bound_image" BARE [UNIFORM_VARIABLE BLOCK_DEFAULT] Special, BINDLESS;
    TileAttachment "tile_attachmentqcom" BARE [UNIFORM_VARIABLE] Special, TILE_SHADING;

    XfbBuffer "xfb_buffer" VALUE [OUTPUT STAGE_OUTPUT] Special, XFB;
    XfbStride "xfb_stride" VALUE [OUTPUT STAGE_OUTPUT] Special, XFB;
    XfbOffset "xfb_offset" VALUE [OUTPUT] Decorate(Decoration::Offset), XFB;
    Stream "stream" VALUE [OUTPUT STAGE_OUTPUT] Special, Gate::since(150, NEVER).in_stages(Stages::Geometry);
    Passthrough "passthrough" BARE [INPUT] Decorate(Decoration::PassthroughNV), Gate::extension(&[NV_geometry_shader_passthrough]).in_stages(Stages::Geometry);
    ViewportRelative "viewport_relative" BARE [OUT_VARIABLE OUT_MEMBER] Decorate(Decoration::ViewportRelativeNV), Gate::extension(&[NV_viewport_array2]).in_stages(VERTEX_STAGES);
    SecondaryViewOffset "secondary_view_offset" VALUE [OUT_VARIABLE OUT_MEMBER] Decorate(Decoration::SecondaryViewportRelativeNV), Gate::extension(&[NV_stereo_view_rendering]).in_stages(VERTEX_STAGES);
    NumViews "num_views" VALUE [STAGE_INPUT] Special, Gate::extension(&[OVR_multiview, OVR_multiview2]).in_stages(Stages::Vertex);

    LocalSizeX "local_size_x" VALUE [STAGE_INPUT] LocalSize(0), WORKGROUP;
    LocalSizeY "local_size_y" VALUE [STAGE_INPUT] LocalSize(1), WORKGROUP;
    LocalSizeZ "local_size_z" VALUE [STAGE_INPUT] LocalSize(2), WORKGROUP;
    LocalSizeXId "local_size_x_id" VALUE [STAGE_INPUT] LocalSizeId(0), WORKGROUP.for_apis(Apis::Spirv);
    LocalSizeYId "local_size_y_id" VALUE [STAGE_INPUT] LocalSizeId(1), WORKGROUP.for_apis(Apis::Spirv);
    LocalSizeZId "local_size_z_id" VALUE [STAGE_INPUT] LocalSizeId(2), WORKGROUP.for_apis(Apis::Spirv);
    DerivativeQuadsNv "derivative_group_quadsnv" BARE [STAGE_INPUT] Mode(ExecutionMode::DerivativeGroupQuadsKHR), DERIVATIVES_NV;
    DerivativeLinearNv "derivative_group_linearnv" BARE [STAGE_INPUT] Mode(ExecutionMode::DerivativeGroupLinearKHR), DERIVATIVES_NV;
    DerivativeQuads "derivative_group_quadskhr" BARE [STAGE_INPUT] Mode(ExecutionMode::DerivativeGroupQuadsKHR), DERIVATIVES;
    DerivativeLinear "derivative_group_linearkhr" BARE [STAGE_INPUT] Mode(ExecutionMode::DerivativeGroupLinearKHR), DERIVATIVES;
    TileRateX "shading_rate_xqcom" VALUE [STAGE_INPUT] Special, TILE_SHADING.in_stages(Stages::Compute);
    TileRateY "shading_rate_yqcom" VALUE [STAGE_INPUT] Special, TILE_SHADING.in_stages(Stages::Compute);
    TileRateZ "shading_rate_zqcom" VALUE [STAGE_INPUT] Special, TILE_SHADING.in_stages(Stages::Compute);
    PrimitiveCulling "primitive_culling" BARE [ALONE] Special, Gate::extension(&[EXT_ray_flags_primitive_culling]);

    Vertices "vertices" VALUE [STAGE_OUTPUT] Mode(ExecutionMode::OutputVertices), Gate::OPEN.in_stages(Stages::TessControl);
    Quads "quads" BARE [STAGE_INPUT] Mode(ExecutionMode::Quads), EVALUATION;
    Isolines "isolines" BARE [STAGE_INPUT] Mode(ExecutionMode::Isolines), EVALUATION;
    EqualSpacing "equal_spacing" BARE [STAGE_INPUT] Mode(ExecutionMode::SpacingEqual), EVALUATION;
    EvenSpacing "fractional_even_spacing" BARE [STAGE_INPUT] Mode(ExecutionMode::SpacingFractionalEven), EVALUATION;
    OddSpacing "fractional_odd_spacing" BARE [STAGE_INPUT] Mode(ExecutionMode::SpacingFractionalOdd), EVALUATION;
    Clockwise "cw" BARE [STAGE_INPUT] Mode(ExecutionMode::VertexOrderCw), EVALUATION;
    CounterClockwise "ccw" BARE [STAGE_INPUT] Mode(ExecutionMode::VertexOrderCcw), EVALUATION;
    PointMode "point_mode" BARE [STAGE_INPUT] Mode(ExecutionMode::PointMode), EVALUATION;
    Points "points" BARE [STAGE_INPUT] Mode(ExecutionMode::InputPoints), GEOMETRY;
    Lines "lines" BARE [STAGE_INPUT] Mode(ExecutionMode::InputLines), GEOMETRY;
    LinesAdjacency "lines_adjacency" BARE [STAGE_INPUT] Mode(ExecutionMode::InputLinesAdjacency), GEOMETRY;
    Triangles "triangles" BARE [STAGE_INPUT] Mode(ExecutionMode::Triangles), Gate::OPEN.in_stages(Stages::Geometry.or(Stages::TessEvaluation));
    TrianglesAdjacency "triangles_adjacency" BARE [STAGE_INPUT] Mode(ExecutionMode::InputTrianglesAdjacency), GEOMETRY;
    Invocations "invocations" VALUE [STAGE_INPUT] Mode(ExecutionMode::Invocations), Gate::since(400, 310).or(GPU_SHADER_5).in_stages(Stages::Geometry);
    OutputPoints "points" BARE [STAGE_OUTPUT] Mode(ExecutionMode::OutputPoints), EMITTING;
    OutputLines "lines" BARE [STAGE_OUTPUT] Mode(ExecutionMode::OutputLinesEXT), MESH;
    OutputTriangles "triangles" BARE [STAGE_OUTPUT] Mode(ExecutionMode::OutputTrianglesEXT), MESH;
    LineStrip "line_strip" BARE [STAGE_OUTPUT] Mode(ExecutionMode::OutputLineStrip), GEOMETRY;
    TriangleStrip "triangle_strip" BARE [STAGE_OUTPUT] Mode(ExecutionMode::OutputTriangleStrip), GEOMETRY;
    MaxVertices "max_vertices" VALUE [STAGE_OUTPUT] Mode(ExecutionMode::OutputVertices), EMITTING;
    MaxPrimitives "max_primitives" VALUE [STAGE_OUTPUT] Mode(ExecutionMode::OutputPrimitivesEXT), MESH;

    OriginUpperLeft "origin_upper_left" BARE [IN_VARIABLE] ModeOf("gl_FragCoord", ExecutionMode::OriginUpperLeft), FRAGMENT_COORDINATES;
    PixelCenterInteger "pixel_center_integer" BARE [IN_VARIABLE] ModeOf("gl_FragCoord", ExecutionMode::PixelCenterInteger), FRAGMENT_COORDINATES;
    DepthAny "depth_any" BARE [OUT_VARIABLE] ModeOf("gl_FragDepth", ExecutionMode::DepthReplacing), CONSERVATIVE_DEPTH;
    DepthGreater "depth_greater" BARE [OUT_VARIABLE] ModeOf("gl_FragDepth", ExecutionMode::DepthGreater), CONSERVATIVE_DEPTH;
    DepthLess "depth_less" BARE [OUT_VARIABLE] ModeOf("gl_FragDepth", ExecutionMode::DepthLess), CONSERVATIVE_DEPTH;
    DepthUnchanged "depth_unchanged" BARE [OUT_VARIABLE] ModeOf("gl_FragDepth", ExecutionMode::DepthUnchanged), CONSERVATIVE_DEPTH;
    StencilUnchangedFront "stencil_ref_unchanged_front_amd" BARE [OUT_VARIABLE] ModeOf("gl_FragStencilRefARB", ExecutionMode::StencilRefUnchangedFrontAMD), EARLY_AND_LATE;
    StencilGreaterFront "stencil_ref_greater_front_amd" BARE [OUT_VARIABLE] ModeOf("gl_FragStencilRefARB", ExecutionMode::StencilRefGreaterFrontAMD), EARLY_AND_LATE;
    StencilLessFront "stencil_ref_less_front_amd" BARE [OUT_VARIABLE] ModeOf("gl_FragStencilRefARB", ExecutionMode::StencilRefLessFrontAMD), EARLY_AND_LATE;
    StencilUnchangedBack "stencil_ref_unchanged_back_amd" BARE [OUT_VARIABLE] ModeOf("gl_FragStencilRefARB", ExecutionMode::StencilRefUnchangedBackAMD), EARLY_AND_LATE;
    StencilGreaterBack "stencil_ref_greater_back_amd" BARE [OUT_VARIABLE] ModeOf("gl_FragStencilRefARB", ExecutionMode::StencilRefGreaterBackAMD), EARLY_AND_LATE;
    StencilLessBack "stencil_ref_less_back_amd" BARE [OUT_VARIABLE] ModeOf("gl_FragStencilRefARB", ExecutionMode::StencilRefLessBackAMD), EARLY_AND_LATE;
    OverrideCoverage "override_coverage" BARE [OUT_VARIABLE] Decorate(Decoration::OverrideCoverageNV), Gate::extension(&[NV_sample_mask_override_coverage]).in_stages(PIXEL);
    EarlyFragmentTests "early_fragment_tests" BARE [STAGE_INPUT] Mode(ExecutionMode::EarlyFragmentTests), Gate::since(420, 310).or(IMAGES).in_stages(PIXEL);
    EarlyAndLateTests "early_and_late_fragment_tests_amd" BARE [STAGE_INPUT] Mode(ExecutionMode::EarlyAndLateFragmentTestsAMD), EARLY_AND_LATE;
    PostDepthCoverage "post_depth_coverage" BARE [STAGE_INPUT] Mode(ExecutionMode::PostDepthCoverage), Gate::extension(&[ARB_post_depth_coverage, EXT_post_depth_coverage]).in_stages(PIXEL);
    PixelOrdered "pixel_interlock_ordered" BARE [STAGE_INPUT] Mode(ExecutionMode::PixelInterlockOrderedEXT), INTERLOCK;
    PixelUnordered "pixel_interlock_unordered" BARE [STAGE_INPUT] Mode(ExecutionMode::PixelInterlockUnorderedEXT), INTERLOCK;
    SampleOrdered "sample_interlock_ordered" BARE [STAGE_INPUT] Mode(ExecutionMode::SampleInterlockOrderedEXT), INTERLOCK;
    SampleUnordered "sample_interlock_unordered" BARE [STAGE_INPUT] Mode(ExecutionMode::SampleInterlockUnorderedEXT), INTERLOCK;
    ShadingRateOrdered "shading_rate_interlock_ordered" BARE [STAGE_INPUT] Mode(ExecutionMode::ShadingRateInterlockOrderedEXT), RATE_INTERLOCK;
    ShadingRateUnordered "shading_rate_interlock_unordered" BARE [STAGE_INPUT] Mode(ExecutionMode::ShadingRateInterlockUnorderedEXT), RATE_INTERLOCK;
    NonCoherentColor "non_coherent_color_attachment_readext" BARE [STAGE_INPUT] Mode(ExecutionMode::NonCoherentColorAttachmentReadEXT), TILE_IMAGE;
    NonCoherentDepth "non_coherent_depth_attachment_readext" BARE [STAGE_INPUT] Mode(ExecutionMode::NonCoherentDepthAttachmentReadEXT), TILE_IMAGE;
    NonCoherentStencil "non_coherent_stencil_attachment_readext" BARE [STAGE_INPUT] Mode(ExecutionMode::NonCoherentStencilAttachmentReadEXT), TILE_IMAGE;
    NonCoherentTile "non_coherent_attachment_readqcom" BARE [STAGE_INPUT] Mode(ExecutionMode::NonCoherentTileAttachmentReadQCOM), TILE_SHADING.in_stages(PIXEL);
    QuadDerivatives "quad_derivatives" BARE [STAGE_INPUT] Mode(ExecutionMode::QuadDerivativesKHR), QUAD_CONTROL;
    FullQuads "full_quads" BARE [STAGE_INPUT] Mode(ExecutionMode::RequireFullQuadsKHR), QUAD_CONTROL;
    BlendSupport "blend_support_all_equations" "blend_support_multiply" "blend_support_screen" "blend_support_overlay"
        "blend_support_darken" "blend_support_lighten" "blend_support_colordodge" "blend_support_colorburn"
        "blend_support_hardlight" "blend_support_softlight" "blend_support_difference" "blend_support_exclusion"
        "blend_support_hsl_hue" "blend_support_hsl_saturation" "blend_support_hsl_color" "blend_support_hsl_luminosity"
        BARE [STAGE_OUTPUT] Special, Gate::since(NEVER, 320).or(&[KHR_blend_equation_advanced]).in_stages(PIXEL);
    Yuv "yuv" BARE [OUT_VARIABLE] Special, Gate::extension(&[EXT_YUV_target]).in_stages(PIXEL);
}

use Layout as L;

impl Layout {
    pub const PACKINGS: &[L] = &[L::Shared, L::Packed, L::Std140, L::Std430, L::Scalar];
    pub const MAJORS: &[L] = &[L::RowMajor, L::ColumnMajor];
    pub const INPUT_PRIMITIVES: &[L] = &[
        L::Points,
        L::Lines,
        L::LinesAdjacency,
        L::Triangles,
        L::TrianglesAdjacency,
        L::Quads,
        L::Isolines,
    ];
    pub const OUTPUT_PRIMITIVES: &[L] = &[
        L::OutputPoints,
        L::OutputLines,
        L::OutputTriangles,
        L::LineStrip,
        L::TriangleStrip,
    ];
    pub const SPACINGS: &[L] = &[L::EqualSpacing, L::EvenSpacing, L::OddSpacing];
    pub const WINDINGS: &[L] = &[L::Clockwise, L::CounterClockwise];
    pub const DEPTHS: &[L] = &[
        L::DepthAny,
        L::DepthGreater,
        L::DepthLess,
        L::DepthUnchanged,
    ];
    pub const DERIVATIVES: &[L] = &[
        L::DerivativeQuads,
        L::DerivativeLinear,
        L::DerivativeQuadsNv,
        L::DerivativeLinearNv,
    ];
    pub const TILE_RATES: [L; 3] = [L::TileRateX, L::TileRateY, L::TileRateZ];
    /// A stage has at most one id of each of these sets.
    pub const EXCLUSIVE: &[&[L]] = &[
        L::INPUT_PRIMITIVES,
        L::OUTPUT_PRIMITIVES,
        L::SPACINGS,
        L::WINDINGS,
        L::DEPTHS,
        L::DERIVATIVES,
        &[
            L::PixelOrdered,
            L::PixelUnordered,
            L::SampleOrdered,
            L::SampleUnordered,
            L::ShadingRateOrdered,
            L::ShadingRateUnordered,
        ],
    ];

    /// What the same name means beside `out`.
    pub fn for_output(self) -> Layout {
        match self {
            L::Points => L::OutputPoints,
            L::Lines => L::OutputLines,
            L::Triangles => L::OutputTriangles,
            other => other,
        }
    }

    /// The format that a `size*` id means on an image with these components. Other ids stay.
    pub fn with_texel(self, texel: glisten_ir::Scalar) -> Layout {
        let [float, signed, unsigned] = match self {
            L::Size1x8 => [L::R8, L::R8i, L::R8ui],
            L::Size1x16 => [L::R16f, L::R16i, L::R16ui],
            L::Size1x32 => [L::R32f, L::R32i, L::R32ui],
            L::Size2x32 => [L::Rg32f, L::Rg32i, L::Rg32ui],
            L::Size4x32 => [L::Rgba32f, L::Rgba32i, L::Rgba32ui],
            other => return other,
        };
        match texel.class() {
            glisten_ir::Class::Float => float,
            glisten_ir::Class::Signed => signed,
            _ => unsigned,
        }
    }

    /// How many vertices a primitive has.
    pub fn vertex_count(self) -> u32 {
        match self {
            L::Lines | L::OutputLines => 2,
            L::Triangles | L::OutputTriangles => 3,
            L::LinesAdjacency => 4,
            L::TrianglesAdjacency => 6,
            _ => 1,
        }
    }
}
