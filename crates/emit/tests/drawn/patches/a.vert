#version 450
layout(location = 0) in vec2 corner;
layout(location = 0) out vec3 tint;
void main() {
    tint = vec3(corner * 0.5 + 0.5, 0.25);
    gl_Position = vec4(corner, 0.5, 1.0);
}
