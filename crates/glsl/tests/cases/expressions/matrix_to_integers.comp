#version 460
// options: ir
layout(binding = 0) buffer B { mat2 m; ivec3 i; };
void main() { i = ivec3(m); }
// ---- result
struct $B { m: f32x2x2, i: i32x3 }
struct $B.2 +Block { m: f32x2x2 +Offset(#0) +ColMajor +MatrixStride(#8), i: i32x3 +Offset(#16) }
global @"": *StorageBuffer $B.2 kept +Binding(#0) +DescriptorSet(#0)
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  %1: *StorageBuffer i32x3 = AccessChain @"", 1u
  %2: *StorageBuffer f32x2x2 = AccessChain @"", 0u
  %3: f32x2x2 = Load %2
  %4: f32x2 = CompositeExtract %3, #0
  %5: i32x2 = ConvertFToS %4
  %6: f32x2 = CompositeExtract %3, #1
  %7: i32x2 = ConvertFToS %6
  %8: i32 = CompositeExtract %5, #0
  %9: i32 = CompositeExtract %5, #1
  %10: i32 = CompositeExtract %7, #0
  %11: i32x3 = CompositeConstruct %8, %9, %10
  Store %1, %11
}
