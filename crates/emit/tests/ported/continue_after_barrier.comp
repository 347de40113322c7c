#version 450
// words: 36
layout(binding = 0) buffer Out { uint o[]; };
layout(local_size_x = 8) in;
shared uint part[8];
void main() {
    uint i = gl_LocalInvocationIndex;
    part[i] = i + 1u;
    for (uint step = 4u; step > 0u; step >>= 1) {
        barrier();
        if (i >= step) continue;
        part[i] += part[i + step];
    }
    if (i == 0u) o[0] = part[0];
}
