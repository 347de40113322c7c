#version 450
// words: 1065353216 1065353216 3 4294967295 5 6 11
layout(binding = 0) buffer Out { uint o[]; };
layout(binding = 0) buffer Floats { float f[]; };
layout(binding = 0) buffer Signed { int s[]; };
layout(binding = 0) readonly buffer Pairs { uvec2 pairs[]; };
void main() {
    f[0] = 1.0;
    o[1] = pairs[0].x;
    atomicAdd(o[2], 3u);
    atomicAdd(s[3], -1);
    s[4] = 5;
    o[5] = 6u;
    o[6] = pairs[2].x + pairs[2].y;
}
