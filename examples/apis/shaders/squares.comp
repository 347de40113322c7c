#version 450
#include "square.glsl"

layout(local_size_x = 8) in;
layout(binding = 0) buffer Results { uint results[]; };

void main() {
    results[gl_GlobalInvocationID.x] = square(gl_GlobalInvocationID.x);
}
