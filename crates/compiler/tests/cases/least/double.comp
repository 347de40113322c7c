#version 450
layout(binding = 0) buffer B { double d; };
void main() { d *= 2.0; }
// ---- result
spirv_1_0+spvFloat64
glsl_430
sm_5_0
not possible
not possible
