#version 460
#extension GL_EXT_ray_tracing : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(location = 1) rayPayloadEXT vec4 payload;
hitAttributeEXT vec2 weights;
void main() {
    traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0.0, vec3(1), gl_HitTEXT, 1);
    traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0.0, vec3(1), gl_HitTEXT, 2); // error
    weights = vec2(0); // error
    ignoreIntersectionEXT; // error
}
// ---- result
8:76: error [argument]: no variable for this function is declared at location 2
9:5: error [not-assignable]: only an intersection shader can write a hit attribute
10:5: error [unavailable]: `ignoreIntersectionEXT` is not available in the closest_hit stage
