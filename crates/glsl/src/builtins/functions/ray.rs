//! Ray tracing pipelines, ray queries and hit objects.

use super::*;
use crate::tree::Storage;

const TRACERS: Stages = Stages::Raygen.or(Stages::ClosestHit).or(Stages::Miss);
const CALLERS: Stages = TRACERS.or(Stages::Callable);
const PIPELINE: Gate = Gate::extension(&[EXT_ray_tracing]);
const PIPELINE_NV: Gate = Gate::extension(&[NV_ray_tracing]);
const QUERIES: &Gate = &Gate::extension(&[EXT_ray_query]);
const SPHERES: &Gate = &Gate::extension(&[NV_linear_swept_spheres]);
const CLUSTERS: &Gate = &Gate::extension(&[NV_cluster_acceleration_structure]);
const MICROMAPS: &Gate = &Gate::extension(&[NV_displacement_micromap]);
const REORDER: &Gate = &Gate::extension(&[EXT_shader_invocation_reorder]).in_stages(TRACERS);
const REORDER_NV: &Gate = &Gate::extension(&[NV_shader_invocation_reorder]).in_stages(TRACERS);
const IN_RAYGEN: &Gate = &REORDER.in_stages(Stages::Raygen);
const IN_RAYGEN_NV: &Gate = &REORDER_NV.in_stages(Stages::Raygen);

const SCENE: Pattern = exact(Ty::Opaque(Opaque::AccelerationStructure));
const QUERY: Pattern = handle(Opaque::RayQuery);
const HIT: Pattern = handle(Opaque::HitObjectExt);
const HIT_NV: Pattern = handle(Opaque::HitObjectNv);
const COMMITTED: Pattern = BOOL.mode(Mode::Committed);
const PAYLOAD: Pattern = INT.mode(Mode::Location(&[
    Storage::RayPayload,
    Storage::RayPayloadIn,
]));
const CALLABLE: Pattern = INT.mode(Mode::Location(&[
    Storage::CallableData,
    Storage::CallableDataIn,
]));
const ATTRIBUTES: Pattern = INT.mode(Mode::Location(&[
    Storage::HitObjectAttribute,
    Storage::HitObjectAttributeNv,
]));
const MAT4X3: Pattern = exact(Ty::Numeric(Shape {
    scalar: F32,
    rows: 3,
    columns: 4,
}));
const TRIANGLE: Pattern = VEC3.array(3).mode(Mode::Out);
const ENDS: Pattern = VEC3.array(2).mode(Mode::Out);
const RADII: Pattern = FLOAT.array(2).mode(Mode::Out);

/// Parameters with a ray's origin, least distance, direction and greatest distance between them.
macro_rules! ray {
    ($($before:expr),* ; $($after:expr),*) => { &[$($before,)* VEC3, FLOAT, VEC3, FLOAT, $($after),*] };
}

/// The same, after a scene and the five numbers that pick flags, a mask and shaders.
macro_rules! trace {
    ($($before:expr),* ; $($after:expr),*) => { ray![$($before,)* SCENE, UINT, UINT, UINT, UINT, UINT; $($after),*] };
}

const fn action(
    name: &'static str,
    params: &'static [Pattern],
    op: Op,
    gate: &'static Gate,
) -> Builtin {
    Builtin::fixed(name, VOID, params, op, gate)
}

const fn of_query(name: &'static str, result: Pattern, op: Op) -> Builtin {
    Builtin::fixed(name, result, &[QUERY], op, QUERIES)
}

const fn of_intersection(name: &'static str, result: Pattern, op: Op) -> Builtin {
    Builtin::fixed(name, result, &[QUERY, COMMITTED], op, QUERIES)
}

const fn of_hit(name: &'static str, result: Pattern, op: Op, gate: &'static Gate) -> Builtin {
    Builtin::fixed(name, result, &[HIT_NV], op, gate)
}

#[rustfmt::skip]
pub(super) const ROWS: &[Builtin] = &[
    action("traceRayEXT", trace![; PAYLOAD], Op::TraceRayKHR, &PIPELINE.in_stages(TRACERS)),
    action("traceRayMotionNV", trace![; FLOAT, PAYLOAD], Op::TraceRayMotionNV, &Gate::extension(&[NV_ray_tracing_motion_blur]).in_stages(TRACERS)),
    action("executeCallableEXT", &[UINT, CALLABLE], Op::ExecuteCallableKHR, &PIPELINE.in_stages(CALLERS)),
    Builtin::fixed("reportIntersectionEXT", BOOL, &[FLOAT, UINT], Op::ReportIntersectionKHR, &PIPELINE.in_stages(Stages::Intersection)),
    action("traceNV", trace![; CONSTANT_INT], Op::TraceNV, &PIPELINE_NV.in_stages(TRACERS)),
    action("executeCallableNV", &[UINT, CONSTANT_INT], Op::ExecuteCallableNV, &PIPELINE_NV.in_stages(CALLERS)),
    Builtin::fixed("reportIntersectionNV", BOOL, &[FLOAT, UINT], Op::ReportIntersectionKHR, &PIPELINE_NV.in_stages(Stages::Intersection)),
    action("ignoreIntersectionNV", &[], Op::IgnoreIntersectionNV, &PIPELINE_NV.in_stages(Stages::AnyHit)),
    action("terminateRayNV", &[], Op::TerminateRayNV, &PIPELINE_NV.in_stages(Stages::AnyHit)),
    Builtin::fixed("fetchMicroTriangleVertexPositionNV", VEC3, &[SCENE, INT, INT, INT, INT.sized(2)], Op::FetchMicroTriangleVertexPositionNV, MICROMAPS),
    Builtin::fixed("fetchMicroTriangleVertexBarycentricNV", VEC2, &[SCENE, INT, INT, INT, INT.sized(2)], Op::FetchMicroTriangleVertexBarycentricNV, MICROMAPS),

    action("rayQueryInitializeEXT", ray![QUERY, SCENE, UINT, UINT;], Op::RayQueryInitializeKHR, QUERIES),
    action("rayQueryGenerateIntersectionEXT", &[QUERY, FLOAT], Op::RayQueryGenerateIntersectionKHR, QUERIES),
    of_query("rayQueryTerminateEXT", VOID, Op::RayQueryTerminateKHR),
    of_query("rayQueryConfirmIntersectionEXT", VOID, Op::RayQueryConfirmIntersectionKHR),
    of_query("rayQueryProceedEXT", BOOL, Op::RayQueryProceedKHR),
    of_query("rayQueryGetRayTMinEXT", FLOAT, Op::RayQueryGetRayTMinKHR),
    of_query("rayQueryGetRayFlagsEXT", UINT, Op::RayQueryGetRayFlagsKHR),
    of_query("rayQueryGetWorldRayOriginEXT", VEC3, Op::RayQueryGetWorldRayOriginKHR),
    of_query("rayQueryGetWorldRayDirectionEXT", VEC3, Op::RayQueryGetWorldRayDirectionKHR),
    of_query("rayQueryGetIntersectionCandidateAABBOpaqueEXT", BOOL, Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR),
    of_intersection("rayQueryGetIntersectionTypeEXT", UINT, Op::RayQueryGetIntersectionTypeKHR),
    of_intersection("rayQueryGetIntersectionTEXT", FLOAT, Op::RayQueryGetIntersectionTKHR),
    of_intersection("rayQueryGetIntersectionInstanceCustomIndexEXT", INT, Op::RayQueryGetIntersectionInstanceCustomIndexKHR),
    of_intersection("rayQueryGetIntersectionInstanceIdEXT", INT, Op::RayQueryGetIntersectionInstanceIdKHR),
    of_intersection("rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT", UINT, Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR),
    of_intersection("rayQueryGetIntersectionGeometryIndexEXT", INT, Op::RayQueryGetIntersectionGeometryIndexKHR),
    of_intersection("rayQueryGetIntersectionPrimitiveIndexEXT", INT, Op::RayQueryGetIntersectionPrimitiveIndexKHR),
    of_intersection("rayQueryGetIntersectionBarycentricsEXT", VEC2, Op::RayQueryGetIntersectionBarycentricsKHR),
    of_intersection("rayQueryGetIntersectionFrontFaceEXT", BOOL, Op::RayQueryGetIntersectionFrontFaceKHR),
    of_intersection("rayQueryGetIntersectionObjectRayOriginEXT", VEC3, Op::RayQueryGetIntersectionObjectRayOriginKHR),
    of_intersection("rayQueryGetIntersectionObjectRayDirectionEXT", VEC3, Op::RayQueryGetIntersectionObjectRayDirectionKHR),
    of_intersection("rayQueryGetIntersectionObjectToWorldEXT", MAT4X3, Op::RayQueryGetIntersectionObjectToWorldKHR),
    of_intersection("rayQueryGetIntersectionWorldToObjectEXT", MAT4X3, Op::RayQueryGetIntersectionWorldToObjectKHR),
    action("rayQueryGetIntersectionTriangleVertexPositionsEXT", &[QUERY, COMMITTED, TRIANGLE], Op::RayQueryGetIntersectionTriangleVertexPositionsKHR,
        &Gate::extension(&[EXT_ray_tracing_position_fetch])).form(Form::IntoLast),
    of_intersection("rayQueryGetIntersectionClusterIdNV", INT, Op::RayQueryGetIntersectionClusterIdNV).gate(CLUSTERS),
    of_intersection("rayQueryGetIntersectionSpherePositionNV", VEC3, Op::RayQueryGetIntersectionSpherePositionNV).gate(SPHERES),
    of_intersection("rayQueryGetIntersectionSphereRadiusNV", FLOAT, Op::RayQueryGetIntersectionSphereRadiusNV).gate(SPHERES),
    of_intersection("rayQueryGetIntersectionLSSHitValueNV", FLOAT, Op::RayQueryGetIntersectionLSSHitValueNV).gate(SPHERES),
    of_intersection("rayQueryIsSphereHitNV", BOOL, Op::RayQueryIsSphereHitNV).gate(SPHERES),
    of_intersection("rayQueryIsLSSHitNV", BOOL, Op::RayQueryIsLSSHitNV).gate(SPHERES),
    action("rayQueryGetIntersectionLSSPositionsNV", &[QUERY, COMMITTED, ENDS], Op::RayQueryGetIntersectionLSSPositionsNV, SPHERES).form(Form::IntoLast),
    action("rayQueryGetIntersectionLSSRadiiNV", &[QUERY, COMMITTED, RADII], Op::RayQueryGetIntersectionLSSRadiiNV, SPHERES).form(Form::IntoLast),

    action("hitObjectRecordHitNV", ray![HIT_NV, SCENE, INT, INT, INT, UINT, UINT, UINT; ATTRIBUTES], Op::HitObjectRecordHitNV, REORDER_NV),
    action("hitObjectRecordHitMotionNV", ray![HIT_NV, SCENE, INT, INT, INT, UINT, UINT, UINT; FLOAT, ATTRIBUTES], Op::HitObjectRecordHitMotionNV, REORDER_NV),
    action("hitObjectRecordHitWithIndexNV", ray![HIT_NV, SCENE, INT, INT, INT, UINT, UINT; ATTRIBUTES], Op::HitObjectRecordHitWithIndexNV, REORDER_NV),
    action("hitObjectRecordHitWithIndexMotionNV", ray![HIT_NV, SCENE, INT, INT, INT, UINT, UINT; FLOAT, ATTRIBUTES], Op::HitObjectRecordHitWithIndexMotionNV, REORDER_NV),
    action("hitObjectRecordMissNV", ray![HIT_NV, UINT;], Op::HitObjectRecordMissNV, REORDER_NV),
    action("hitObjectRecordMissMotionNV", ray![HIT_NV, UINT; FLOAT], Op::HitObjectRecordMissMotionNV, REORDER_NV),
    action("reorderThreadNV", &[UINT, UINT], Op::ReorderThreadWithHintNV, IN_RAYGEN_NV),
    action("reorderThreadNV", &[HIT_NV], Op::ReorderThreadWithHitObjectNV, IN_RAYGEN_NV),
    action("reorderThreadNV", &[HIT_NV, UINT, UINT], Op::ReorderThreadWithHitObjectNV, IN_RAYGEN_NV),
    of_hit("hitObjectGetClusterIdNV", INT, Op::HitObjectGetClusterIdNV, CLUSTERS),
    of_hit("hitObjectGetSpherePositionNV", VEC3, Op::HitObjectGetSpherePositionNV, SPHERES),
    of_hit("hitObjectGetSphereRadiusNV", FLOAT, Op::HitObjectGetSphereRadiusNV, SPHERES),
    of_hit("hitObjectIsSphereHitNV", BOOL, Op::HitObjectIsSphereHitNV, SPHERES),
    of_hit("hitObjectIsLSSHitNV", BOOL, Op::HitObjectIsLSSHitNV, SPHERES),
    action("hitObjectGetLSSPositionsNV", &[HIT_NV, ENDS], Op::HitObjectGetLSSPositionsNV, SPHERES).form(Form::IntoLast),
    action("hitObjectGetLSSRadiiNV", &[HIT_NV, RADII], Op::HitObjectGetLSSRadiiNV, SPHERES).form(Form::IntoLast),

    action("hitObjectRecordFromQueryEXT", &[HIT, QUERY, UINT, ATTRIBUTES], Op::HitObjectRecordFromQueryEXT, REORDER),
    action("hitObjectRecordFromQueryEXT", &[HIT, QUERY, UINT, ATTRIBUTES, UINT], Op::HitObjectRecordFromQueryEXT, REORDER),
    action("hitObjectRecordMissEXT", ray![HIT, UINT, UINT;], Op::HitObjectRecordMissEXT, REORDER),
    action("hitObjectRecordMissMotionEXT", ray![HIT, UINT, UINT; FLOAT], Op::HitObjectRecordMissMotionEXT, REORDER),
    Builtin::fixed("hitObjectGetRayFlagsEXT", UINT, &[HIT], Op::HitObjectGetRayFlagsEXT, REORDER),
    action("hitObjectGetIntersectionTriangleVertexPositionsEXT", &[HIT, TRIANGLE], Op::HitObjectGetIntersectionTriangleVertexPositionsEXT, REORDER).form(Form::IntoLast),
    action("hitObjectSetShaderBindingTableRecordIndexEXT", &[HIT, UINT], Op::HitObjectSetShaderBindingTableRecordIndexEXT, REORDER),
    action("reorderThreadEXT", &[UINT, UINT], Op::ReorderThreadWithHintEXT, IN_RAYGEN),
    action("reorderThreadEXT", &[HIT], Op::ReorderThreadWithHitObjectEXT, IN_RAYGEN),
    action("reorderThreadEXT", &[HIT, UINT, UINT], Op::ReorderThreadWithHitObjectEXT, IN_RAYGEN),
    action("hitObjectReorderExecuteEXT", &[HIT, PAYLOAD], Op::HitObjectReorderExecuteShaderEXT, IN_RAYGEN),
    action("hitObjectReorderExecuteEXT", &[HIT, UINT, UINT, PAYLOAD], Op::HitObjectReorderExecuteShaderEXT, IN_RAYGEN).custom(Custom::HintsLast),
    action("hitObjectTraceReorderExecuteEXT", trace![HIT; PAYLOAD], Op::HitObjectTraceReorderExecuteEXT, IN_RAYGEN),
    action("hitObjectTraceReorderExecuteEXT", trace![HIT; UINT, UINT, PAYLOAD], Op::HitObjectTraceReorderExecuteEXT, IN_RAYGEN).custom(Custom::HintsLast),
    action("hitObjectTraceMotionReorderExecuteEXT", trace![HIT; FLOAT, PAYLOAD], Op::HitObjectTraceMotionReorderExecuteEXT, IN_RAYGEN),
    action("hitObjectTraceMotionReorderExecuteEXT", trace![HIT; FLOAT, UINT, UINT, PAYLOAD], Op::HitObjectTraceMotionReorderExecuteEXT, IN_RAYGEN).custom(Custom::HintsLast),
];

macro_rules! in_both_extensions {
    ($($name:literal $result:expr, [$($param:expr),*] $nv:ident $ext:ident;)*) => {
        &[$(
            Builtin::fixed(concat!("hitObject", $name, "NV"), $result, &[HIT_NV, $($param),*], Op::$nv, REORDER_NV),
            Builtin::fixed(concat!("hitObject", $name, "EXT"), $result, &[HIT, $($param),*], Op::$ext, REORDER),
        )*]
    };
}

pub(super) const HIT_OBJECT_ROWS: &[Builtin] = in_both_extensions! {
    "TraceRay" VOID, [SCENE, UINT, UINT, UINT, UINT, UINT, VEC3, FLOAT, VEC3, FLOAT, PAYLOAD] HitObjectTraceRayNV HitObjectTraceRayEXT;
    "TraceRayMotion" VOID, [SCENE, UINT, UINT, UINT, UINT, UINT, VEC3, FLOAT, VEC3, FLOAT, FLOAT, PAYLOAD] HitObjectTraceRayMotionNV HitObjectTraceRayMotionEXT;
    "RecordEmpty" VOID, [] HitObjectRecordEmptyNV HitObjectRecordEmptyEXT;
    "ExecuteShader" VOID, [PAYLOAD] HitObjectExecuteShaderNV HitObjectExecuteShaderEXT;
    "GetAttributes" VOID, [ATTRIBUTES] HitObjectGetAttributesNV HitObjectGetAttributesEXT;
    "IsEmpty" BOOL, [] HitObjectIsEmptyNV HitObjectIsEmptyEXT;
    "IsMiss" BOOL, [] HitObjectIsMissNV HitObjectIsMissEXT;
    "IsHit" BOOL, [] HitObjectIsHitNV HitObjectIsHitEXT;
    "GetRayTMin" FLOAT, [] HitObjectGetRayTMinNV HitObjectGetRayTMinEXT;
    "GetRayTMax" FLOAT, [] HitObjectGetRayTMaxNV HitObjectGetRayTMaxEXT;
    "GetCurrentTime" FLOAT, [] HitObjectGetCurrentTimeNV HitObjectGetCurrentTimeEXT;
    "GetObjectRayOrigin" VEC3, [] HitObjectGetObjectRayOriginNV HitObjectGetObjectRayOriginEXT;
    "GetObjectRayDirection" VEC3, [] HitObjectGetObjectRayDirectionNV HitObjectGetObjectRayDirectionEXT;
    "GetWorldRayOrigin" VEC3, [] HitObjectGetWorldRayOriginNV HitObjectGetWorldRayOriginEXT;
    "GetWorldRayDirection" VEC3, [] HitObjectGetWorldRayDirectionNV HitObjectGetWorldRayDirectionEXT;
    "GetObjectToWorld" MAT4X3, [] HitObjectGetObjectToWorldNV HitObjectGetObjectToWorldEXT;
    "GetWorldToObject" MAT4X3, [] HitObjectGetWorldToObjectNV HitObjectGetWorldToObjectEXT;
    "GetInstanceCustomIndex" INT, [] HitObjectGetInstanceCustomIndexNV HitObjectGetInstanceCustomIndexEXT;
    "GetInstanceId" INT, [] HitObjectGetInstanceIdNV HitObjectGetInstanceIdEXT;
    "GetGeometryIndex" INT, [] HitObjectGetGeometryIndexNV HitObjectGetGeometryIndexEXT;
    "GetPrimitiveIndex" INT, [] HitObjectGetPrimitiveIndexNV HitObjectGetPrimitiveIndexEXT;
    "GetHitKind" UINT, [] HitObjectGetHitKindNV HitObjectGetHitKindEXT;
    "GetShaderBindingTableRecordIndex" UINT, [] HitObjectGetShaderBindingTableRecordIndexNV HitObjectGetShaderBindingTableRecordIndexEXT;
    "GetShaderRecordBufferHandle" UINT.sized(2), [] HitObjectGetShaderRecordBufferHandleNV HitObjectGetShaderRecordBufferHandleEXT;
};
