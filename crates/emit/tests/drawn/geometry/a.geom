#version 450
// Two invocations, each with two strips, emitted from a function.
layout(triangles, invocations = 2) in;
layout(triangle_strip, max_vertices = 6) out;
layout(location = 0) in vec3 tint[];
layout(location = 0) out vec3 shade;
void emit(int vertex, vec2 shift) {
    shade = gl_InvocationID == 0 ? tint[vertex] : tint[vertex].zxy;
    gl_Position = vec4(gl_in[vertex].gl_Position.xy * 0.45 + shift, 0.5, 1.0);
    EmitVertex();
}
void main() {
    for (int strip = 0; strip < 2; strip++) {
        for (int vertex = 0; vertex < 3; vertex++) emit(vertex, vec2(strip, gl_InvocationID) - 0.5);
        EndPrimitive();
    }
}
