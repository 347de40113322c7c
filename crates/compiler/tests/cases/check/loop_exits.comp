#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint v; } b[8];
void main() {
    uint kept = gl_WorkGroupID.x, counted = 0u;
    for (uint i = 0u; i < 8u; i++) {
        if (i == gl_LocalInvocationIndex) break;
        counted++;
        b[counted].v = 0u;
        if (i == 2u * gl_LocalInvocationIndex) break;
    }
    b[kept].v = 1u;
    b[counted].v = 2u;
}
// ---- result
13: missing-nonuniform: the descriptor from `b` can differ between invocations, but its index lacks `nonuniformEXT` (NonUniform) [-Wmissing-nonuniform]
