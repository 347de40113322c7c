#version 460
// options: ir
layout(binding = 0) buffer B { double d; dvec2 v; float f; };
const double PI = 3.141592653589793;
const float FIFTH = 0.2;
void main() {
    d = PI;
    d = -FIFTH;
    d = 1.0 / 3.0;
    d = sqrt(2.0);
    d *= 0.1;
    v = dvec2(0.1, vec2(0.3, 0.7).y);
    f = 1.0 - 0.9999999;
    d = float(0.1lf);
}
// ---- result
struct $B { d: f64, v: f64x2, f: f32 }
struct $B.2 +Block { d: f64 +Offset(#0), v: f64x2 +Offset(#16), f: f32 +Offset(#32) }
global @"": *StorageBuffer $B.2 kept +Binding(#0) +DescriptorSet(#0)
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  %1: *StorageBuffer f64 = AccessChain @"", 0u
  Store %1, f64(3.141592653589793)
  %2: *StorageBuffer f64 = AccessChain @"", 0u
  Store %2, f64(-0.2)
  %3: *StorageBuffer f64 = AccessChain @"", 0u
  Store %3, f64(0.3333333333333333)
  %4: *StorageBuffer f64 = AccessChain @"", 0u
  Store %4, f64(1.4142135623730951)
  %5: *StorageBuffer f64 = AccessChain @"", 0u
  %6: f64 = Load %5
  %7: f64 = FMul %6, f64(0.1)
  Store %5, %7
  %8: *StorageBuffer f64x2 = AccessChain @"", 1u
  Store %8, f64x2(f64(0.1), f64(0.7))
  %9: *StorageBuffer f32 = AccessChain @"", 2u
  Store %9, 1e-7
  %10: *StorageBuffer f64 = AccessChain @"", 0u
  Store %10, f64(0.10000000149011612)
}
