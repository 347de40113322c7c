#version 450
// Edit this, and the rest of the page follows. Try a `double` in `fold`,
// and see where the shader no longer runs.

layout(binding = 0) uniform Frame {
    vec2 resolution;
    float time;
};

layout(location = 0) out vec4 color;

// Bends the plane by waves that grow ever finer.
vec2 fold(vec2 p) {
    for (int i = 1; i < 7; i++) {
        float k = float(i);
        vec2 phase = 0.3 * time + vec2(k, 2.0 * k);
        p += 0.55 / k * sin(1.3 * k * p.yx + phase);
    }
    return p;
}

float height(vec2 p) {
    vec2 q = fold(p);
    return sin(q.x + q.y);
}

void main() {
    vec2 p = (2.0 * gl_FragCoord.xy - resolution) / resolution.y * 1.4;
    float h = height(p);
    float right = height(p + vec2(0.01, 0.0));
    float below = height(p + vec2(0.0, 0.01));
    vec3 normal = normalize(vec3(h - right, h - below, 0.035));

    float light = max(dot(normal, normalize(vec3(-0.5, -0.6, 0.7))), 0.0);
    vec3 dye = vec3(0.52, 0.33, 0.35) + h * vec3(0.48, 0.18, -0.15);
    color = vec4(dye * (0.2 + light) + 0.6 * pow(light, 40.0), 1.0);
}
