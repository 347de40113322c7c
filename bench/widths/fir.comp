// A filter of 32 taps over stereo samples of 16 bits.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { i16vec2 source[]; };
layout(binding = 1) readonly buffer Taps { int16_t taps[]; };
layout(binding = 2) writeonly buffer Target { i16vec2 target[]; };

void main() {
    ivec2 sum = ivec2(0);
    for (uint tap = 0; tap < 32; tap++) sum += ivec2(source[gl_GlobalInvocationID.x + tap]) * int(taps[tap]);
    target[gl_GlobalInvocationID.x] = i16vec2(clamp(sum >> 12, -32768, 32767));
}
