#version 460
// options: ir
#extension GL_NV_compute_shader_derivatives : require
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) buffer B { vec4 v; };
void main() { v = dFdx(texture(picture, vec2(0))); }
// ---- result
struct $B { v: f32x4 }
struct $B.2 +Block { v: f32x4 +Offset(#0) }
global @picture: *UniformConstant sampled<image<f32 2D Unknown>> kept +Binding(#0) +DescriptorSet(#0)
global @"": *StorageBuffer $B.2 kept +Binding(#1) +DescriptorSet(#0)
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  %1: *StorageBuffer f32x4 = AccessChain @"", 0u
  %2: sampled<image<f32 2D Unknown>> = Load @picture
  %3: f32x4 = ImageSampleExplicitLod %2, f32x2(0.0, 0.0), Lod, 0.0
  Store %1, f32x4(0.0, 0.0, 0.0, 0.0)
}
