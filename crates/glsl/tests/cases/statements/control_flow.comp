#version 460
// options: ir
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer B { int n; };
void main() {
    [[unroll, dont_unroll]] for (int i = 0; i < n; i++) {
        switch (i) {
        case 0: n = 1;
        case 1: continue;
        default: break;
        }
        do { n--; } while (n > 4);
    }
}
// ---- result
struct $B { n: i32 }
struct $B.2 +Block { n: i32 +Offset(#0) }
global @"": *StorageBuffer $B.2 kept +Binding(#0) +DescriptorSet(#0)
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  var %i: i32
  Store %i, 0
  loop 'a control(#2) {
    %1: i32 = Load %i
    %2: *StorageBuffer i32 = AccessChain @"", 0u
    %3: i32 = Load %2
    %4: bool = SLessThan %1, %3
    if %4 {
    } else {
      break 'a
    }
    %5: i32 = Load %i
    switch %5 {
      case 0 {
        %6: *StorageBuffer i32 = AccessChain @"", 0u
        Store %6, 1
        fall
      }
      case 1 {
        continue 'a
      }
      case default {
      }
    }
    loop 'b {
      %7: *StorageBuffer i32 = AccessChain @"", 0u
      %8: i32 = Load %7
      %9: i32 = ISub %8, 1
      Store %7, %9
      continue
    } continuing {
      %10: *StorageBuffer i32 = AccessChain @"", 0u
      %11: i32 = Load %10
      %12: bool = SGreaterThan %11, 4
      if %12 {
      } else {
        break 'b
      }
      repeat
    }
    continue
  } continuing {
    %13: i32 = Load %i
    %14: i32 = IAdd %13, 1
    Store %i, %14
    repeat
  }
}
