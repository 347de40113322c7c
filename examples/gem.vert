#version 450
// Turns a mesh about the y axis. `glisten render` fills these uniforms by their names.
layout(binding = 0) uniform Frame { mat4 model, viewProjection; float time; };
layout(location = 0) in vec3 position;
layout(location = 0) out vec3 world;

void main() {
    world = (model * vec4(position, 1.0)).xyz;
    world.xz *= mat2(cos(time), sin(time), -sin(time), cos(time));
    gl_Position = viewProjection * vec4(world, 1.0);
}
