#version 460
// options: auto ir
uniform sampler2D first;
layout(binding = 0) uniform sampler2D given;
layout(set = 1) uniform sampler2D other_set;
in vec2 a;
layout(location = 1) in mat2 b;
in vec2 c;
out vec4 color;
void main() { first; given; other_set; }
// ---- result
global @first: *UniformConstant sampled<image<f32 2D Unknown>> kept +DescriptorSet(#0) +Binding(#1)
global @given: *UniformConstant sampled<image<f32 2D Unknown>> kept +DescriptorSet(#0) +Binding(#0)
global @other_set: *UniformConstant sampled<image<f32 2D Unknown>> kept +DescriptorSet(#1) +Binding(#0)
global @a: *Input f32x2 kept +Location(#0)
global @b: *Input f32x2x2 kept +Location(#1)
global @c: *Input f32x2 kept +Location(#3)
global @color: *Output f32x4 kept +Location(#0)
entry Fragment "main" @main interface(@a, @b, @c, @color) +OriginUpperLeft

fn @main() {
  %1: sampled<image<f32 2D Unknown>> = Load @first
  %2: sampled<image<f32 2D Unknown>> = Load @given
  %3: sampled<image<f32 2D Unknown>> = Load @other_set
}
