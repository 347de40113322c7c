// Steps of an orbit in doubles, until it escapes. Its start and its result are floats.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Starts { vec4 starts[]; };
layout(binding = 1) writeonly buffer Ends { vec2 ends[]; };

void main() {
    vec4 start = starts[gl_GlobalInvocationID.x];
    dvec2 position = dvec2(start.xy) + 2.0, velocity = dvec2(start.zw);
    for (int step = 0; step < 100; step++) {
        double square = dot(position, position) + 0.1;
        if (square > 30.0) break;
        velocity -= position * (0.02 / (square * sqrt(square)));
        position += 0.02 * velocity;
    }
    ends[gl_GlobalInvocationID.x] = vec2(position);
}
