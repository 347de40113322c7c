#version 460
// options: ir
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; int value; };
layout(push_constant) uniform P { Node head; };
void main() { (head + 1).next.value = 2; }
// ---- result
struct $Node +Block { next: *PhysicalStorageBuffer $Node +Offset(#0), value: i32 +Offset(#8) }
struct $Node.2 { next: *PhysicalStorageBuffer $Node, value: i32 }
struct $P { head: *PhysicalStorageBuffer $Node }
struct $Node.3 { next: *PhysicalStorageBuffer $Node +Offset(#0), value: i32 +Offset(#8) }
struct $P.2 +Block { head: *PhysicalStorageBuffer $Node +Offset(#0) }
global @"": *PushConstant $P.2 kept
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  %1: *PushConstant *PhysicalStorageBuffer $Node = AccessChain @"", 0u
  %2: *PhysicalStorageBuffer $Node = Load %1
  %3: u64 = ConvertPtrToU %2
  %4: u64 = IAdd %3, u64(16)
  %5: *PhysicalStorageBuffer $Node = ConvertUToPtr %4
  %6: *PhysicalStorageBuffer *PhysicalStorageBuffer $Node = AccessChain %5, 0u
  %7: *PhysicalStorageBuffer $Node = Load %6, Aligned, #8
  %8: *PhysicalStorageBuffer i32 = AccessChain %7, 1u
  Store %8, 2, Aligned, #8
}
