#version 460
// options: ir
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_structured_descriptor_heap : require
layout(push_constant) uniform P { uint start; };
layout(heap_offset = start) resourceheap H { uint count; } heap;
void main() { heap.count; }
// ---- result
struct $P { start: u32 }
struct $H { count: u32 }
struct $P.2 +Block { start: u32 +Offset(#0) }
struct $H.2 { count: u32 }
struct $H.3 +Block { count: u32 +Offset(#0) }
global @"": *PushConstant $P.2 kept
global @"".2: *Private u32
global @heap: *UniformConstant $H.2
global @resource_heap: type<TypeUntypedPointerKHR UniformConstant> +BuiltIn(ResourceHeapEXT)
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  %1: *PushConstant u32 = AccessChain @"", 0u
  %2: u32 = Load %1
  Store @"".2, %2
  %3: u32 = Load @"".2
  %4: type<TypeUntypedPointerKHR UniformConstant> = UntypedAccessChainKHR [u8 stride 1], @resource_heap, %3
  %5: type<TypeUntypedPointerKHR UniformConstant> = UntypedAccessChainKHR $H.3, %4, 0u
  %6: u32 = Load %5
}
