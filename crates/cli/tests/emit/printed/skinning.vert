#version 450
layout(binding = 0) readonly buffer Bones { layout(row_major) mat4x3 bones[]; };
layout(push_constant) uniform Draw { mat4 projection; } draw;

layout(location = 0) in vec3 position;
layout(location = 1) in uvec2 joints;
layout(location = 0) out Surface { vec2 uv[2]; flat int instance; } surface;
invariant gl_Position;

const vec2 corners[3] = vec2[](vec2(0.0), vec2(2.0, 0.0), vec2(0.0, 2.0));

void main() {
    vec3 moved = bones[min(joints.x, bones.length() - 1)] * vec4(position, 1.0);
    surface.uv[0] = corners[gl_VertexIndex % 3];
    surface.uv[1] = moved.xy;
    surface.instance = gl_InstanceIndex;
    gl_Position = draw.projection * vec4(moved, 1.0);
}
