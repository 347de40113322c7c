#version 460
// options: opengl ir
layout(location = 2) uniform float scale = 2.0;
layout(binding = 0, offset = 4) uniform atomic_uint count;
layout(location = 0) out float color;
void main() { color = scale * atomicCounterDecrement(count); }
// ---- result
global @scale: *UniformConstant f32 = 2.0 kept +Location(#2)
global @count: *AtomicCounter u32 kept +Binding(#0) +Offset(#4)
global @color: *Output f32 kept +Location(#0)
entry Fragment "main" @main interface(@color) +OriginLowerLeft

fn @main() {
  %1: f32 = Load @scale
  %2: u32 = AtomicIDecrement @count, 1u, 0u
  %3: u32 = ISub %2, 1u
  %4: f32 = ConvertUToF %3
  %5: f32 = FMul %1, %4
  Store @color, %5
}
