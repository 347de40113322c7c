#version 450
#include "lambert.glsl"

layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(vec3(lambert(normal, vec3(0, 0, 1))), 1);
}
