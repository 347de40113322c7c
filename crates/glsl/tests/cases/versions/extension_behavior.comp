#version 460
#extension GL_ARB_gpu_shader_int64 : enable
int64_t on;
#extension GL_ARB_gpu_shader_int64 : disable
int64_t off; // error
void main() {}
// ---- result
5:1: error [unavailable]: `int64_t` needs `#extension GL_ARB_gpu_shader_int64 : enable` or `#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable` or `#extension GL_NV_gpu_shader5 : enable`
