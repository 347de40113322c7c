#version 460
// options: ir
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer B { int8_t b; int16_t s; int64_t l; };
void main() {
    b = findMSB(b);
    s = findLSB(s);
    l = bitCount(l);
}
// ---- result
struct $B { b: i8, s: i16, l: i64 }
struct $B.2 +Block { b: i8 +Offset(#0), s: i16 +Offset(#2), l: i64 +Offset(#8) }
global @"": *StorageBuffer $B.2 kept +Binding(#0) +DescriptorSet(#0)
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  %1: *StorageBuffer i8 = AccessChain @"", 0u
  %2: *StorageBuffer i8 = AccessChain @"", 0u
  %3: i8 = Load %2
  %4: u32 = SConvert %3
  %5: u32 = FindSMsb %4
  %6: i8 = SConvert %5
  Store %1, %6
  %7: *StorageBuffer i16 = AccessChain @"", 1u
  %8: *StorageBuffer i16 = AccessChain @"", 1u
  %9: i16 = Load %8
  %10: u32 = UConvert %9
  %11: u32 = FindILsb %10
  %12: i16 = SConvert %11
  Store %7, %12
  %13: *StorageBuffer i64 = AccessChain @"", 2u
  %14: *StorageBuffer i64 = AccessChain @"", 2u
  %15: i64 = Load %14
  %16: i64 = ShiftRightLogical %15, 32u
  %17: u32 = UConvert %15
  %18: u32 = BitCount %17
  %19: u32 = UConvert %16
  %20: u32 = BitCount %19
  %21: u32 = IAdd %18, %20
  %22: u64 = UConvert %21
  %23: i64 = Bitcast %22
  Store %13, %23
}
