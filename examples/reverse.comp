#version 450
// Reverses 64 numbers through shared memory. The barrier is missing on purpose: see docs/debugging.md.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Out { uint values[]; };
shared uint tile[64];

void main() {
    tile[gl_LocalInvocationIndex] = gl_LocalInvocationIndex;
    values[gl_LocalInvocationIndex] = tile[63 - gl_LocalInvocationIndex];
}
