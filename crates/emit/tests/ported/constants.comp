#version 450
// words: 64 1 0 7 8
layout(binding = 0) buffer Out { uint o[]; };
layout(local_size_x_id = 0) in;
layout(constant_id = 0) const uint TILE = 64u;
layout(constant_id = 1) const uint PARTS = 0u;
layout(constant_id = 2) const uint COUNT = 2u;
const uint SHARE = PARTS == 0u ? 0u : TILE / PARTS;
void main() {
    uint a[COUNT], b[COUNT];
    for (uint i = 0u; i < COUNT; i++) a[i] = 7u + i + o[9];
    b = a;
    o[0] = TILE;
    o[1] = gl_WorkGroupSize.x;
    o[2] = SHARE;
    o[3] = b[0];
    o[4] = b[1];
}
