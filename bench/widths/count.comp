// Counts the points within a circle into one counter, and finds the farthest of them.
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Points { vec2 points[]; };
layout(binding = 1) buffer Totals { uint count; uint farthest; };

void main() {
    vec2 point = points[gl_GlobalInvocationID.x];
    if (max(abs(point.x), abs(point.y)) + 0.5 * min(abs(point.x), abs(point.y)) < 1.0) {
        atomicAdd(count, 1);
        atomicMax(farthest, floatBitsToUint(abs(point.x)));
    }
}
