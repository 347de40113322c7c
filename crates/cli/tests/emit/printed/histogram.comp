#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) uniform texture2D layers[2];
layout(binding = 2) buffer Counts { uint total; uint bins[]; } counts;
layout(binding = 3, rgba8) writeonly uniform image2D marks;
layout(binding = 4) uniform sampler nearest;
shared uint local_bins[16];

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    float value = textureLod(sampler2D(layers[gl_WorkGroupID.z], nearest), vec2(at) / vec2(imageSize(marks)), 0.0).r;
    uint bin = uint(value * 15.0);
    switch (bin) {
    case 0u: imageStore(marks, at, vec4(1.0));
    case 15u: atomicAdd(counts.total, 1u); break;
    default: atomicAdd(local_bins[bin], 1u);
    }
    memoryBarrierShared();
    barrier();
    if (gl_LocalInvocationIndex < 16u) atomicMax(counts.bins[gl_LocalInvocationIndex], local_bins[gl_LocalInvocationIndex]);
}
