// options: slang
typedef row_major float2x3 Rows;
struct Material { float3 tint; Texture2D albedo; SamplerState smooth; float roughness; }

uniform float exposure;
ParameterBlock<Material> material;
ConstantBuffer<Rows> rows;
[vk::binding(5)] StructuredBuffer<int2x3> counts;

[shader("fragment")]
float4 shade(float2 uv, nointerpolation int index, uniform float fade) : SV_Target {
    return material.albedo.Sample(material.smooth, uv) * exposure * fade * rows._11 * counts[index]._11;
}
// ---- result
Fragment shade [OriginUpperLeft]
Uniform material DescriptorSet=1 Binding=0
  tint Offset=0
  roughness Offset=12
UniformConstant material.albedo DescriptorSet=1 Binding=1
UniformConstant material.smooth DescriptorSet=1 Binding=2
Uniform rows DescriptorSet=0 Binding=1
  - MatrixStride=16 ColMajor Offset=0
StorageBuffer counts DescriptorSet=0 Binding=5
  - Offset=0 NonWritable ArrayStride=32
Uniform globalParams DescriptorSet=0 Binding=0
  exposure Offset=0
PushConstant entryPointParams
  fade Offset=0
Output out.var.SV_Target Location=0
Input in.var.1 Location=0
Input in.var.2 Location=1 Flat
