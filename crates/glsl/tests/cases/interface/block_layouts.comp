#version 460
// options: ir
#extension GL_EXT_scalar_block_layout : require
struct Inner { vec3 a; float b[2]; };
layout(binding = 0, std140) uniform A { float f; Inner inner; mat2x3 m; bool b; } a;
layout(binding = 1, std430) buffer B { float f; Inner inner; layout(row_major) mat2x3 m; vec3 rest[]; } b;
layout(binding = 2, scalar) buffer C { float f; Inner inner; layout(offset = 64) vec3 v; layout(align = 32) float g; } c;
void main() {}
// ---- result
struct $Inner { a: f32x3, b: [f32; 2u] }
struct $A { f: f32, inner: $Inner, m: f32x3x2, b: bool }
struct $B { f: f32, inner: $Inner, m: f32x3x2, rest: [f32x3] }
struct $C { f: f32, inner: $Inner, v: f32x3, g: f32 }
struct $Inner.2 { a: f32x3 +Offset(#0), b: [f32; 2u stride 4] +Offset(#12) }
struct $Inner.3 { a: f32x3 +Offset(#0), b: [f32; 2u stride 16] +Offset(#16) }
struct $A.2 +Block { f: f32 +Offset(#0), inner: $Inner.3 +Offset(#16), m: f32x3x2 +Offset(#64) +ColMajor +MatrixStride(#16), b: u32 +Offset(#96) }
struct $Inner.4 { a: f32x3 +Offset(#0), b: [f32; 2u stride 4] +Offset(#12) }
struct $B.2 +Block { f: f32 +Offset(#0), inner: $Inner.4 +Offset(#16), m: f32x3x2 +Offset(#48) +RowMajor +MatrixStride(#8), rest: [f32x3 stride 16] +Offset(#80) }
struct $Inner.5 { a: f32x3 +Offset(#0), b: [f32; 2u stride 4] +Offset(#12) }
struct $C.2 +Block { f: f32 +Offset(#0), inner: $Inner.5 +Offset(#4), v: f32x3 +Offset(#64), g: f32 +Offset(#96) }
global @a: *Uniform $A.2 kept +Binding(#0) +DescriptorSet(#0)
global @b: *StorageBuffer $B.2 kept +Binding(#1) +DescriptorSet(#0)
global @c: *StorageBuffer $C.2 kept +Binding(#2) +DescriptorSet(#0)
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
}
