#version 460
// options: relaxed auto ir
struct Light { vec4 color; sampler2D map; };
uniform Light light;
uniform float scale;
layout(binding = 0) uniform atomic_uint count;
void main() { textureSize(light.map, gl_VertexID); }
// ---- result
struct $Light { color: f32x4, map: sampled<image<f32 2D Unknown>> }
struct $gl_DefaultUniformBlock { light: $Light.2, scale: f32 }
struct $Light.2 { color: f32x4, map: i32 }
struct $gl_AtomicCounterBlock_0 { count: u32 }
struct $Light.3 { color: f32x4 +Offset(#0), map: i32 +Offset(#16) }
struct $gl_DefaultUniformBlock.2 +Block { light: $Light.3 +Offset(#0), scale: f32 +Offset(#32) }
struct $gl_AtomicCounterBlock_0.2 +Block { count: u32 +Offset(#0) +Volatile +Coherent }
global @"": *Uniform $gl_DefaultUniformBlock.2 kept +DescriptorSet(#0) +Binding(#0)
global @"light.map": *UniformConstant sampled<image<f32 2D Unknown>> kept +DescriptorSet(#0) +Binding(#1)
global @"".2: *StorageBuffer $gl_AtomicCounterBlock_0.2 kept +DescriptorSet(#0) +Binding(#2)
global @gl_VertexID: *Input i32 +BuiltIn(VertexIndex)
entry Vertex "main" @main

fn @main() {
  %1: sampled<image<f32 2D Unknown>> = Load @"light.map"
  %2: i32 = Load @gl_VertexID
  %3: image<f32 2D Unknown> = Image %1
  %4: i32x2 = ImageQuerySizeLod %3, %2
}
