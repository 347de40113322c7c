#version 460
// options: ir
layout(binding = 0) uniform sampler2DShadow depth;
layout(binding = 1) uniform texture2D plain;
layout(binding = 2) uniform sampler filtering;
layout(binding = 3, r32ui) uniform uimage2D counts;
void main() {
    textureProj(depth, gl_FragCoord);
    textureLodOffset(sampler2D(plain, filtering), vec2(0), 1.0, ivec2(1, -1));
    textureGather(sampler2D(plain, filtering), vec2(0), 2);
    imageAtomicAdd(counts, ivec2(0), 1u);
}
// ---- result
global @depth: *UniformConstant sampled<image<f32 2D Unknown depth>> kept +Binding(#0) +DescriptorSet(#0)
global @plain: *UniformConstant image<f32 2D Unknown> kept +Binding(#1) +DescriptorSet(#0)
global @filtering: *UniformConstant sampler kept +Binding(#2) +DescriptorSet(#0)
global @counts: *UniformConstant image<u32 2D R32ui storage> kept +Binding(#3) +DescriptorSet(#0)
global @gl_FragCoord: *Input f32x4 +BuiltIn(FragCoord)
entry Fragment "main" @main +OriginUpperLeft

fn @main() {
  %1: sampled<image<f32 2D Unknown depth>> = Load @depth
  %2: f32x4 = Load @gl_FragCoord
  %3: f32 = CompositeExtract %2, #2
  %4: f32x3 = VectorShuffle %2, %2, #0, #1, #3
  %5: f32 = ImageSampleProjDrefImplicitLod %1, %4, %3
  %6: image<f32 2D Unknown> = Load @plain
  %7: sampler = Load @filtering
  %8: sampled<image<f32 2D Unknown>> = SampledImage %6, %7
  %9: f32x4 = ImageSampleExplicitLod %8, f32x2(0.0, 0.0), Lod|ConstOffset, 1.0, i32x2(1, -1)
  %10: image<f32 2D Unknown> = Load @plain
  %11: sampler = Load @filtering
  %12: sampled<image<f32 2D Unknown>> = SampledImage %10, %11
  %13: f32x4 = ImageGather %12, f32x2(0.0, 0.0), 2
  %14: *Image u32 = ImageTexelPointer @counts, i32x2(0, 0), 0u
  %15: u32 = AtomicIAdd %14, 1u, 0u, 1u
}
