#version 460
// options: ir
layout(binding = 0) buffer B { vec4 v; int i; };
void main() {
    v.zx = v.xy;
    v.wzy[i] = v.x.xx.y;
}
// ---- result
struct $B { v: f32x4, i: i32 }
struct $B.2 +Block { v: f32x4 +Offset(#0), i: i32 +Offset(#16) }
global @"": *StorageBuffer $B.2 kept +Binding(#0) +DescriptorSet(#0)
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  %1: *StorageBuffer f32x4 = AccessChain @"", 0u
  %2: *StorageBuffer f32x4 = AccessChain @"", 0u
  %3: f32x4 = Load %2
  %4: f32x2 = VectorShuffle %3, %3, #0, #1
  %5: *StorageBuffer f32 = AccessChain %1, 2u
  %6: f32 = CompositeExtract %4, #0
  Store %5, %6
  %7: *StorageBuffer f32 = AccessChain %1, 0u
  %8: f32 = CompositeExtract %4, #1
  Store %7, %8
  %9: *StorageBuffer i32 = AccessChain @"", 1u
  %10: i32 = Load %9
  %11: u32 = VectorExtractDynamic u32x3(3u, 2u, 1u), %10
  %12: *StorageBuffer f32 = AccessChain @"", 0u, %11
  %13: *StorageBuffer f32 = AccessChain @"", 0u, 0u
  %14: f32 = Load %13
  %15: f32x2 = CompositeConstruct %14, %14
  %16: f32 = CompositeExtract %15, #1
  Store %12, %16
}
