#version 460
// options: ir
#extension GL_EXT_long_vector : require
#extension GL_EXT_shader_64bit_indexing : require
layout(constant_id = 0) const uint N = 5;
layout(binding = 0) buffer B { vector<bool, 5> flags; vector<float, N> values; };
void main() {
    flags = not(flags);
    values = vector<float, N>(flags.length64());
}
// ---- result
spec @N = 5u +SpecId(#0)
struct $B { flags: type<TypeVector bool, #5>, values: type<TypeVectorIdEXT f32, @N> }
struct $B.2 +Block { flags: type<TypeVector u32, #5> +Offset(#0), values: type<TypeVectorIdEXT f32, @N> +Offset(#32) }
global @"": *StorageBuffer $B.2 kept +Binding(#0) +DescriptorSet(#0)
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  var %1: type<TypeVectorIdEXT f32, @N>
  var %2: u32
  %3: *StorageBuffer type<TypeVector u32, #5> = AccessChain @"", 0u
  %4: *StorageBuffer type<TypeVector u32, #5> = AccessChain @"", 0u
  %5: type<TypeVector u32, #5> = Load %4
  %6: type<TypeVector u32, #5> = CompositeConstruct 0u, 0u, 0u, 0u, 0u
  %7: type<TypeVector bool, #5> = INotEqual %5, %6
  %8: type<TypeVector bool, #5> = LogicalNot %7
  %9: type<TypeVector u32, #5> = CompositeConstruct 1u, 1u, 1u, 1u, 1u
  %10: type<TypeVector u32, #5> = CompositeConstruct 0u, 0u, 0u, 0u, 0u
  %11: type<TypeVector u32, #5> = Select %8, %9, %10
  Store %3, %11
  %12: *StorageBuffer type<TypeVectorIdEXT f32, @N> = AccessChain @"", 1u
  Store %2, 0u
  loop 'a {
    %13: u32 = Load %2
    %14: bool = ULessThan %13, @N
    if %14 {
    } else {
      break 'a
    }
    %15: *Function f32 = AccessChain %1, %13
    Store %15, 5.0
    %16: u32 = IAdd %13, 1u
    Store %2, %16
    continue
  } continuing {
    repeat
  }
  %17: type<TypeVectorIdEXT f32, @N> = Load %1
  Store %12, %17
}
