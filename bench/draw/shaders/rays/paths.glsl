// Follows paths from the eye, with a ray to the sun at each matt surface. The includer has `nearest` and `is_blocked`.

layout(binding = 1, std430) writeonly buffer Picture { uint pixels[]; };
layout(push_constant) uniform Frame { uvec2 size; uint samples; };

const int BOUNCES = 5;
const vec3 EYE = vec3(3.3, 2.5, 4.1);
const vec3 SUN = normalize(vec3(-0.55, 0.7, 0.45));
// A colour, and the roughness of a metal or else 1.
const vec4 MATERIALS[] = {
    vec4(0.62, 0.6, 0.57, 1.0), vec4(0.95, 0.66, 0.3, 0.22), vec4(0.9, 0.9, 0.92, 0.02), vec4(0.72, 0.12, 0.1, 1.0),
    vec4(0.1, 0.33, 0.66, 1.0), vec4(0.82, 0.82, 0.8, 1.0), vec4(0.12, 0.5, 0.32, 1.0),
};

uint state;

float random() {
    state = state * 747796405u + 2891336453u;
    uint word = ((state >> ((state >> 28) + 4u)) ^ state) * 277803737u;
    return float((word >> 22 ^ word) >> 8) / 16777216.0;
}

vec3 random_direction() {
    float height = 2.0 * random() - 1.0;
    float angle = 6.2831853 * random();
    return vec3(sqrt(1.0 - height * height) * vec2(cos(angle), sin(angle)), height);
}

vec3 sky(vec3 direction) {
    vec3 light = mix(vec3(0.62, 0.62, 0.64), vec3(0.22, 0.36, 0.62), sqrt(max(direction.y, 0.0)));
    return light + vec3(2.0, 1.7, 1.3) * smoothstep(0.85, 1.0, dot(direction, SUN));
}

vec3 follow(vec3 origin, vec3 direction) {
    vec3 light = vec3(0.0);
    vec3 share = vec3(1.0);
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        Surface surface = nearest(origin, direction);
        if (surface.distance < 0.0) {
            return light + share * sky(direction);
        }
        vec3 normal = faceforward(surface.normal, direction, surface.normal);
        vec4 material = MATERIALS[surface.material];
        origin += surface.distance * direction + 0.002 * normal;
        share *= material.rgb;
        if (material.a < 1.0) {
            direction = normalize(reflect(direction, normal) + material.a * random_direction());
            continue;
        }
        vec3 to_sun = normalize(SUN + 0.05 * random_direction());
        if (dot(normal, to_sun) > 0.0 && !is_blocked(origin, to_sun)) {
            light += share * vec3(0.95, 0.84, 0.66) * dot(normal, to_sun);
        }
        direction = normalize(normal + 0.999 * random_direction());
    }
    return light;
}

void shade(uvec2 pixel) {
    vec3 ahead = normalize(vec3(0.0, 0.3, 0.0) - EYE);
    vec3 right = normalize(cross(ahead, vec3(0.0, 1.0, 0.0)));
    uint index = pixel.y * size.x + pixel.x;
    state = index * 2654435761u;
    vec3 sum = vec3(0.0);
    for (uint path = 0; path < samples; path++) {
        float x = float(pixel.x) + random();
        float y = float(pixel.y) + random();
        vec2 screen = (vec2(x, y) - 0.5 * vec2(size)) / float(size.y);
        sum += follow(EYE, normalize(1.5 * ahead + screen.x * right + screen.y * cross(ahead, right)));
    }
    pixels[index] = packUnorm4x8(vec4(sqrt(sum / float(samples)), 1.0));
}
