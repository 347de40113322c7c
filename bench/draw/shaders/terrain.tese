#version 450
// Hills of five octaves, with their normals.
layout(quads, fractional_even_spacing, ccw) in;
layout(location = 0) in vec2 corner[];
layout(location = 0) out vec3 viewPosition;
layout(location = 1) out vec3 viewNormal;
layout(location = 2) out vec2 texCoord;

// The height, and its slopes.
vec3 hills(vec2 at) {
    vec3 sum = vec3(0.0);
    vec2 wave = vec2(0.31, 0.17);
    for (float size = 1.0; size > 0.03; size *= 0.45) {
        vec2 across = vec2(-wave.y, wave.x);
        vec2 phase = vec2(dot(wave, at), dot(across, at) + 7.0 * size);
        vec2 s = sin(phase), c = cos(phase);
        sum += size * vec3(s.x * s.y, wave * c.x * s.y + across * s.x * c.y);
        wave = mat2(1.6, 1.2, -1.2, 1.6) * wave;
    }
    return 1.4 * sum;
}

void main() {
    vec2 at = mix(mix(corner[0], corner[1], gl_TessCoord.x), mix(corner[2], corner[3], gl_TessCoord.x), gl_TessCoord.y);
    vec3 height = hills(at);
    const mat3 tilt = mat3(1.0, 0.0, 0.0, 0.0, 0.92, 0.392, 0.0, -0.392, 0.92);
    viewPosition = tilt * vec3(at.x, 5.0 - height.x, at.y);
    viewNormal = tilt * vec3(-height.y, -1.0, -height.z);
    texCoord = 0.1 * at;
    gl_Position = vec4(viewPosition.xy * vec2(1.35, 2.4), (viewPosition.z - 0.5) * 1.005, viewPosition.z);
}
