// Bitonic sort of each 512 keys in shared memory.
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer Keys { uint keys[]; };
shared uint tile[512];

void main() {
    uint i = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * 512;
    tile[i] = keys[base + i];
    tile[i + 256] = keys[base + i + 256];
    for (uint run = 2; run <= 512; run *= 2) {
        for (uint gap = run / 2; gap > 0; gap /= 2) {
            barrier();
            uint low = 2 * i - (i & (gap - 1)), high = low + gap;
            uint a = tile[low], b = tile[high];
            if ((a > b) == ((low & run) == 0)) {
                tile[low] = b;
                tile[high] = a;
            }
        }
    }
    barrier();
    keys[base + i] = tile[i];
    keys[base + i + 256] = tile[i + 256];
}
