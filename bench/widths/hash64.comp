// Sixteen rounds of a 64-bit mixing function on each key, and the bucket that it then falls in.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Keys { uint64_t keys[]; };
layout(binding = 1) writeonly buffer Buckets { uint64_t buckets[]; };
layout(push_constant) uniform Params { uint count; };

void main() {
    uint64_t state = keys[gl_GlobalInvocationID.x], hash = 0;
    for (int round = 0; round < 16; round++) {
        state += 0x9e3779b97f4a7c15ul;
        uint64_t mixed = (state ^ state >> 30) * 0xbf58476d1ce4e5b9ul;
        mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebul;
        hash = (hash << 23 | hash >> 41) ^ mixed ^ mixed >> 31;
    }
    buckets[gl_GlobalInvocationID.x] = hash % count + hash % 1000003ul;
}
