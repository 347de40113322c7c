#version 450
// The corners of 48 by 48 patches, on the ground before the eye. An instance has eight.
layout(location = 0) out vec2 ground;

void main() {
    int tile = 8 * gl_InstanceIndex + gl_VertexIndex / 4;
    ground = vec2(tile % 48 + gl_VertexIndex % 2 - 24, tile / 48 + gl_VertexIndex / 2 % 2 + 2);
}
