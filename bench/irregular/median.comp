// The median of 15 neighbours, by an insertion sort in a local array.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Target { float target[]; };

void main() {
    float sorted[15];
    for (int count = 0; count < 15; count++) {
        float next = source[gl_GlobalInvocationID.x + count];
        int at = count;
        for (; at > 0 && sorted[at - 1] > next; at--) sorted[at] = sorted[at - 1];
        sorted[at] = next;
    }
    target[gl_GlobalInvocationID.x] = sorted[7];
}
