#version 450
layout(location = 1) in Lit { vec2 place; flat int material; } surface;
layout(location = 3) in mat2 rotation;
layout(location = 5, component = 0) in float a;
layout(location = 5, component = 1) in vec2 b;
layout(location = 0) out vec4 color;
void main() {
    color = vec4(rotation * surface.place + b, a + 0.2, surface.material / 4.0);
}
