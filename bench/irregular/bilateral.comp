// A 5x5 bilateral filter over packed RGBA pixels, clamped at the edges.
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
layout(push_constant) uniform Params { int width; int height; float sharpness; };

vec3 at(ivec2 p) {
    p = clamp(p, ivec2(0), ivec2(width, height) - 1);
    return unpackUnorm4x8(source[p.y * width + p.x]).rgb;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec3 centre = at(pixel), sum = vec3(0);
    float total = 0.0;
    for (int y = -2; y <= 2; y++) {
        for (int x = -2; x <= 2; x++) {
            vec3 colour = at(pixel + ivec2(x, y)), change = colour - centre;
            float weight = exp(-0.2 * float(x * x + y * y) - sharpness * dot(change, change));
            sum += weight * colour;
            total += weight;
        }
    }
    target[pixel.y * width + pixel.x] = packUnorm4x8(vec4(sum / total, 1));
}
