#version 450
// One triangle that covers the picture in OpenGL's clip space, with the varyings that sites give a fragment shader.
layout(set = 30, binding = 1) uniform Canvas { vec2 surfaceSize; };
layout(location = 0) out vec4 uv;
layout(location = 1) out vec4 position;
layout(location = 2) out vec4 normal;
layout(location = 3) out vec4 color;
layout(location = 4) out vec4 surfacePosition;

void main() {
    uv = vec4(2 * (gl_VertexIndex & 1), 2 * (gl_VertexIndex >> 1), 0, 1);
    position = vec4(2.0 * uv.xy - 1.0, 0, 1);
    normal = vec4(0, 0, 1, 0);
    color = vec4(1);
    surfacePosition = vec4((uv.xy - 0.5) * surfaceSize, 0, 1);
    gl_Position = position;
}
