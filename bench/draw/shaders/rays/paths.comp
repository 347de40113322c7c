#version 460
#extension GL_EXT_ray_query : require
#extension GL_GOOGLE_include_directive : require
layout(local_size_x = 8, local_size_y = 8) in;

#include "surface.glsl"

Surface nearest(vec3 origin, vec3 direction) {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, gl_RayFlagsOpaqueEXT, 0xff, origin, 0.0, direction, 100.0);
    while (rayQueryProceedEXT(query)) {}
    if (rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT) {
        return Surface(vec3(0.0), -1.0, 0);
    }
    return surface_at(rayQueryGetIntersectionPrimitiveIndexEXT(query, true),
        rayQueryGetIntersectionBarycentricsEXT(query, true), rayQueryGetIntersectionTEXT(query, true));
}

bool is_blocked(vec3 origin, vec3 direction) {
    rayQueryEXT query;
    uint flags = gl_RayFlagsOpaqueEXT | gl_RayFlagsTerminateOnFirstHitEXT;
    rayQueryInitializeEXT(query, scene, flags, 0xff, origin, 0.0, direction, 100.0);
    while (rayQueryProceedEXT(query)) {}
    return rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT;
}

#include "paths.glsl"

void main() {
    if (all(lessThan(gl_GlobalInvocationID.xy, size))) {
        shade(gl_GlobalInvocationID.xy);
    }
}
