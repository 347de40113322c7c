#version 450
// Gives the fragment shader a mesh's attributes at their own locations, in world space.
layout(set = 30, binding = 0) uniform Camera { mat4 model, viewProjection; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 color;
layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;
layout(location = 2) out vec2 texCoord;
layout(location = 3) out vec4 vertexColor;

void main() {
    worldPosition = (model * vec4(position, 1.0)).xyz;
    worldNormal = normal;
    texCoord = uv;
    vertexColor = color;
    gl_Position = viewProjection * vec4(worldPosition, 1.0);
}
