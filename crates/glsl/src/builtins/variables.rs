//! The `gl_*` variables, blocks and structs.

use glisten_caps::{GlslExtension::*, Stages};
use glisten_grammar::BuiltIn;

use crate::dialect::{Apis, Gate, NEVER};
use crate::gates::*;
use crate::tree::{Flag, Storage, Variable};

/// The rows of a name: one for each set of stages in which it differs.
pub fn variable(name: &str) -> impl Iterator<Item = &'static Variable> {
    all_variables().filter(move |row| row.name == name)
}

pub fn all_variables() -> impl Iterator<Item = &'static Variable> {
    VARIABLES.iter().copied().flatten()
}

/// The instances of blocks. One that is named `_` has no name.
pub fn block_instances() -> impl Iterator<Item = &'static Variable> {
    BLOCKS.iter().copied().flatten()
}

/// The members of a block or struct; none for any other type.
pub fn members(ty: &str) -> impl Iterator<Item = &'static Variable> + use<> {
    let groups = AGGREGATES
        .iter()
        .find(|(name, _)| *name == ty)
        .map_or(&[][..], |(_, groups)| groups);
    groups.iter().copied().flatten()
}

/// Where a variable may be declared again, to give it a size or qualifiers.
pub fn redeclaration_gate(name: &str) -> Option<Gate> {
    Some(match name {
        "gl_FragCoord" => FRAGMENT_COORDINATES,
        "gl_FragDepth" => CONSERVATIVE_DEPTH,
        "gl_Layer" => Gate::extension(&[NV_viewport_array2, NV_stereo_view_rendering]),
        "gl_Color" | "gl_SecondaryColor" => Gate::since(130, NEVER).in_stages(Stages::Fragment),
        "gl_FrontColor" | "gl_BackColor" | "gl_FrontSecondaryColor" | "gl_BackSecondaryColor" => {
            Gate::since(130, NEVER)
        }
        "gl_Position" | "gl_PointSize" | "gl_ClipVertex" | "gl_FogFragCoord" => {
            Gate::extension(&[ARB_separate_shader_objects])
        }
        "gl_TexCoord"
        | "gl_ClipDistance"
        | "gl_CullDistance"
        | "gl_SampleMask"
        | "gl_FragStencilRefARB"
        | "gl_ShadingRateEXT"
        | "gl_PrimitiveShadingRateEXT"
        | "gl_PrimitiveIndicesNV"
        | "gl_PrimitivePointIndicesEXT"
        | "gl_PrimitiveLineIndicesEXT"
        | "gl_PrimitiveTriangleIndicesEXT" => Gate::OPEN,
        _ => return None,
    })
}

/// Groups of variables, each with its gate and its storage.
type Rows = &'static [&'static [Variable]];

macro_rules! rows {
    (@built_in) => { None };
    (@built_in $name:ident) => { Some(BuiltIn::$name) };
    ($($gate:expr, $storage:ident => $(
        $ty:ident $name:tt $([$($size:tt)?])* $(= $built_in:ident)? $(+ $flag:ident)*
    ),+;)*) => {
        &[$({
            const GATE: &Gate = &$gate;
            &[$(Variable {
                name: stringify!($name),
                storage: Storage::$storage,
                ty: stringify!($ty),
                sizes: &[$(stringify!($($size)?)),*],
                built_in: rows!(@built_in $($built_in)?),
                flags: &[$(Flag::$flag),*],
                gate: GATE,
            }),+]
        }),*]
    };
}

const VERTEX: Stages = Stages::Vertex;
const PIXEL: Stages = Stages::Fragment;
const GRAPHICS: Stages = VERTEX_STAGES.or(PIXEL).or(MESH_STAGES);
const SUBGROUP: Gate = Gate::extension(&[KHR_shader_subgroup_basic]);
const CLIP: Gate = Gate::since(130, NEVER);
const CULL: Gate = Gate::since(450, NEVER);
const LAYERED: Gate = Gate::extension(&[ARB_shader_viewport_layer_array, NV_viewport_array2]);
const STEREO: Gate = Gate::extension(&[NV_stereo_view_rendering]);
const PER_VIEW: Gate = Gate::extension(&[NVX_multiview_per_view_attributes]);
const SHADING_RATE: Gate = Gate::extension(&[EXT_fragment_shading_rate]);
const DUAL_SOURCE: Gate = Gate::extension(&[EXT_blend_func_extended]).in_stages(PIXEL);
const ES_GEOMETRY: &[glisten_caps::GlslExtension] = &[EXT_geometry_shader, OES_geometry_shader];
const RAY: Gate = Gate::extension(&[EXT_ray_tracing, NV_ray_tracing]);

static BLOCKS: Rows = rows! {
    Gate::OPEN.in_stages(LAST_VERTEX_STAGES), Out => gl_PerVertex _;
    Gate::OPEN.in_stages(Stages::TessControl), Out => gl_PerVertex gl_out[];
    Gate::OPEN.in_stages(TESSELLATION_STAGES.or(Stages::Geometry)), In => gl_PerVertex gl_in[];
    Gate::extension(&[NV_geometry_shader_passthrough]).in_stages(Stages::Geometry), In => gl_PerVertex _;
    LEGACY.in_stages(PIXEL), In => gl_PerFragment _;
    MESH_NV.in_stages(Stages::Mesh), Out => gl_MeshPerVertexNV gl_MeshVerticesNV[],
        gl_MeshPerPrimitiveNV gl_MeshPrimitivesNV[] + PerPrimitiveNv;
    MESH_EXT.in_stages(Stages::Mesh), Out => gl_MeshPerVertexEXT gl_MeshVerticesEXT[],
        gl_MeshPerPrimitiveEXT gl_MeshPrimitivesEXT[] + PerPrimitive;
};

// A member whose storage is `Out` is absent from an input block.
static AGGREGATES: &[(&str, Rows)] = &[
    (
        "gl_PerVertex",
        rows! {
            Gate::OPEN, None => vec4 gl_Position = Position, float gl_PointSize = PointSize;
            CLIP, None => float gl_ClipDistance[] = ClipDistance;
            CULL, None => float gl_CullDistance[] = CullDistance;
            LEGACY, None => vec4 gl_ClipVertex, vec4 gl_FrontColor, vec4 gl_BackColor, vec4 gl_FrontSecondaryColor,
                vec4 gl_BackSecondaryColor, vec4 gl_TexCoord[], float gl_FogFragCoord;
            Gate::extension(&[NV_viewport_array2]).in_stages(Stages::TessControl), Out =>
                int gl_ViewportMask[] = ViewportMaskNV;
            STEREO.in_stages(Stages::TessControl), Out => int gl_SecondaryViewportMaskNV[] = SecondaryViewportMaskNV;
            STEREO.in_stages(Stages::TessControl), Out => vec4 gl_SecondaryPositionNV = SecondaryPositionNV;
            STEREO, In => vec4 gl_SecondaryPositionNV = SecondaryPositionNV;
            PER_VIEW.in_stages(Stages::TessControl), Out => vec4 gl_PositionPerViewNV[] = PositionPerViewNV,
                int gl_ViewportMaskPerViewNV[] = ViewportMaskPerViewNV;
            PER_VIEW, In => vec4 gl_PositionPerViewNV[] = PositionPerViewNV;
        },
    ),
    (
        "gl_PerFragment",
        rows! {
            LEGACY, None => float gl_FogFragCoord, vec4 gl_TexCoord[], vec4 gl_Color, vec4 gl_SecondaryColor;
        },
    ),
    (
        "gl_MeshPerVertexEXT",
        rows! {
            Gate::OPEN, None => vec4 gl_Position = Position, float gl_PointSize = PointSize,
                float gl_ClipDistance[] = ClipDistance, float gl_CullDistance[] = CullDistance;
        },
    ),
    (
        "gl_MeshPerPrimitiveEXT",
        rows! {
            Gate::OPEN, None => int gl_PrimitiveID = PrimitiveId, int gl_Layer = Layer,
                int gl_ViewportIndex = ViewportIndex, bool gl_CullPrimitiveEXT = CullPrimitiveEXT;
            SHADING_RATE, None => int gl_PrimitiveShadingRateEXT = PrimitiveShadingRateKHR;
        },
    ),
    (
        "gl_MeshPerVertexNV",
        rows! {
            Gate::OPEN, None => vec4 gl_Position = Position, float gl_PointSize = PointSize,
                float gl_ClipDistance[] = ClipDistance, float gl_CullDistance[] = CullDistance,
                vec4 gl_PositionPerViewNV[] = PositionPerViewNV + PerView,
                float gl_ClipDistancePerViewNV[][] = ClipDistancePerViewNV + PerView,
                float gl_CullDistancePerViewNV[][] = CullDistancePerViewNV + PerView;
        },
    ),
    (
        "gl_MeshPerPrimitiveNV",
        rows! {
            Gate::OPEN, None => int gl_PrimitiveID = PrimitiveId, int gl_Layer = Layer,
                int gl_ViewportIndex = ViewportIndex, int gl_ViewportMask[] = ViewportMaskNV,
                int gl_LayerPerViewNV[] = LayerPerViewNV + PerView,
                int gl_ViewportMaskPerViewNV[][] = ViewportMaskPerViewNV + PerView;
        },
    ),
    (
        "gl_DepthRangeParameters",
        rows! { Gate::OPEN, None => float near, float far, float diff; },
    ),
    (
        "gl_PointParameters",
        rows! {
            LEGACY, None => float size, float sizeMin, float sizeMax, float fadeThresholdSize,
                float distanceConstantAttenuation, float distanceLinearAttenuation, float distanceQuadraticAttenuation;
        },
    ),
    (
        "gl_MaterialParameters",
        rows! {
            LEGACY, None => vec4 emission, vec4 ambient, vec4 diffuse, vec4 specular, float shininess;
        },
    ),
    (
        "gl_LightSourceParameters",
        rows! {
            LEGACY, None => vec4 ambient, vec4 diffuse, vec4 specular, vec4 position, vec4 halfVector,
                vec3 spotDirection, float spotExponent, float spotCutoff, float spotCosCutoff,
                float constantAttenuation, float linearAttenuation, float quadraticAttenuation;
        },
    ),
    (
        "gl_LightModelParameters",
        rows! { LEGACY, None => vec4 ambient; },
    ),
    (
        "gl_LightModelProducts",
        rows! { LEGACY, None => vec4 sceneColor; },
    ),
    (
        "gl_LightProducts",
        rows! { LEGACY, None => vec4 ambient, vec4 diffuse, vec4 specular; },
    ),
    (
        "gl_FogParameters",
        rows! { LEGACY, None => vec4 color, float density, float start, float end, float scale; },
    ),
    (
        "gl_TextureFootprint2DNV",
        rows! {
            MODERN, None => uvec2 anchor, uvec2 offset, uvec2 mask, uint lod, uint granularity;
        },
    ),
    (
        "gl_TextureFootprint3DNV",
        rows! {
            MODERN, None => uvec3 anchor, uvec3 offset, uvec2 mask, uint lod, uint granularity;
        },
    ),
];

static VARIABLES: Rows = rows! {
    WORKGROUP, In => uvec3 gl_NumWorkGroups = NumWorkgroups, uvec3 gl_WorkGroupSize = WorkgroupSize,
        uvec3 gl_WorkGroupID = WorkgroupId, uvec3 gl_LocalInvocationID = LocalInvocationId,
        uvec3 gl_GlobalInvocationID = GlobalInvocationId, uint gl_LocalInvocationIndex = LocalInvocationIndex;
    SUBGROUP.in_stages(Stages::WORKGROUP), In => uint gl_NumSubgroups = NumSubgroups, uint gl_SubgroupID = SubgroupId;
    SUBGROUP, In => uint gl_SubgroupSize = SubgroupSize, uint gl_SubgroupInvocationID = SubgroupLocalInvocationId;
    Gate::extension(&[KHR_shader_subgroup_ballot]), In => uvec4 gl_SubgroupEqMask = SubgroupEqMask,
        uvec4 gl_SubgroupGeMask = SubgroupGeMask, uvec4 gl_SubgroupGtMask = SubgroupGtMask,
        uvec4 gl_SubgroupLeMask = SubgroupLeMask, uvec4 gl_SubgroupLtMask = SubgroupLtMask;
    Gate::extension(&[AMD_gcn_shader]), In => int gl_SIMDGroupSizeAMD = SubgroupSize;
    Gate::extension(&[ARB_shader_ballot]), In => uint gl_SubGroupSizeARB = SubgroupSize,
        uint gl_SubGroupInvocationARB = SubgroupLocalInvocationId, uint64_t gl_SubGroupEqMaskARB = SubgroupEqMask,
        uint64_t gl_SubGroupGeMaskARB = SubgroupGeMask, uint64_t gl_SubGroupGtMaskARB = SubgroupGtMask,
        uint64_t gl_SubGroupLeMaskARB = SubgroupLeMask, uint64_t gl_SubGroupLtMaskARB = SubgroupLtMask;
    Gate::extension(&[NV_shader_sm_builtins]), In => uint gl_WarpsPerSMNV = WarpsPerSMNV,
        uint gl_SMCountNV = SMCountNV, uint gl_WarpIDNV = WarpIDNV, uint gl_SMIDNV = SMIDNV;
    Gate::extension(&[ARM_shader_core_builtins]), In => uint gl_CoreIDARM = CoreIDARM,
        uint gl_CoreCountARM = CoreCountARM, uint gl_CoreMaxIDARM = CoreMaxIDARM, uint gl_WarpIDARM = WarpIDARM,
        uint gl_WarpMaxIDARM = WarpMaxIDARM;
    Gate::extension(&[EXT_device_group]), In => int gl_DeviceIndex = DeviceIndex;
    Gate::extension(&[EXT_multiview]).in_stages(GRAPHICS), In => int gl_ViewIndex = ViewIndex;
    Gate::extension(&[OVR_multiview, OVR_multiview2]).in_stages(GRAPHICS), In => uint gl_ViewID_OVR = ViewIndex;
    Gate::extension(&[QCOM_tile_shading]).in_stages(PIXEL.or(Stages::Compute)), In =>
        uvec2 gl_TileOffsetQCOM = TileOffsetQCOM, uvec3 gl_TileDimensionQCOM = TileDimensionQCOM,
        uvec2 gl_TileApronSizeQCOM = TileApronSizeQCOM;

    VULKAN.in_stages(VERTEX), In => int gl_VertexIndex = VertexIndex, int gl_InstanceIndex = InstanceIndex;
    Gate::since(130, 300).in_stages(VERTEX).for_apis(Apis::NotVulkan), In => int gl_VertexID = VertexId;
    Gate::since(140, 300).or(&[ARB_draw_instanced, EXT_draw_instanced]).in_stages(VERTEX).for_apis(Apis::NotVulkan), In =>
        int gl_InstanceID = InstanceId;
    Gate::extension(&[ARB_draw_instanced]).in_stages(VERTEX).for_apis(Apis::NotVulkan), In =>
        int gl_InstanceIDARB = InstanceId;
    Gate::since(460, NEVER).in_stages(VERTEX), In => int gl_BaseVertex = BaseVertex, int gl_BaseInstance = BaseInstance;
    Gate::since(460, NEVER).in_stages(VERTEX.or(MESH_STAGES)), In => int gl_DrawID = DrawIndex;
    Gate::extension(&[ARB_shader_draw_parameters]).in_stages(VERTEX), In => int gl_BaseVertexARB = BaseVertex,
        int gl_BaseInstanceARB = BaseInstance;
    Gate::extension(&[ARB_shader_draw_parameters]).in_stages(VERTEX.or(MESH_STAGES)), In => int gl_DrawIDARB = DrawIndex;
    LAYERED.in_stages(VERTEX.or(TESSELLATION_STAGES)), Out => int gl_Layer = Layer, int gl_ViewportIndex = ViewportIndex;
    Gate::extension(&[NV_viewport_array2]).in_stages(LAST_VERTEX_STAGES), Out => int gl_ViewportMask[] = ViewportMaskNV;
    STEREO.in_stages(LAST_VERTEX_STAGES), Out => vec4 gl_SecondaryPositionNV = SecondaryPositionNV,
        int gl_SecondaryViewportMaskNV[] = SecondaryViewportMaskNV;
    PER_VIEW.in_stages(LAST_VERTEX_STAGES), Out => vec4 gl_PositionPerViewNV[] = PositionPerViewNV,
        int gl_ViewportMaskPerViewNV[] = ViewportMaskPerViewNV;
    SHADING_RATE.in_stages(VERTEX.or(Stages::Geometry)), Out => int gl_PrimitiveShadingRateEXT = PrimitiveShadingRateKHR;

    Gate::OPEN.in_stages(TESSELLATION_STAGES), In => int gl_PatchVerticesIn = PatchVertices, int gl_PrimitiveID = PrimitiveId;
    Gate::OPEN.in_stages(Stages::TessControl), In => int gl_InvocationID = InvocationId;
    Gate::OPEN.in_stages(Stages::TessControl), Out => float gl_TessLevelOuter[4] = TessLevelOuter + Patch,
        float gl_TessLevelInner[2] = TessLevelInner + Patch;
    Gate::since(NEVER, 320).in_stages(Stages::TessControl), Out => vec4 gl_BoundingBox[2] + Patch;
    Gate::extension(&[EXT_primitive_bounding_box]).in_stages(Stages::TessControl), Out => vec4 gl_BoundingBoxEXT[2] + Patch;
    Gate::extension(&[OES_primitive_bounding_box]).in_stages(Stages::TessControl), Out => vec4 gl_BoundingBoxOES[2] + Patch;
    Gate::OPEN.in_stages(Stages::TessEvaluation), In => vec3 gl_TessCoord = TessCoord,
        float gl_TessLevelOuter[4] = TessLevelOuter + Patch, float gl_TessLevelInner[2] = TessLevelInner + Patch;

    GEOMETRY, In => int gl_PrimitiveIDIn = PrimitiveId;
    GEOMETRY, Out => int gl_PrimitiveID = PrimitiveId, int gl_Layer = Layer;
    Gate::since(400, 310).or(&[ARB_gpu_shader5, NV_gpu_shader5]).in_stages(Stages::Geometry), In =>
        int gl_InvocationID = InvocationId;
    Gate::since(410, NEVER).or(&[ARB_viewport_array]).in_stages(Stages::Geometry), Out => int gl_ViewportIndex = ViewportIndex;

    FRAGMENT, In => vec4 gl_FragCoord = FragCoord, bool gl_FrontFacing = FrontFacing, vec2 gl_PointCoord = PointCoord;
    Gate::since(110, 300).in_stages(PIXEL), Out => float gl_FragDepth = FragDepth;
    Gate::extension(&[EXT_frag_depth]).in_stages(PIXEL), Out => float gl_FragDepthEXT = FragDepth;
    FRAGMENT.until(420, 300), Out => vec4 gl_FragColor, vec4 gl_FragData[MaxDrawBuffers];
    DUAL_SOURCE, Out => vec4 gl_SecondaryFragColorEXT, vec4 gl_SecondaryFragDataEXT[MaxDualSourceDrawBuffersEXT];
    CLIP.in_stages(PIXEL), In => float gl_ClipDistance[] = ClipDistance;
    CULL.in_stages(PIXEL), In => float gl_CullDistance[] = CullDistance;
    Gate::since(150, 320).or(ES_GEOMETRY).in_stages(PIXEL), In => int gl_PrimitiveID = PrimitiveId;
    Gate::since(430, 320).or(ES_GEOMETRY).in_stages(PIXEL), In => int gl_Layer = Layer;
    Gate::since(430, NEVER).in_stages(PIXEL), In => int gl_ViewportIndex = ViewportIndex;
    MODERN.in_stages(PIXEL), In => bool gl_HelperInvocation = HelperInvocation;
    Gate::since(400, 320).or(&[ARB_sample_shading, OES_sample_variables]).in_stages(PIXEL), In =>
        int gl_SampleID = SampleId, vec2 gl_SamplePosition = SamplePosition;
    Gate::since(400, 320).or(&[ARB_gpu_shader5, NV_gpu_shader5, OES_sample_variables]).in_stages(PIXEL), In =>
        int gl_SampleMaskIn[] = SampleMask;
    Gate::since(400, 320).or(&[ARB_sample_shading, OES_sample_variables]).in_stages(PIXEL), Out =>
        int gl_SampleMask[] = SampleMask;
    Gate::since(400, 320).or(&[ARB_sample_shading, OES_sample_variables]), Uniform => int gl_NumSamples;
    Gate::extension(&[ARB_shader_stencil_export]).in_stages(PIXEL), Out => int gl_FragStencilRefARB = FragStencilRefEXT;
    SHADING_RATE.in_stages(PIXEL), In => int gl_ShadingRateEXT = ShadingRateKHR;
    Gate::extension(&[EXT_fragment_invocation_density]).in_stages(PIXEL), In => ivec2 gl_FragSizeEXT = FragSizeEXT,
        int gl_FragInvocationCountEXT = FragInvocationCountEXT;
    Gate::extension(&[NV_shading_rate_image]).in_stages(PIXEL), In => ivec2 gl_FragmentSizeNV = FragSizeEXT,
        int gl_InvocationsPerPixelNV = FragInvocationCountEXT;
    Gate::extension(&[NV_conservative_raster_underestimation]).in_stages(PIXEL), In =>
        bool gl_FragFullyCoveredNV = FullyCoveredEXT;
    Gate::extension(&[EXT_fragment_shader_barycentric]).in_stages(PIXEL), In => vec3 gl_BaryCoordEXT = BaryCoordKHR,
        vec3 gl_BaryCoordNoPerspEXT = BaryCoordNoPerspKHR;
    Gate::extension(&[NV_fragment_shader_barycentric]).in_stages(PIXEL), In => vec3 gl_BaryCoordNV = BaryCoordKHR,
        vec3 gl_BaryCoordNoPerspNV = BaryCoordNoPerspKHR;
    Gate::extension(&[AMD_shader_explicit_vertex_parameter]).in_stages(PIXEL), In =>
        vec2 gl_BaryCoordNoPerspAMD = BaryCoordNoPerspAMD, vec2 gl_BaryCoordNoPerspCentroidAMD = BaryCoordNoPerspCentroidAMD,
        vec2 gl_BaryCoordNoPerspSampleAMD = BaryCoordNoPerspSampleAMD, vec2 gl_BaryCoordSmoothAMD = BaryCoordSmoothAMD,
        vec2 gl_BaryCoordSmoothCentroidAMD = BaryCoordSmoothCentroidAMD,
        vec2 gl_BaryCoordSmoothSampleAMD = BaryCoordSmoothSampleAMD, vec3 gl_BaryCoordPullModelAMD = BaryCoordPullModelAMD;

    MESH_EXT.in_stages(Stages::Mesh), Out => uint gl_PrimitivePointIndicesEXT[] = PrimitivePointIndicesEXT,
        uvec2 gl_PrimitiveLineIndicesEXT[] = PrimitiveLineIndicesEXT,
        uvec3 gl_PrimitiveTriangleIndicesEXT[] = PrimitiveTriangleIndicesEXT;
    MESH_NV.in_stages(Stages::Mesh), Out => uint gl_PrimitiveCountNV = PrimitiveCountNV,
        uint gl_PrimitiveIndicesNV[] = PrimitiveIndicesNV;
    MESH_NV.in_stages(Stages::Task), Out => uint gl_TaskCountNV = TaskCountNV;
    MESH_NV.in_stages(MESH_STAGES), In => uint gl_MeshViewCountNV = MeshViewCountNV,
        uint gl_MeshViewIndicesNV[MaxMeshViewCountNV] = MeshViewIndicesNV;

    RAY_EXT.in_stages(RAY_STAGES), In => uvec3 gl_LaunchIDEXT = LaunchIdKHR, uvec3 gl_LaunchSizeEXT = LaunchSizeKHR;
    RAY_NV.in_stages(RAY_STAGES), In => uvec3 gl_LaunchIDNV = LaunchIdKHR, uvec3 gl_LaunchSizeNV = LaunchSizeKHR;
    RAY.in_stages(OBJECT_STAGES), In => int gl_PrimitiveID = PrimitiveId, int gl_InstanceID = InstanceId;
    RAY_EXT.in_stages(TRAVERSAL_STAGES), In => vec3 gl_WorldRayOriginEXT = WorldRayOriginKHR,
        vec3 gl_WorldRayDirectionEXT = WorldRayDirectionKHR, float gl_RayTminEXT = RayTminKHR,
        float gl_RayTmaxEXT = RayTmaxKHR, uint gl_IncomingRayFlagsEXT = IncomingRayFlagsKHR;
    RAY_NV.in_stages(TRAVERSAL_STAGES), In => vec3 gl_WorldRayOriginNV = WorldRayOriginKHR,
        vec3 gl_WorldRayDirectionNV = WorldRayDirectionKHR, float gl_RayTminNV = RayTminKHR,
        float gl_RayTmaxNV = RayTmaxKHR, uint gl_IncomingRayFlagsNV = IncomingRayFlagsKHR,
        vec3 gl_ObjectRayOriginNV = ObjectRayOriginKHR, vec3 gl_ObjectRayDirectionNV = ObjectRayDirectionKHR;
    RAY_EXT.in_stages(OBJECT_STAGES), In => int gl_InstanceCustomIndexEXT = InstanceCustomIndexKHR,
        int gl_GeometryIndexEXT = RayGeometryIndexKHR, vec3 gl_ObjectRayOriginEXT = ObjectRayOriginKHR,
        vec3 gl_ObjectRayDirectionEXT = ObjectRayDirectionKHR, mat4x3 gl_ObjectToWorldEXT = ObjectToWorldKHR,
        mat4x3 gl_WorldToObjectEXT = WorldToObjectKHR, mat3x4 gl_ObjectToWorld3x4EXT = ObjectToWorldKHR,
        mat3x4 gl_WorldToObject3x4EXT = WorldToObjectKHR;
    RAY_NV.in_stages(OBJECT_STAGES), In => int gl_InstanceCustomIndexNV = InstanceCustomIndexKHR,
        mat4x3 gl_ObjectToWorldNV = ObjectToWorldKHR, mat4x3 gl_WorldToObjectNV = WorldToObjectKHR;
    RAY_EXT.in_stages(HIT_STAGES), In => float gl_HitTEXT = RayTmaxKHR, uint gl_HitKindEXT = HitKindKHR;
    RAY_NV.in_stages(HIT_STAGES), In => float gl_HitTNV = RayTmaxKHR, uint gl_HitKindNV = HitKindKHR;
    Gate::extension(&[EXT_ray_cull_mask]).in_stages(TRAVERSAL_STAGES), In => uint gl_CullMaskEXT = CullMaskKHR;
    Gate::extension(&[NV_ray_tracing_motion_blur]).in_stages(TRAVERSAL_STAGES), In =>
        float gl_CurrentRayTimeNV = CurrentRayTimeNV;
    Gate::extension(&[EXT_ray_tracing_position_fetch]).in_stages(HIT_STAGES), In =>
        vec3 gl_HitTriangleVertexPositionsEXT[3] = HitTriangleVertexPositionsKHR;
    Gate::extension(&[NV_displacement_micromap]).in_stages(HIT_STAGES), In =>
        vec3 gl_HitMicroTriangleVertexPositionsNV[3] = HitMicroTriangleVertexPositionsNV,
        vec2 gl_HitMicroTriangleVertexBarycentricsNV[3] = HitMicroTriangleVertexBarycentricsNV;
    Gate::extension(&[NV_displacement_micromap]).in_stages(RAY_STAGES), In =>
        uint gl_HitKindFrontFacingMicroTriangleNV = HitKindFrontFacingMicroTriangleNV,
        uint gl_HitKindBackFacingMicroTriangleNV = HitKindBackFacingMicroTriangleNV;
    Gate::extension(&[NV_cluster_acceleration_structure]).in_stages(HIT_STAGES), In => int gl_ClusterIDNV = ClusterIDNV;
    Gate::extension(&[NV_linear_swept_spheres]).in_stages(HIT_STAGES), In => bool gl_HitIsSphereNV = HitIsSphereNV,
        bool gl_HitIsLSSNV = HitIsLSSNV, vec3 gl_HitSpherePositionNV = HitSpherePositionNV,
        float gl_HitSphereRadiusNV = HitSphereRadiusNV, vec3 gl_HitLSSPositionsNV[2] = HitLSSPositionsNV,
        float gl_HitLSSRadiiNV[2] = HitLSSRadiiNV;

    Gate::OPEN, Uniform => gl_DepthRangeParameters gl_DepthRange;
    LEGACY.in_stages(VERTEX), In => vec4 gl_Color, vec4 gl_SecondaryColor, vec3 gl_Normal, vec4 gl_Vertex,
        vec4 gl_MultiTexCoord0, vec4 gl_MultiTexCoord1, vec4 gl_MultiTexCoord2, vec4 gl_MultiTexCoord3,
        vec4 gl_MultiTexCoord4, vec4 gl_MultiTexCoord5, vec4 gl_MultiTexCoord6, vec4 gl_MultiTexCoord7,
        float gl_FogCoord;
    LEGACY, Uniform => mat4 gl_ModelViewMatrix, mat4 gl_ModelViewMatrixInverse, mat4 gl_ModelViewMatrixTranspose,
        mat4 gl_ModelViewMatrixInverseTranspose, mat4 gl_ProjectionMatrix, mat4 gl_ProjectionMatrixInverse,
        mat4 gl_ProjectionMatrixTranspose, mat4 gl_ProjectionMatrixInverseTranspose,
        mat4 gl_ModelViewProjectionMatrix, mat4 gl_ModelViewProjectionMatrixInverse,
        mat4 gl_ModelViewProjectionMatrixTranspose, mat4 gl_ModelViewProjectionMatrixInverseTranspose,
        mat4 gl_TextureMatrix[MaxTextureCoords], mat4 gl_TextureMatrixInverse[MaxTextureCoords],
        mat4 gl_TextureMatrixTranspose[MaxTextureCoords], mat4 gl_TextureMatrixInverseTranspose[MaxTextureCoords],
        mat3 gl_NormalMatrix, float gl_NormalScale, vec4 gl_ClipPlane[MaxClipPlanes], gl_PointParameters gl_Point,
        gl_MaterialParameters gl_FrontMaterial, gl_MaterialParameters gl_BackMaterial,
        gl_LightSourceParameters gl_LightSource[MaxLights], gl_LightModelParameters gl_LightModel,
        gl_LightModelProducts gl_FrontLightModelProduct, gl_LightModelProducts gl_BackLightModelProduct,
        gl_LightProducts gl_FrontLightProduct[MaxLights], gl_LightProducts gl_BackLightProduct[MaxLights],
        vec4 gl_TextureEnvColor[MaxTextureImageUnits], vec4 gl_EyePlaneS[MaxTextureCoords],
        vec4 gl_EyePlaneT[MaxTextureCoords], vec4 gl_EyePlaneR[MaxTextureCoords], vec4 gl_EyePlaneQ[MaxTextureCoords],
        vec4 gl_ObjectPlaneS[MaxTextureCoords], vec4 gl_ObjectPlaneT[MaxTextureCoords],
        vec4 gl_ObjectPlaneR[MaxTextureCoords], vec4 gl_ObjectPlaneQ[MaxTextureCoords], gl_FogParameters gl_Fog;
};
