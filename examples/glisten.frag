// Drops of metal on a tiled floor at dusk, as a Shadertoy shader.
//     glisten render examples/glisten.frag -o glisten.png

const vec3 SUN = normalize(vec3(-0.55, 0.32, -0.77));
const int BOUNCES = 4;

float smoothMin(float a, float b, float k) {
    float h = max(k - abs(a - b), 0.0) / k;
    return min(a, b) - 0.25 * k * h * h;
}

// Drops that circle a larger one and melt into it.
float drops(vec3 p) {
    float d = length(p - vec3(0.0, 1.0, 0.0)) - 0.8;
    for (int i = 0; i < 7; i++) {
        float turn = 0.9 * float(i) + 0.4 * iTime, reach = 1.0 + 0.33 * float(i);
        vec3 centre = vec3(reach * cos(turn), 0.85 + 0.45 * sin(2.1 * float(i) + iTime), 0.6 * reach * sin(turn));
        d = smoothMin(d, length(p - centre) - 0.42 + 0.035 * float(i), 0.45);
    }
    return d;
}

vec3 normalAt(vec3 p) {
    const vec2 e = vec2(0.001, -0.001);
    return normalize(e.xyy * drops(p + e.xyy) + e.yyx * drops(p + e.yyx) + e.yxy * drops(p + e.yxy) + e.xxx * drops(p + e.xxx));
}

// The distance to a drop, or `limit` if the ray meets none before it.
float march(vec3 from, vec3 ray, float limit) {
    float t = 0.02;
    for (int i = 0; i < 90 && t < limit; i++) {
        float d = drops(from + t * ray);
        if (d < 0.0005) return t;
        t += d;
    }
    return limit;
}

float sunlight(vec3 p) {
    float light = 1.0, t = 0.05;
    for (int i = 0; i < 32 && t < 8.0; i++) {
        float d = drops(p + t * SUN);
        light = min(light, 9.0 * d / t);
        t += clamp(d, 0.06, 0.6);
    }
    return smoothstep(0.0, 1.0, light);
}

vec3 sky(vec3 ray) {
    float glow = max(dot(ray, SUN), 0.0);
    vec3 color = mix(vec3(0.95, 0.45, 0.25), vec3(0.05, 0.13, 0.38), pow(abs(ray.y), 0.45));
    return color + vec3(1.0, 0.6, 0.3) * (0.5 * pow(glow, 12.0) + 25.0 * pow(glow, 900.0));
}

// `blur` is how much of the floor one pixel covers.
vec3 tiles(vec3 p, float blur) {
    vec2 wave = clamp(sin(3.1416 * p.xz) / (3.0 * blur), -1.0, 1.0);
    vec3 albedo = mix(vec3(0.02, 0.03, 0.06), vec3(0.20, 0.22, 0.30), 0.5 + 0.5 * wave.x * wave.y);
    float open = clamp(drops(p + vec3(0.0, 0.6, 0.0)) / 0.6, 0.0, 1.0);
    return albedo * (vec3(1.6, 1.0, 0.6) * sunlight(p) + vec3(0.3, 0.4, 0.7) * (0.3 + 0.7 * open));
}

vec3 trace(vec3 from, vec3 ray) {
    vec3 color = vec3(0.0), weight = vec3(1.0);
    float travelled = 0.0;
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        float toFloor = ray.y < 0.0 ? min(-from.y / ray.y, 60.0) : 60.0, t = march(from, ray, toFloor);
        if (t >= 60.0) break;
        from += t * ray;
        travelled += t;
        bool onFloor = t >= toFloor;
        vec3 normal = onFloor ? vec3(0.0, 1.0, 0.0) : normalAt(from);
        float grazing = pow(1.0 - max(dot(normal, -ray), 0.0), 5.0);
        if (onFloor) {
            float haze = 1.0 - exp(-0.002 * t * t), gloss = mix(0.12, 0.9, max(grazing, haze));
            color += weight * (1.0 - gloss) * tiles(from, travelled / (iResolution.y * (0.02 - ray.y)));
            weight *= mix(gloss, 1.0, haze);
        } else {
            vec3 tint = mix(vec3(1.0, 0.72, 0.3), vec3(0.45, 0.8, 0.95), smoothstep(0.9, 2.2, length(from.xz)));
            weight *= mix(tint, vec3(1.0), grazing);
        }
        ray = reflect(ray, normal);
    }
    return color + weight * sky(ray);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    const vec3 eye = vec3(0.0, 1.7, 6.0), ahead = normalize(vec3(0.0, 0.75, 0.0) - eye), right = vec3(1.0, 0.0, 0.0);
    vec3 color = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        vec2 screen = (fragCoord + 0.5 * vec2(i & 1, i >> 1) - 0.25 - 0.5 * iResolution.xy) / iResolution.x;
        color += 0.25 * tanh(trace(eye, normalize(screen.x * right + screen.y * cross(right, ahead) + 0.72 * ahead)));
    }
    fragColor = vec4(pow(color, vec3(1.0 / 2.2)), 1.0);
}
