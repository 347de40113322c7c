#version 460
// options: ir
#extension GL_EXT_descriptor_heap : require
layout(descriptor_heap) uniform texture2D textures[];
layout(descriptor_heap) uniform sampler samplers[];
layout(location = 0) out vec4 color;
vec4 look(texture2D t, sampler s) { return texture(sampler2D(t, s), vec2(0)); }
void main() { color = look(textures[1], samplers[2]); }
// ---- result
global @textures: *UniformConstant [image<f32 2D Unknown>]
global @samplers: *UniformConstant [sampler]
global @color: *Output f32x4 kept +Location(#0)
global @resource_heap: type<TypeUntypedPointerKHR UniformConstant> +BuiltIn(ResourceHeapEXT)
global @sampler_heap: type<TypeUntypedPointerKHR UniformConstant> +BuiltIn(SamplerHeapEXT)
entry Fragment "main" @main interface(@color) +OriginUpperLeft

fn @main() {
  %1: type<TypeUntypedPointerKHR UniformConstant> = UntypedAccessChainKHR type<TypeRuntimeArray image<f32 2D Unknown> +ArrayStrideIdEXT(u32(ConstantSizeOfEXT image<f32 2D Unknown>))>, @resource_heap, 1
  %2: type<TypeUntypedPointerKHR UniformConstant> = UntypedAccessChainKHR type<TypeRuntimeArray sampler +ArrayStrideIdEXT(u32(ConstantSizeOfEXT sampler))>, @sampler_heap, 2
  %3: image<f32 2D Unknown> = Load %1
  %4: sampler = Load %2
  %5: sampled<image<f32 2D Unknown>> = SampledImage %3, %4
  %6: f32x4 = ImageSampleImplicitLod %5, f32x2(0.0, 0.0)
  Store @color, %6
}

fn @1()
