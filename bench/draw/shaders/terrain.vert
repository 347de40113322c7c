#version 450
// The corners of 48 by 48 patches, on the ground before the eye.
layout(location = 0) out vec2 ground;

void main() {
    ground = vec2(gl_VertexIndex % 49 - 24, gl_VertexIndex / 49 + 2);
}
