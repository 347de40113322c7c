#version 450
// Blended spheres and a ring over a floor, with soft shadows and ambient occlusion.
layout(location = 0) out vec4 color;

float blend(float a, float b) {
    float h = clamp(0.5 + 1.25 * (b - a), 0.0, 1.0);
    return mix(b, a, h) - 0.4 * h * (1.0 - h);
}

float scene(vec3 p) {
    float ring = length(vec2(length(p.xz) - 1.3, p.y - 0.35)) - 0.22;
    float balls = blend(length(p - vec3(0.0, 0.9, 0.0)) - 0.7, length(p - vec3(0.9, 0.7, 0.7)) - 0.4);
    vec2 cell = mod(p.xz, 5.0) - 2.5;
    float posts = length(max(abs(vec3(cell.x, p.y, cell.y)) - vec3(0.2, 1.0, 0.2), 0.0)) - 0.08;
    return min(min(p.y, posts), blend(ring, balls));
}

vec3 normalAt(vec3 p) {
    vec2 e = vec2(0.002, -0.002);
    return normalize(e.xyy * scene(p + e.xyy) + e.yyx * scene(p + e.yyx) + e.yxy * scene(p + e.yxy) + e.xxx * scene(p + e.xxx));
}

float shadow(vec3 p, vec3 toLight) {
    float light = 1.0, t = 0.05;
    for (int i = 0; i < 24 && light > 0.01 && t < 6.0; i++) {
        float d = scene(p + t * toLight);
        light = min(light, 10.0 * d / t);
        t += clamp(d, 0.05, 0.5);
    }
    return clamp(light, 0.0, 1.0);
}

void main() {
    vec2 screen = (gl_FragCoord.xy - vec2(960.0, 540.0)) / vec2(1080.0, -1080.0);
    vec3 eye = vec3(0.9, 2.0, 5.0), ahead = normalize(vec3(0.0, 0.6, 0.0) - eye);
    vec3 right = normalize(cross(ahead, vec3(0.0, 1.0, 0.0)));
    vec3 ray = normalize(screen.x * right + screen.y * cross(right, ahead) + 1.2 * ahead);
    float t = 0.0;
    for (int i = 0; i < 96 && t < 30.0; i++) {
        float d = scene(eye + t * ray);
        if (d < 0.001 * t) break;
        t += d;
    }
    vec3 sky = vec3(0.55, 0.7, 0.9) - 0.5 * ray.y, shade = sky;
    if (t < 30.0) {
        vec3 p = eye + t * ray, n = normalAt(p), toLight = normalize(vec3(-0.6, 0.7, 0.4));
        float open = clamp(scene(p + 0.3 * n) / 0.3, 0.0, 1.0), sun = max(dot(n, toLight), 0.0) * shadow(p, toLight);
        vec3 albedo = mix(vec3(0.5 + 0.1 * sin(3.0 * p.x) * sin(3.0 * p.z)), vec3(0.8, 0.3, 0.15), smoothstep(0.02, 0.1, p.y));
        float gloss = pow(max(dot(reflect(ray, n), toLight), 0.0), 32.0);
        shade = mix(albedo * (sun + 0.3 * open * sky) + gloss * sun, sky, 1.0 - exp(-0.0002 * t * t * t));
    }
    color = vec4(pow(max(shade, 0.0), vec3(1.0 / 2.2)), 1.0);
}
