#version 450
// Invocations read each other's outputs across barriers, and write their own again.
layout(vertices = 3) out;
layout(location = 0) in vec3 tint[];
layout(location = 0) out vec3 mixed[];
layout(location = 1) patch out vec3 glow;
void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    mixed[gl_InvocationID] = tint[gl_InvocationID];
    if (gl_InvocationID == 2) {
        gl_TessLevelOuter[0] = 2;
        gl_TessLevelOuter[1] = 3;
        gl_TessLevelOuter[2] = 4;
    }
    barrier();
    vec3 next = mixed[(gl_InvocationID + 1) % 3];
    barrier();
    mixed[gl_InvocationID] = mixed[gl_InvocationID] * 0.25 + next * 0.5;
    barrier();
    if (gl_InvocationID == 1) {
        glow = mixed[2] * 0.25;
        gl_TessLevelInner[0] = 3;
    }
}
