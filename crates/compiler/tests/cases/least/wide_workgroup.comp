#version 450
layout(local_size_x = 512) in;
layout(binding = 0) buffer B { uint v; };
void main() { atomicAdd(v, 1u); }
// ---- result
spirv_1_0
glsl_430
sm_5_0
metal_2_0
wgsl+maxComputeInvocationsPerWorkgroup=512+maxComputeWorkgroupSizeX=512
