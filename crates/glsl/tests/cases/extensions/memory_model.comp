#version 460
// options: ir
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) workgroupcoherent buffer B { uint n; };
void main() {
    n = atomicLoad(n, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire);
}
// ---- result
memory_model Vulkan
struct $B { n: u32 }
struct $B.2 +Block { n: u32 +Offset(#0) }
global @"": *StorageBuffer $B.2 kept +Binding(#0) +DescriptorSet(#0)
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  %1: *StorageBuffer u32 = AccessChain @"", 0u
  %2: *StorageBuffer u32 = AccessChain @"", 0u
  %3: u32 = AtomicLoad %2, 1, 66u
  Store %1, %3, MakePointerAvailable|NonPrivatePointer, 2u
}
