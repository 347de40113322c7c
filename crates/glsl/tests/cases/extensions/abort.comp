#version 460
// options: ir
#extension GL_EXT_abort : require
void main() { abortEXT(); }
// ---- result
struct $1 { 0: type<TypeArray i8, 4u +UTFEncodedKHR> }
struct $2 { 0: type<TypeArray i8, 4u +UTFEncodedKHR +ArrayStride(#1)> +Offset(#0) }
entry GLCompute "main" @main size(1u, 1u, 1u)

fn @main() {
  %1: $1 = CompositeConstruct type<TypeArray i8, 4u +UTFEncodedKHR>(ConstantDataKHR #0)
  AbortKHR $2, %1
  unreachable
}
