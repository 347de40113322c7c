// A dense layer of a network in halves: 64 inputs, 64 outputs and a leaky rectifier, for each of many samples.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { float16_t inputs[]; };
layout(binding = 1) readonly buffer Weights { float16_t weights[]; };
layout(binding = 2) writeonly buffer Outputs { float16_t outputs[]; };

void main() {
    float16_t sum = 0.0hf;
    for (uint at = 0; at < 64; at++) sum += inputs[gl_WorkGroupID.x * 64 + at] * weights[at * 64 + gl_LocalInvocationID.x];
    outputs[gl_GlobalInvocationID.x] = max(sum, 0.125hf * sum);
}
