#version 460
// Ray-traces the mesh that `render --mesh` binds, as polished gold above a chequered floor.
#extension GL_EXT_ray_query : require
#extension GL_EXT_ray_tracing_position_fetch : require

layout(binding = 0) uniform accelerationStructureEXT mesh;
layout(binding = 1) uniform Camera { mat4 inverseViewProjection; vec3 eye; };

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

const vec3 SUN = normalize(vec3(-0.5, 0.8, 0.4));

// The normal of the nearest triangle and its distance, or zeros.
vec4 trace(vec3 origin, vec3 direction) {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, mesh, gl_RayFlagsNoneEXT, 0xff, origin, 0.001, direction, 100.0);
    while (rayQueryProceedEXT(query)) {}
    if (rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT) {
        return vec4(0.0);
    }
    vec3 corners[3];
    rayQueryGetIntersectionTriangleVertexPositionsEXT(query, true, corners);
    vec3 normal = normalize(cross(corners[1] - corners[0], corners[2] - corners[0]));
    return vec4(normal, rayQueryGetIntersectionTEXT(query, true));
}

vec3 surroundings(vec3 origin, vec3 direction) {
    vec3 sky = mix(vec3(0.85), vec3(0.3, 0.5, 0.9), abs(direction.y));
    if (direction.y >= 0.0) {
        return sky;
    }
    float distance = (-1.0 - origin.y) / direction.y;
    vec3 point = origin + distance * direction;
    float tile = 0.6 + 0.25 * mod(floor(point.x) + floor(point.z), 2.0);
    float light = trace(point, SUN).w > 0.0 ? 0.45 : 1.0;
    return mix(sky, vec3(tile * light), exp(-0.05 * distance));
}

void main() {
    vec4 far = inverseViewProjection * vec4(2.0 * uv - 1.0, 1.0, 1.0);
    vec3 origin = eye;
    vec3 direction = normalize(far.xyz / far.w - eye);
    vec3 tint = vec3(1.0);
    for (int bounce = 0; bounce < 4; bounce++) {
        vec4 hit = trace(origin, direction);
        if (hit.w == 0.0) {
            break;
        }
        origin += hit.w * direction;
        direction = reflect(direction, hit.xyz);
        tint *= vec3(1.0, 0.78, 0.35);
    }
    color = vec4(tint * surroundings(origin, direction), 1.0);
}
