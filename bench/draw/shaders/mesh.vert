#version 450
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec3 viewPosition;
layout(location = 1) out vec3 viewNormal;
layout(location = 2) out vec2 texCoord;

void main() {
    const mat3 turn = mat3(1.0, 0.0, 0.0, 0.0, 0.7, 0.714, 0.0, -0.714, 0.7);
    viewPosition = turn * position + vec3(0.0, 0.2, 6.0);
    viewNormal = turn * normal;
    texCoord = uv;
    gl_Position = vec4(viewPosition.xy * vec2(1.35, 2.4), (viewPosition.z - 0.5) * 1.025, viewPosition.z);
}
