#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_GOOGLE_include_directive : require

#include "surface.glsl"

layout(location = 0) rayPayloadInEXT Surface found;
hitAttributeEXT vec2 weights;

void main() {
    found = surface_at(gl_PrimitiveID, weights, gl_HitTEXT);
}
