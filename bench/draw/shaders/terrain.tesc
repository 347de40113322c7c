#version 450
// Cuts each edge by its distance, so that neighbours agree, and drops the patches beside the view.
layout(vertices = 4) out;
layout(location = 0) in vec2 ground[];
layout(location = 0) out vec2 corner[];

float level(vec2 from, vec2 to) {
    return clamp(420.0 / length(vec3(0.5 * (from + to), 4.0)), 2.0, 64.0);
}

void main() {
    corner[gl_InvocationID] = ground[gl_InvocationID];
    if (gl_InvocationID == 0) {
        vec2 centre = 0.5 * (ground[0] + ground[3]);
        float seen = float(abs(centre.x) < 0.75 * centre.y + 3.0);
        gl_TessLevelOuter[0] = seen * level(ground[0], ground[2]);
        gl_TessLevelOuter[1] = seen * level(ground[0], ground[1]);
        gl_TessLevelOuter[2] = seen * level(ground[1], ground[3]);
        gl_TessLevelOuter[3] = seen * level(ground[2], ground[3]);
        gl_TessLevelInner[0] = gl_TessLevelInner[1] = level(ground[0], ground[3]);
    }
}
