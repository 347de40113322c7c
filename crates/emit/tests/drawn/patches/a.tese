#version 450
layout(triangles, equal_spacing, ccw) in;
layout(location = 0) in vec3 mixed[];
layout(location = 1) patch in vec3 glow;
layout(location = 0) out vec3 shade;
void main() {
    vec3 at = gl_TessCoord;
    shade = mixed[0] * at.x + mixed[1] * at.y + mixed[2] * at.z + glow * at.x * at.y * 4.0;
    gl_Position = gl_in[0].gl_Position * at.x + gl_in[1].gl_Position * at.y + gl_in[2].gl_Position * at.z;
    gl_Position.x += at.y * at.z * 0.5;
}
