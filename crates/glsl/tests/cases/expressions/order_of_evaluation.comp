#version 460
// options: ir
layout(binding = 0) buffer B { int i; int list[4]; bool b; };
int next(inout int counter) { return counter++; }
void main() {
    list[i++] = next(i) - i;
    b = b && next(i) > 0;
}
// ---- result
struct $B { i: i32, list: [i32; 4u], b: bool }
struct $B.2 +Block { i: i32 +Offset(#0), list: [i32; 4u stride 4] +Offset(#4), b: u32 +Offset(#20) }
global @"": *StorageBuffer $B.2 kept +Binding(#0) +DescriptorSet(#0)
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  var %1: i32
  var %2: i32
  %3: *StorageBuffer i32 = AccessChain @"", 0u
  %4: i32 = Load %3
  %5: i32 = IAdd %4, 1
  Store %3, %5
  %6: *StorageBuffer i32 = AccessChain @"", 1u, %4
  %7: *StorageBuffer i32 = AccessChain @"", 0u
  %8: i32 = Load %7
  Store %1, %8
  %9: i32 = FunctionCall @next, %1
  %10: i32 = Load %1
  Store %7, %10
  %11: *StorageBuffer i32 = AccessChain @"", 0u
  %12: i32 = Load %11
  %13: i32 = ISub %9, %12
  Store %6, %13
  %14: *StorageBuffer u32 = AccessChain @"", 2u
  %15: *StorageBuffer u32 = AccessChain @"", 2u
  %16: u32 = Load %15
  %17: bool = INotEqual %16, 0u
  %18: bool = if %17 {
    %19: *StorageBuffer i32 = AccessChain @"", 0u
    %20: i32 = Load %19
    Store %2, %20
    %21: i32 = FunctionCall @next, %2
    %22: i32 = Load %2
    Store %19, %22
    %23: bool = SGreaterThan %21, 0
    break %23
  } else {
    break %17
  }
  %24: u32 = Select %18, 1u, 0u
  Store %14, %24
}

fn @next(%counter: *Function i32) -> i32 {
  %1: i32 = Load %counter
  %2: i32 = IAdd %1, 1
  Store %counter, %2
  return %1
}
