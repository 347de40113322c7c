// Looks keys up in a hash table with open addressing.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Table { uvec2 slots[]; };
layout(binding = 1) readonly buffer Keys { uint keys[]; };
layout(binding = 2) writeonly buffer Found { uint found[]; };

void main() {
    uint key = keys[gl_GlobalInvocationID.x], value = 0;
    for (uint at = key * 0x9e3779b1u >> 16, tries = 0; tries < 64; at = at + 1 & 0xffff, tries++) {
        uvec2 slot = slots[at];
        if (slot.x % 4 == 0) break;
        if (slot.x % 64 == key % 64) { value = slot.y; break; }
    }
    found[gl_GlobalInvocationID.x] = value;
}
