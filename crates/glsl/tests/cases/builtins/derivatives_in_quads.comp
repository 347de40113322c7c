#version 320 es
// options: ir
#extension GL_NV_compute_shader_derivatives : require
layout(local_size_x = 2, local_size_y = 2) in;
layout(derivative_group_quadsNV) in;
layout(binding = 0) uniform sampler2D picture;
void main() { dFdxFine(texture(picture, vec2(0))); }
// ---- result
global @picture: *UniformConstant sampled<image<f32 2D Unknown>> kept +Binding(#0) +RelaxedPrecision +DescriptorSet(#0)
entry GLCompute "main" @main size(2u, 2u, 1u) +DerivativeGroupQuadsKHR

fn @main() {
  %1: sampled<image<f32 2D Unknown>> = Load @picture
  %2: f32x4 +RelaxedPrecision = ImageSampleImplicitLod %1, f32x2(0.0, 0.0)
  %3: f32x4 +RelaxedPrecision = DPdxFine %2
}
