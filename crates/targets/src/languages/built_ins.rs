//! Built-in inputs and outputs.

use glisten_caps::{Formula, formula};
use glisten_grammar::{BuiltIn, StorageClass};

use super::Language;
use glisten_ir::{Scalar, Shape, Type};

pub struct Entry {
    built_in: BuiltIn,
    class: StorageClass,
    language: Language,
    /// GLSL's variable, HLSL's semantic, or the attribute of MSL or WGSL. Empty if `read` needs none, and
    /// [`FROM_HOST`] for a value that the application must put in a buffer.
    pub name: &'static str,
    /// The type of that; for clip and cull distances and GLSL's sample masks, the type of an element.
    pub ty: Type,
    /// A template that gives SPIR-V's value from the language's, where the two differ.
    pub read: Option<&'static str>,
    pub need: Formula,
}

pub const FROM_HOST: &str = "(host)";

/// How OpenGL's instance index reads before 4.60. The GLSL dialect defines the macro.
pub const FIRST_INSTANCE: &str = "FIRST_INSTANCE";

/// Best first.
pub fn entries(
    language: Language,
    built_in: BuiltIn,
    class: StorageClass,
) -> impl Iterator<Item = &'static Entry> {
    ENTRIES.iter().filter(move |entry| {
        (entry.built_in, entry.class, entry.language) == (built_in, class, language)
    })
}

const BOOL: Type = Type::BOOL;
const INT: Type = Type::I32;
const UINT: Type = Type::U32;
const FLOAT: Type = Type::F32;
const UINT3: Type = Type::vector(Scalar::U32, 3);
const UINT4: Type = Type::vector(Scalar::U32, 4);
const INT2: Type = Type::vector(Scalar::I32, 2);
const UINT2: Type = Type::vector(Scalar::U32, 2);
const FLOAT4X3: Type = Shape {
    scalar: Scalar::F32,
    rows: 3,
    columns: 4,
}
.ty();
const FLOAT2: Type = Type::vector(Scalar::F32, 2);
const FLOAT3: Type = Type::vector(Scalar::F32, 3);
const FLOAT4: Type = Type::vector(Scalar::F32, 4);

macro_rules! built_ins {
    (@read) => { None };
    (@read $read:literal) => { Some($read) };
    (@need) => { Formula::ALWAYS };
    (@need $($formula:tt)+) => { formula![$($formula)+] };
    ($($class:ident $built_in:ident: $($language:ident $name:tt $ty:ident $(= $read:literal)? $(if [$($need:tt)+])?),+;)*) => {
        static ENTRIES: &[Entry] = &[$($(Entry {
            built_in: BuiltIn::$built_in,
            class: StorageClass::$class,
            language: Language::$language,
            name: $name,
            ty: $ty,
            read: built_ins!(@read $($read)?),
            need: built_ins!(@need $($($need)+)?),
        }),+),*];
    };
}

built_ins! {
    Input VertexIndex: Glsl "gl_VertexIndex" INT if [vulkan], Glsl "gl_VertexID" INT if [opengl],
        Hlsl "SV_VertexID" UINT, Msl "vertex_id" UINT, Wgsl "vertex_index" UINT;
    Input VertexId: Glsl "gl_VertexIndex" INT if [vulkan], Glsl "gl_VertexID" INT if [opengl],
        Hlsl "SV_VertexID" UINT, Msl "vertex_id" UINT, Wgsl "vertex_index" UINT;
    Input InstanceIndex: Glsl "gl_InstanceIndex" INT if [vulkan],
        Glsl "gl_InstanceID" INT = "$0 + gl_BaseInstance" if [glsl_460 & opengl], Glsl "gl_InstanceID" INT = "$0 + FIRST_INSTANCE" if [glsl_330 & opengl],
        Glsl "gl_InstanceID" INT if [opengl], Hlsl "SV_InstanceID" UINT, Msl "instance_id" UINT, Wgsl "instance_index" UINT;
    Input InstanceId: Glsl "gl_InstanceID" INT if [opengl | ray_tracing], Hlsl "SV_InstanceID" UINT if [vertex],
        Hlsl "" UINT = "InstanceIndex()" if [intersection | any_hit | closest_hit];
    Input BaseVertex: Glsl "gl_BaseVertex" INT if [glsl_460],
        Glsl "gl_BaseVertexARB" INT if [(GL ARB_shader_draw_parameters) & glsl_440],
        Hlsl "SV_StartVertexLocation" INT if [sm_6_8], Hlsl FROM_HOST INT, Msl "base_vertex" UINT;
    Input BaseInstance: Glsl "gl_BaseInstance" INT if [glsl_460],
        Glsl "gl_BaseInstanceARB" INT if [(GL ARB_shader_draw_parameters) & glsl_440],
        Hlsl "SV_StartInstanceLocation" UINT if [sm_6_8], Hlsl FROM_HOST INT, Msl "base_instance" UINT;
    Input DrawIndex: Glsl "gl_DrawID" INT if [glsl_460], Glsl "gl_DrawIDARB" INT if [(GL ARB_shader_draw_parameters) & glsl_440];
    Input ViewIndex: Glsl "gl_ViewIndex" INT if [(GL EXT_multiview) & vulkan], Hlsl "SV_ViewID" UINT if [sm_6_1];
    Input DeviceIndex: Glsl "gl_DeviceIndex" INT if [(GL EXT_device_group) & vulkan];

    Output Position: Glsl "gl_Position" FLOAT4, Hlsl "SV_Position" FLOAT4, Msl "position" FLOAT4, Wgsl "position" FLOAT4;
    // Points are one pixel wide in Direct3D and WebGPU, so a pass drops a size of 1 and refuses any other.
    Output PointSize: Glsl "gl_PointSize" FLOAT, Hlsl "" FLOAT, Msl "point_size" FLOAT, Wgsl "" FLOAT;
    Output ClipDistance: Glsl "gl_ClipDistance" FLOAT if [glsl_330], Hlsl "SV_ClipDistance" FLOAT,
        Msl "clip_distance" FLOAT, Wgsl "clip_distances" FLOAT;
    Output CullDistance: Glsl "gl_CullDistance" FLOAT if [glsl_450], Hlsl "SV_CullDistance" FLOAT;
    Output Layer: Glsl "gl_Layer" INT if [geometry | mesh | (GL ARB_shader_viewport_layer_array) & glsl_450],
        Hlsl "SV_RenderTargetArrayIndex" UINT, Msl "render_target_array_index" UINT;
    Output ViewportIndex:
        Glsl "gl_ViewportIndex" INT if [geometry & glsl_410 | mesh | (GL ARB_shader_viewport_layer_array) & glsl_450],
        Hlsl "SV_ViewportArrayIndex" UINT, Msl "viewport_array_index" UINT;

    Input FragCoord: Glsl "gl_FragCoord" FLOAT4, Hlsl "SV_Position" FLOAT4 = "float4($0.xyz, 1.0f / $0.w)",
        Msl "position" FLOAT4, Wgsl "position" FLOAT4;
    Input FrontFacing: Glsl "gl_FrontFacing" BOOL, Hlsl "SV_IsFrontFace" BOOL, Msl "front_facing" BOOL, Wgsl "front_facing" BOOL;
    Input PointCoord: Glsl "gl_PointCoord" FLOAT2, Msl "point_coord" FLOAT2;
    Input ClipDistance: Glsl "gl_ClipDistance" FLOAT if [glsl_330], Hlsl "SV_ClipDistance" FLOAT;
    Input CullDistance: Glsl "gl_CullDistance" FLOAT if [glsl_450], Hlsl "SV_CullDistance" FLOAT;
    Input PrimitiveId: Glsl "gl_PrimitiveIDIn" INT if [geometry], Glsl "gl_PrimitiveID" INT if [glsl_330 | essl_320],
        Hlsl "" UINT = "PrimitiveIndex()" if [intersection | any_hit | closest_hit], Hlsl "SV_PrimitiveID" UINT,
        Msl "primitive_id" UINT if [metal_2_3], Wgsl "primitive_index" UINT;
    Input Layer: Glsl "gl_Layer" INT if [glsl_430 | essl_320], Hlsl "SV_RenderTargetArrayIndex" UINT,
        Msl "render_target_array_index" UINT;
    Input ViewportIndex: Glsl "gl_ViewportIndex" INT if [glsl_430], Hlsl "SV_ViewportArrayIndex" UINT,
        Msl "viewport_array_index" UINT;
    Input SampleId: Glsl "gl_SampleID" INT if [glsl_400 | essl_320 | (GL OES_sample_variables) & essl_310],
        Hlsl "SV_SampleIndex" UINT, Msl "sample_id" UINT, Wgsl "sample_index" UINT;
    Input SamplePosition: Glsl "gl_SamplePosition" FLOAT2 if [glsl_400 | essl_320 | (GL OES_sample_variables) & essl_310],
        Msl "sample_id" UINT = "get_sample_position($0)";
    Input SampleMask: Glsl "gl_SampleMaskIn" INT if [glsl_400 | essl_320 | (GL OES_sample_variables) & essl_310],
        Hlsl "SV_Coverage" UINT, Msl "sample_mask" UINT, Wgsl "sample_mask" UINT;
    Input HelperInvocation: Glsl "gl_HelperInvocation" BOOL if [glsl_450 | essl_310],
        Hlsl "" BOOL = "IsHelperLane()" if [sm_6_6], Msl "" BOOL = "simd_is_helper_thread()" if [metal_2_3];
    Input BaryCoordKHR: Glsl "gl_BaryCoordEXT" FLOAT3 if [(GL EXT_fragment_shader_barycentric) & glsl_450],
        Hlsl "SV_Barycentrics" FLOAT3 if [sm_6_1], Msl "barycentric_coord" FLOAT3 if [metal_2_3];
    Input BaryCoordNoPerspKHR: Glsl "gl_BaryCoordNoPerspEXT" FLOAT3 if [(GL EXT_fragment_shader_barycentric) & glsl_450],
        Hlsl "SV_Barycentrics1" FLOAT3 if [sm_6_1];
    Input ShadingRateKHR: Glsl "gl_ShadingRateEXT" INT if [(GL EXT_fragment_shading_rate) & vulkan],
        Hlsl "SV_ShadingRate" UINT if [sm_6_4];

    Output FragDepth: Glsl "gl_FragDepth" FLOAT, Hlsl "SV_Depth" FLOAT, Msl "depth(any)" FLOAT, Wgsl "frag_depth" FLOAT;
    Output SampleMask: Glsl "gl_SampleMask" INT if [glsl_400 | essl_320 | (GL OES_sample_variables) & essl_310],
        Hlsl "SV_Coverage" UINT, Msl "sample_mask" UINT, Wgsl "sample_mask" UINT;
    Output FragStencilRefEXT: Glsl "gl_FragStencilRefARB" INT if [(GL ARB_shader_stencil_export) & glsl_330],
        Hlsl "SV_StencilRef" UINT if [sm_5_1], Msl "stencil" UINT if [metal_2_1];

    Input FragSizeEXT: Glsl "gl_FragSizeEXT" INT2 if [(GL EXT_fragment_invocation_density) & vulkan];
    Input FragInvocationCountEXT: Glsl "gl_FragInvocationCountEXT" INT if [(GL EXT_fragment_invocation_density) & vulkan];
    Input FullyCoveredEXT: Glsl "gl_FragFullyCoveredNV" BOOL if [(GL NV_conservative_raster_underestimation) & glsl_450];
    Output PrimitiveShadingRateKHR: Glsl "gl_PrimitiveShadingRateEXT" INT if [(GL EXT_fragment_shading_rate) & vulkan],
        Hlsl "SV_ShadingRate" UINT if [sm_6_4];

    Input Position: Glsl "gl_Position" FLOAT4, Hlsl "SV_Position" FLOAT4;
    Input PointSize: Glsl "gl_PointSize" FLOAT, Hlsl "" FLOAT;
    Input InvocationId: Glsl "gl_InvocationID" INT if [glsl_400 | essl_320], Hlsl "SV_GSInstanceID" UINT if [geometry],
        Hlsl "SV_OutputControlPointID" UINT if [tess_control];
    Output PrimitiveId: Glsl "gl_PrimitiveID" INT, Hlsl "SV_PrimitiveID" UINT, Msl "primitive_id" UINT;
    // In HLSL a patch has a fixed size, which a pass puts in the place of this.
    Input PatchVertices: Glsl "gl_PatchVerticesIn" INT, Hlsl "" INT;
    Input TessCoord: Glsl "gl_TessCoord" FLOAT3, Hlsl "SV_DomainLocation" FLOAT3;
    Input TessLevelOuter: Glsl "gl_TessLevelOuter" FLOAT, Hlsl "SV_TessFactor" FLOAT;
    Input TessLevelInner: Glsl "gl_TessLevelInner" FLOAT, Hlsl "SV_InsideTessFactor" FLOAT;
    Output TessLevelOuter: Glsl "gl_TessLevelOuter" FLOAT, Hlsl "SV_TessFactor" FLOAT;
    Output TessLevelInner: Glsl "gl_TessLevelInner" FLOAT, Hlsl "SV_InsideTessFactor" FLOAT;

    // HLSL's indices are a parameter without a semantic, and MSL's a variable.
    Output PrimitivePointIndicesEXT: Glsl "gl_PrimitivePointIndicesEXT" UINT, Msl "indices" UINT;
    Output PrimitiveLineIndicesEXT: Glsl "gl_PrimitiveLineIndicesEXT" UINT2, Hlsl "indices" UINT2, Msl "indices" UINT2;
    Output PrimitiveTriangleIndicesEXT: Glsl "gl_PrimitiveTriangleIndicesEXT" UINT3, Hlsl "indices" UINT3, Msl "indices" UINT3;
    Output CullPrimitiveEXT: Glsl "gl_CullPrimitiveEXT" BOOL, Hlsl "SV_CullPrimitive" BOOL, Msl "primitive_culled" BOOL;

    Input LaunchIdKHR: Glsl "gl_LaunchIDEXT" UINT3, Hlsl "" UINT3 = "DispatchRaysIndex()";
    Input LaunchSizeKHR: Glsl "gl_LaunchSizeEXT" UINT3, Hlsl "" UINT3 = "DispatchRaysDimensions()";
    Input InstanceCustomIndexKHR: Glsl "gl_InstanceCustomIndexEXT" INT, Hlsl "" UINT = "InstanceID()";
    Input WorldRayOriginKHR: Glsl "gl_WorldRayOriginEXT" FLOAT3, Hlsl "" FLOAT3 = "WorldRayOrigin()";
    Input WorldRayDirectionKHR: Glsl "gl_WorldRayDirectionEXT" FLOAT3, Hlsl "" FLOAT3 = "WorldRayDirection()";
    Input ObjectRayOriginKHR: Glsl "gl_ObjectRayOriginEXT" FLOAT3, Hlsl "" FLOAT3 = "ObjectRayOrigin()";
    Input ObjectRayDirectionKHR: Glsl "gl_ObjectRayDirectionEXT" FLOAT3, Hlsl "" FLOAT3 = "ObjectRayDirection()";
    Input RayTminKHR: Glsl "gl_RayTminEXT" FLOAT, Hlsl "" FLOAT = "RayTMin()";
    Input RayTmaxKHR: Glsl "gl_RayTmaxEXT" FLOAT, Hlsl "" FLOAT = "RayTCurrent()";
    Input IncomingRayFlagsKHR: Glsl "gl_IncomingRayFlagsEXT" UINT, Hlsl "" UINT = "RayFlags()";
    Input HitKindKHR: Glsl "gl_HitKindEXT" UINT, Hlsl "" UINT = "HitKind()";
    Input ObjectToWorldKHR: Glsl "gl_ObjectToWorldEXT" FLOAT4X3, Hlsl "" FLOAT4X3 = "ObjectToWorld4x3()";
    Input WorldToObjectKHR: Glsl "gl_WorldToObjectEXT" FLOAT4X3, Hlsl "" FLOAT4X3 = "WorldToObject4x3()";
    Input RayGeometryIndexKHR: Glsl "gl_GeometryIndexEXT" INT, Hlsl "" UINT = "GeometryIndex()" if [sm_6_5];
    Input CullMaskKHR: Glsl "gl_CullMaskEXT" UINT if [(GL EXT_ray_cull_mask)];
    Input HitTriangleVertexPositionsKHR: Glsl "gl_HitTriangleVertexPositionsEXT" FLOAT3 if [(GL EXT_ray_tracing_position_fetch)];

    Input GlobalInvocationId: Glsl "gl_GlobalInvocationID" UINT3, Hlsl "SV_DispatchThreadID" UINT3,
        Msl "thread_position_in_grid" UINT3, Wgsl "global_invocation_id" UINT3;
    Input LocalInvocationId: Glsl "gl_LocalInvocationID" UINT3, Hlsl "SV_GroupThreadID" UINT3,
        Msl "thread_position_in_threadgroup" UINT3, Wgsl "local_invocation_id" UINT3;
    Input LocalInvocationIndex: Glsl "gl_LocalInvocationIndex" UINT, Hlsl "SV_GroupIndex" UINT,
        Msl "thread_index_in_threadgroup" UINT, Wgsl "local_invocation_index" UINT;
    Input WorkgroupId: Glsl "gl_WorkGroupID" UINT3, Hlsl "SV_GroupID" UINT3,
        Msl "threadgroup_position_in_grid" UINT3, Wgsl "workgroup_id" UINT3;
    Input NumWorkgroups: Glsl "gl_NumWorkGroups" UINT3, Hlsl FROM_HOST UINT3,
        Msl "threadgroups_per_grid" UINT3, Wgsl "num_workgroups" UINT3;

    Input SubgroupSize: Glsl "gl_SubgroupSize" UINT if [subgroup_basic], Hlsl "" UINT = "WaveGetLaneCount()" if [subgroup_basic],
        Msl "threads_per_simdgroup" UINT if [subgroup_basic & [compute | task | mesh | fragment & metal_2_2]],
        Wgsl "subgroup_size" UINT if [subgroup_basic & [compute | fragment]];
    Input SubgroupLocalInvocationId: Glsl "gl_SubgroupInvocationID" UINT if [subgroup_basic],
        Hlsl "" UINT = "WaveGetLaneIndex()" if [subgroup_basic],
        Msl "thread_index_in_simdgroup" UINT if [subgroup_basic & [compute | task | mesh | fragment & metal_2_2]],
        Wgsl "subgroup_invocation_id" UINT if [subgroup_basic & [compute | fragment]];
    // Direct3D does not promise that waves take the threads of a group in order, though its drivers do so.
    Input SubgroupId: Glsl "gl_SubgroupID" UINT if [subgroup_basic],
        Hlsl "SV_GroupIndex" UINT = "$0 / WaveGetLaneCount()" if [subgroup_basic],
        Msl "simdgroup_index_in_threadgroup" UINT if [subgroup_basic], Wgsl "subgroup_id" UINT if [subgroup_basic];
    // `$1` is the number of invocations in a workgroup.
    Input NumSubgroups: Glsl "gl_NumSubgroups" UINT if [subgroup_basic],
        Hlsl "" UINT = "($1 + WaveGetLaneCount() - 1u) / WaveGetLaneCount()" if [subgroup_basic],
        Msl "simdgroups_per_threadgroup" UINT if [subgroup_basic], Wgsl "num_subgroups" UINT if [subgroup_basic];
    // Outside GLSL a pass computes the masks.
    Input SubgroupEqMask: Glsl "gl_SubgroupEqMask" UINT4 if [subgroup_ballot],
        Hlsl "" UINT4 if [subgroup_ballot], Msl "" UINT4 if [subgroup_ballot], Wgsl "" UINT4 if [subgroup_ballot];
    Input SubgroupGeMask: Glsl "gl_SubgroupGeMask" UINT4 if [subgroup_ballot],
        Hlsl "" UINT4 if [subgroup_ballot], Msl "" UINT4 if [subgroup_ballot], Wgsl "" UINT4 if [subgroup_ballot];
    Input SubgroupGtMask: Glsl "gl_SubgroupGtMask" UINT4 if [subgroup_ballot],
        Hlsl "" UINT4 if [subgroup_ballot], Msl "" UINT4 if [subgroup_ballot], Wgsl "" UINT4 if [subgroup_ballot];
    Input SubgroupLeMask: Glsl "gl_SubgroupLeMask" UINT4 if [subgroup_ballot],
        Hlsl "" UINT4 if [subgroup_ballot], Msl "" UINT4 if [subgroup_ballot], Wgsl "" UINT4 if [subgroup_ballot];
    Input SubgroupLtMask: Glsl "gl_SubgroupLtMask" UINT4 if [subgroup_ballot],
        Hlsl "" UINT4 if [subgroup_ballot], Msl "" UINT4 if [subgroup_ballot], Wgsl "" UINT4 if [subgroup_ballot];
}
