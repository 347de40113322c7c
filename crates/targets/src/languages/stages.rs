//! The ops of the geometry, mesh and ray tracing stages, and of ray queries.
//!
//! In HLSL and MSL a pass gives an op the variables that it needs as further operands. In GLSL a pass
//! puts a payload's location in its place.

use glisten_caps::{Formula, formula};
use glisten_ir::Op;

use super::entry::*;
use super::interface::{MESH, RAY_TRACING};

pub(super) const RAY_QUERY: Formula =
    formula![(GL EXT_ray_query) & glsl_460 & vulkan | sm_6_5 | metal_2_4];
pub(super) const ACCELERATION_STRUCTURE: Formula = formula![
    (GL EXT_ray_query) & glsl_460 & vulkan | sm_6_5 | metal_2_4
        | ray_tracing & [raygen | intersection | any_hit | closest_hit | miss | callable]
];
pub(super) const NV_HIT_OBJECTS: Formula =
    formula![(GL NV_shader_invocation_reorder) & ray_tracing];
pub(super) const HIT_OBJECTS: Formula =
    formula![(GL EXT_shader_invocation_reorder) & (GL EXT_ray_tracing) & glsl_460 & vulkan];
const STREAMS: Formula = formula![glsl_400];

entries! {
    Op::EmitVertex => [G] "EmitVertex()", [H] "$0.Append($1)";
    Op::EndPrimitive => [G] "EndPrimitive()", [H] "$0.RestartStrip()";
    Op::EmitStreamVertex => [G] "EmitStreamVertex($i:0)" if STREAMS;
    Op::EndStreamPrimitive => [G] "EndStreamPrimitive($i:0)" if STREAMS;

    Op::SetMeshOutputsEXT => [G] "SetMeshOutputsEXT($u:0, $u:1)" if MESH, [H] "SetMeshOutputCounts($u:0, $u:1)" if MESH,
        [M] "if ($3 == 0u) { $2 = uint2($u:0, $u:1); }" if MESH;
    Op::EmitMeshTasksEXT => [G] "EmitMeshTasksEXT($u:0, $u:1, $u:2)" if MESH,
        [H] "DispatchMesh($u:0, $u:1, $u:2, $3)" if MESH,
        [M] "if ($4 == 0u) { $3.set_threadgroups_per_grid(uint3($u:0, $u:1, $u:2)); }" if MESH;

    Op::TraceRayKHR => [G] "traceRayEXT($0, $u:1, $u:2, $u:3, $u:4, $u:5, $6, $7, $8, $9, $10)" if RAY_TRACING,
        [H] "{ RayDesc _ray = {$6, $7, $8, $9}; TraceRay($0, $u:1, $u:2, $u:3, $u:4, $u:5, _ray, $10); }" if RAY_TRACING;
    Op::ExecuteCallableKHR => [G] "executeCallableEXT($u:0, $1)" if RAY_TRACING, [H] "CallShader($u:0, $1)" if RAY_TRACING;
    Op::ReportIntersectionKHR => [G] "reportIntersectionEXT($0, $u:1)" if RAY_TRACING,
        [H] "ReportHit($0, $u:1, $2)" if RAY_TRACING;
    Op::IgnoreIntersectionKHR => [G] "ignoreIntersectionEXT" if RAY_TRACING, [H] "IgnoreHit()" if RAY_TRACING;
    Op::TerminateRayKHR => [G] "terminateRayEXT" if RAY_TRACING, [H] "AcceptHitAndEndSearch()" if RAY_TRACING;
    Op::ConvertUToAccelerationStructureKHR => [G] "accelerationStructureEXT($0)" if ACCELERATION_STRUCTURE;

    Op::ReorderThreadWithHintEXT => [G] "reorderThreadEXT($u:0, $u:1)" if HIT_OBJECTS;
    Op::ReorderThreadWithHitObjectEXT => [G HINTED] "reorderThreadEXT($0, $u:1, $u:2)" if HIT_OBJECTS,
        [G] "reorderThreadEXT($0)" if HIT_OBJECTS;
    Op::HitObjectTraceRayEXT
        => [G] "hitObjectTraceRayEXT($0, $1, $u:2, $u:3, $u:4, $u:5, $u:6, $7, $8, $9, $10, $11)" if HIT_OBJECTS;
    Op::HitObjectExecuteShaderEXT => [G] "hitObjectExecuteShaderEXT($0, $1)" if HIT_OBJECTS;
    Op::HitObjectRecordMissEXT => [G] "hitObjectRecordMissEXT($0, $u:1, $u:2, $3, $4, $5, $6)" if HIT_OBJECTS;
    Op::HitObjectRecordEmptyEXT => [G] "hitObjectRecordEmptyEXT($0)" if HIT_OBJECTS;
    Op::HitObjectIsEmptyEXT => [G] "hitObjectIsEmptyEXT($0)" if HIT_OBJECTS;
    Op::HitObjectIsMissEXT => [G] "hitObjectIsMissEXT($0)" if HIT_OBJECTS;
    Op::HitObjectIsHitEXT => [G] "hitObjectIsHitEXT($0)" if HIT_OBJECTS;
    Op::HitObjectGetRayTMinEXT => [G] "hitObjectGetRayTMinEXT($0)" if HIT_OBJECTS;
    Op::HitObjectGetRayTMaxEXT => [G] "hitObjectGetRayTMaxEXT($0)" if HIT_OBJECTS;
    Op::HitObjectGetObjectRayOriginEXT => [G] "hitObjectGetObjectRayOriginEXT($0)" if HIT_OBJECTS;
    Op::HitObjectGetObjectRayDirectionEXT => [G] "hitObjectGetObjectRayDirectionEXT($0)" if HIT_OBJECTS;
    Op::HitObjectGetWorldRayOriginEXT => [G] "hitObjectGetWorldRayOriginEXT($0)" if HIT_OBJECTS;
    Op::HitObjectGetWorldRayDirectionEXT => [G] "hitObjectGetWorldRayDirectionEXT($0)" if HIT_OBJECTS;
    Op::HitObjectGetObjectToWorldEXT => [G] "hitObjectGetObjectToWorldEXT($0)" if HIT_OBJECTS;
    Op::HitObjectGetWorldToObjectEXT => [G] "hitObjectGetWorldToObjectEXT($0)" if HIT_OBJECTS;
    Op::HitObjectGetInstanceCustomIndexEXT => [G] "hitObjectGetInstanceCustomIndexEXT($0)" -> Int if HIT_OBJECTS;
    Op::HitObjectGetInstanceIdEXT => [G] "hitObjectGetInstanceIdEXT($0)" -> Int if HIT_OBJECTS;
    Op::HitObjectGetGeometryIndexEXT => [G] "hitObjectGetGeometryIndexEXT($0)" -> Int if HIT_OBJECTS;
    Op::HitObjectGetPrimitiveIndexEXT => [G] "hitObjectGetPrimitiveIndexEXT($0)" -> Int if HIT_OBJECTS;
    Op::HitObjectGetRayFlagsEXT => [G] "hitObjectGetRayFlagsEXT($0)" -> Uint if HIT_OBJECTS;
    Op::HitObjectGetHitKindEXT => [G] "hitObjectGetHitKindEXT($0)" -> Uint if HIT_OBJECTS;
    Op::HitObjectGetShaderBindingTableRecordIndexEXT
        => [G] "hitObjectGetShaderBindingTableRecordIndexEXT($0)" -> Uint if HIT_OBJECTS;
    Op::HitObjectGetShaderRecordBufferHandleEXT
        => [G] "hitObjectGetShaderRecordBufferHandleEXT($0)" -> Uint if HIT_OBJECTS;

    Op::RayQueryInitializeKHR => [G] "rayQueryInitializeEXT($0, $1, $u:2, $u:3, $4, $5, $6, $7)" if RAY_QUERY,
        [H] "{ RayDesc _ray = {$4, $5, $6, $7}; $0.TraceRayInline($1, $u:2, $u:3, _ray); }" if RAY_QUERY,
        [M] "$0.reset(raytracing::ray($4, $6, $5, $7), $1, $u:3, intersection_params_of($u:2))" if RAY_QUERY;
    Op::RayQueryProceedKHR => [G] "rayQueryProceedEXT($0)" if RAY_QUERY, [H] "$0.Proceed()" if RAY_QUERY,
        [M] "$0.next()" if RAY_QUERY;
    Op::RayQueryTerminateKHR => [G] "rayQueryTerminateEXT($0)" if RAY_QUERY, [H] "$0.Abort()" if RAY_QUERY,
        [M] "$0.abort()" if RAY_QUERY;
    Op::RayQueryGenerateIntersectionKHR => [G] "rayQueryGenerateIntersectionEXT($0, $1)" if RAY_QUERY,
        [H] "$0.CommitProceduralPrimitiveHit($1)" if RAY_QUERY,
        [M] "$0.commit_bounding_box_intersection($1)" if RAY_QUERY;
    Op::RayQueryConfirmIntersectionKHR => [G] "rayQueryConfirmIntersectionEXT($0)" if RAY_QUERY,
        [H] "$0.CommitNonOpaqueTriangleHit()" if RAY_QUERY,
        [M] "$0.commit_triangle_intersection()" if RAY_QUERY;
    Op::RayQueryGetRayTMinKHR => [G] "rayQueryGetRayTMinEXT($0)" if RAY_QUERY, [H] "$0.RayTMin()" if RAY_QUERY,
        [M] "$0.get_ray_min_distance()" if RAY_QUERY;
    Op::RayQueryGetRayFlagsKHR => [G] "rayQueryGetRayFlagsEXT($0)" -> Uint if RAY_QUERY,
        [H] "$0.RayFlags()" -> Uint if RAY_QUERY;
    Op::RayQueryGetWorldRayOriginKHR => [G] "rayQueryGetWorldRayOriginEXT($0)" if RAY_QUERY,
        [H] "$0.WorldRayOrigin()" if RAY_QUERY,
        [M] "$0.get_world_space_ray_origin()" if RAY_QUERY;
    Op::RayQueryGetWorldRayDirectionKHR => [G] "rayQueryGetWorldRayDirectionEXT($0)" if RAY_QUERY,
        [H] "$0.WorldRayDirection()" if RAY_QUERY,
        [M] "$0.get_world_space_ray_direction()" if RAY_QUERY;
    Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => [G] "rayQueryGetIntersectionCandidateAABBOpaqueEXT($0)" if RAY_QUERY,
        [H] "!$0.CandidateProceduralPrimitiveNonOpaque()" if RAY_QUERY,
        [M] "!$0.is_candidate_non_opaque_bounding_box()" if RAY_QUERY;
    Op::RayQueryGetIntersectionTriangleVertexPositionsKHR
        => [G] "rayQueryGetIntersectionTriangleVertexPositionsEXT($0, bool($1), $r);"
            if [(GL EXT_ray_query) & (GL EXT_ray_tracing_position_fetch) & glsl_460 & vulkan];
    Op::RayQueryGetIntersectionTypeKHR
        => [G] "rayQueryGetIntersectionTypeEXT($0, bool($1))" -> Uint if RAY_QUERY,
        [H COMMITTED] "$0.CommittedStatus()" -> Uint if RAY_QUERY,
        [H] "$0.CandidateType()" -> Uint if RAY_QUERY,
        [M COMMITTED] "uint($0.get_committed_intersection_type())" -> Uint if RAY_QUERY,
        [M] "uint($0.get_candidate_intersection_type()) - 1u" -> Uint if RAY_QUERY;
    Op::RayQueryGetIntersectionTKHR
        => [G] "rayQueryGetIntersectionTEXT($0, bool($1))" if RAY_QUERY,
        [H COMMITTED] "$0.CommittedRayT()" if RAY_QUERY,
        [H] "$0.CandidateTriangleRayT()" if RAY_QUERY,
        [M COMMITTED] "$0.get_committed_distance()" if RAY_QUERY,
        [M] "$0.get_candidate_triangle_distance()" if RAY_QUERY;
    Op::RayQueryGetIntersectionInstanceCustomIndexKHR
        => [G] "rayQueryGetIntersectionInstanceCustomIndexEXT($0, bool($1))" -> Int if RAY_QUERY,
        [H COMMITTED] "$0.CommittedInstanceID()" -> Uint if RAY_QUERY,
        [H] "$0.CandidateInstanceID()" -> Uint if RAY_QUERY,
        [M COMMITTED] "$0.get_committed_user_instance_id()" -> Uint if RAY_QUERY,
        [M] "$0.get_candidate_user_instance_id()" -> Uint if RAY_QUERY;
    Op::RayQueryGetIntersectionInstanceIdKHR
        => [G] "rayQueryGetIntersectionInstanceIdEXT($0, bool($1))" -> Int if RAY_QUERY,
        [H COMMITTED] "$0.CommittedInstanceIndex()" -> Uint if RAY_QUERY,
        [H] "$0.CandidateInstanceIndex()" -> Uint if RAY_QUERY,
        [M COMMITTED] "$0.get_committed_instance_id()" -> Uint if RAY_QUERY,
        [M] "$0.get_candidate_instance_id()" -> Uint if RAY_QUERY;
    Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        => [G] "rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT($0, bool($1))" -> Uint if RAY_QUERY,
        [H COMMITTED] "$0.CommittedInstanceContributionToHitGroupIndex()" -> Uint if RAY_QUERY,
        [H] "$0.CandidateInstanceContributionToHitGroupIndex()" -> Uint if RAY_QUERY;
    Op::RayQueryGetIntersectionGeometryIndexKHR
        => [G] "rayQueryGetIntersectionGeometryIndexEXT($0, bool($1))" -> Int if RAY_QUERY,
        [H COMMITTED] "$0.CommittedGeometryIndex()" -> Uint if RAY_QUERY,
        [H] "$0.CandidateGeometryIndex()" -> Uint if RAY_QUERY,
        [M COMMITTED] "$0.get_committed_geometry_id()" -> Uint if RAY_QUERY,
        [M] "$0.get_candidate_geometry_id()" -> Uint if RAY_QUERY;
    Op::RayQueryGetIntersectionPrimitiveIndexKHR
        => [G] "rayQueryGetIntersectionPrimitiveIndexEXT($0, bool($1))" -> Int if RAY_QUERY,
        [H COMMITTED] "$0.CommittedPrimitiveIndex()" -> Uint if RAY_QUERY,
        [H] "$0.CandidatePrimitiveIndex()" -> Uint if RAY_QUERY,
        [M COMMITTED] "$0.get_committed_primitive_id()" -> Uint if RAY_QUERY,
        [M] "$0.get_candidate_primitive_id()" -> Uint if RAY_QUERY;
    Op::RayQueryGetIntersectionBarycentricsKHR
        => [G] "rayQueryGetIntersectionBarycentricsEXT($0, bool($1))" if RAY_QUERY,
        [H COMMITTED] "$0.CommittedTriangleBarycentrics()" if RAY_QUERY,
        [H] "$0.CandidateTriangleBarycentrics()" if RAY_QUERY,
        [M COMMITTED] "$0.get_committed_triangle_barycentric_coord()" if RAY_QUERY,
        [M] "$0.get_candidate_triangle_barycentric_coord()" if RAY_QUERY;
    Op::RayQueryGetIntersectionFrontFaceKHR
        => [G] "rayQueryGetIntersectionFrontFaceEXT($0, bool($1))" if RAY_QUERY,
        [H COMMITTED] "$0.CommittedTriangleFrontFace()" if RAY_QUERY,
        [H] "$0.CandidateTriangleFrontFace()" if RAY_QUERY,
        [M COMMITTED] "$0.is_committed_triangle_front_facing()" if RAY_QUERY,
        [M] "$0.is_candidate_triangle_front_facing()" if RAY_QUERY;
    Op::RayQueryGetIntersectionObjectRayOriginKHR
        => [G] "rayQueryGetIntersectionObjectRayOriginEXT($0, bool($1))" if RAY_QUERY,
        [H COMMITTED] "$0.CommittedObjectRayOrigin()" if RAY_QUERY,
        [H] "$0.CandidateObjectRayOrigin()" if RAY_QUERY,
        [M COMMITTED] "$0.get_committed_ray_origin()" if RAY_QUERY,
        [M] "$0.get_candidate_ray_origin()" if RAY_QUERY;
    Op::RayQueryGetIntersectionObjectRayDirectionKHR
        => [G] "rayQueryGetIntersectionObjectRayDirectionEXT($0, bool($1))" if RAY_QUERY,
        [H COMMITTED] "$0.CommittedObjectRayDirection()" if RAY_QUERY,
        [H] "$0.CandidateObjectRayDirection()" if RAY_QUERY,
        [M COMMITTED] "$0.get_committed_ray_direction()" if RAY_QUERY,
        [M] "$0.get_candidate_ray_direction()" if RAY_QUERY;
    Op::RayQueryGetIntersectionObjectToWorldKHR
        => [G] "rayQueryGetIntersectionObjectToWorldEXT($0, bool($1))" if RAY_QUERY,
        [H COMMITTED] "$0.CommittedObjectToWorld4x3()" if RAY_QUERY,
        [H] "$0.CandidateObjectToWorld4x3()" if RAY_QUERY,
        [M COMMITTED] "$0.get_committed_object_to_world_transform()" if RAY_QUERY,
        [M] "$0.get_candidate_object_to_world_transform()" if RAY_QUERY;
    Op::RayQueryGetIntersectionWorldToObjectKHR
        => [G] "rayQueryGetIntersectionWorldToObjectEXT($0, bool($1))" if RAY_QUERY,
        [H COMMITTED] "$0.CommittedWorldToObject4x3()" if RAY_QUERY,
        [H] "$0.CandidateWorldToObject4x3()" if RAY_QUERY,
        [M COMMITTED] "$0.get_committed_world_to_object_transform()" if RAY_QUERY,
        [M] "$0.get_candidate_world_to_object_transform()" if RAY_QUERY;
}
