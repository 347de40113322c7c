#version 460
// options: ir
layout(binding = 0) buffer B { int n; };
int twice(int x);
void main() { n = twice(1); }
// ---- file second.comp
#version 460
layout(binding = 0) buffer B { int n; };
int twice(int x) { return x + n; }
// ---- result
struct $B { n: i32 }
struct $B.2 { n: i32 }
struct $B.3 +Block { n: i32 +Offset(#0) }
global @"": *StorageBuffer $B.3 kept +Binding(#0) +DescriptorSet(#0)
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  %1: *StorageBuffer i32 = AccessChain @"", 0u
  %2: i32 = FunctionCall @twice, 1
  Store %1, %2
}

fn @twice(%x: i32) -> i32 {
  %1: *StorageBuffer i32 = AccessChain @"", 0u
  %2: i32 = Load %1
  %3: i32 = IAdd %x, %2
  return %3
}
