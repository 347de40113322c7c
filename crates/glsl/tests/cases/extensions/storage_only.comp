#version 460
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(binding = 0) buffer B { float16_t h; uint8_t b; float f; };
void main() {
    f = float(h);
    h = float16_t(f);
    b |= b; // warning
    h = h + h; // error
    float16_t local; // error
}
// ---- result
8:7: warning [unavailable]: arithmetic on `uint8_t` needs `#extension GL_EXT_shader_explicit_arithmetic_types_int8 : enable` or `#extension GL_NV_gpu_shader5 : enable`
9:11: error [unavailable]: arithmetic on `float16_t` needs `#extension GL_EXT_shader_explicit_arithmetic_types_float16 : enable` or `#extension GL_AMD_gpu_shader_half_float : enable` or `#extension GL_NV_gpu_shader5 : enable`
  2:1: write "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : enable\n"
10:15: error [unavailable]: arithmetic on `float16_t` needs `#extension GL_EXT_shader_explicit_arithmetic_types_float16 : enable` or `#extension GL_AMD_gpu_shader_half_float : enable` or `#extension GL_NV_gpu_shader5 : enable`
  2:1: write "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : enable\n"
