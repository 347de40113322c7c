#version 300 es
// WebGL 2: one triangle of each winding, which the near and far planes cut.
out vec3 shade;
flat out int side;

void main() {
    vec3 corners[6] = vec3[](
        vec3(-0.9, -0.8, -1.5), vec3(0.1, -0.7, 0.0), vec3(-0.4, 0.9, 0.8),
        vec3(0.2, -0.6, -0.9), vec3(0.4, 0.7, 1.4), vec3(0.9, -0.2, -0.5));
    shade = 0.5 + 0.5 * corners[gl_VertexID];
    side = gl_VertexID / 3;
    gl_Position = vec4(corners[gl_VertexID], 1) * (1.0 + 0.2 * float(gl_VertexID));
}
