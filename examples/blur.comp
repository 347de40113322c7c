#version 450
// Gives each texel the mean of the 5 by 5 around it.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) writeonly uniform image2D target;

void main() {
    vec2 centre = vec2(gl_GlobalInvocationID.xy) + 0.5;
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 25; i++) sum += textureLod(source, (centre + vec2(i % 5, i / 5) - 2.0) / imageSize(target), 0.0);
    imageStore(target, ivec2(centre), sum / 25.0);
}
