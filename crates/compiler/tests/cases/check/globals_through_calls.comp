#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint v; } b[2];
uint own, common_, unset;
void choose() { own = gl_LocalInvocationIndex & 1u; }
void start() { choose(); common_ = gl_WorkGroupID.x & 1u; }
void main() {
    start();
    b[common_].v = 1u;
    b[own].v = 2u;
    b[0].v = unset + 1u;
}
// ---- result
10: missing-nonuniform: the descriptor from `b` can differ between invocations, but its index lacks `nonuniformEXT` (NonUniform) [-Wmissing-nonuniform]
11: uninitialized: `unset` is uninitialized when it is read here [-Wuninitialized]
