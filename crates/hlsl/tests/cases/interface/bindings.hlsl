// options: ps_6_0 shift-t
float loose;
Texture2D shifted : register(t1, space2);
[[vk::binding(1)]] SamplerState stated : register(s7);
RWStructuredBuffer<uint> counted;
RWStructuredBuffer<uint> uncounted;
AppendStructuredBuffer<uint> appended : register(u3);
cbuffer Placed : register(b9) { float late : packoffset(c2.y); float early : packoffset(c0); }
struct Pair { Texture2D image; SamplerState state; };
Pair pair;
float fixed : register(c1);
void main() { counted.IncrementCounter(); }
// ---- result
Fragment main [OriginUpperLeft]
Uniform $Globals DescriptorSet=0 Binding=0
  loose Offset=20
  fixed Offset=16
UniformConstant shifted DescriptorSet=2 Binding=101
UniformConstant stated DescriptorSet=0 Binding=1
StorageBuffer counted DescriptorSet=0 Binding=2
  - Offset=0 ArrayStride=4
StorageBuffer counter.var.counted DescriptorSet=0 Binding=8
  counter Offset=0
StorageBuffer uncounted DescriptorSet=0 Binding=4
  - Offset=0 ArrayStride=4
StorageBuffer appended DescriptorSet=0 Binding=3
  - Offset=0 ArrayStride=4
StorageBuffer counter.var.appended DescriptorSet=0 Binding=5
  counter Offset=0
Uniform Placed DescriptorSet=0 Binding=9
  late Offset=36
  early Offset=0
UniformConstant pair.image DescriptorSet=0 Binding=6
UniformConstant pair.state DescriptorSet=0 Binding=7
