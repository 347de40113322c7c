// options: cs_6_6
struct Settings { uint image; };
[numthreads(1, 1, 1)] void main() {
    ConstantBuffer<Settings> settings = ResourceDescriptorHeap[0];
    Texture2D image = ResourceDescriptorHeap[settings.image];
    SamplerState state = SamplerDescriptorHeap[1];
    RWTexture2D<float4> target = ResourceDescriptorHeap[2];
    target[uint2(0, 0)] = image.SampleLevel(state, 0.5, 0);
}
// ---- result
Compute main []
Uniform ResourceDescriptorHeap DescriptorSet=0 Binding=0
  image Offset=0
UniformConstant ResourceDescriptorHeap DescriptorSet=0 Binding=0
UniformConstant SamplerDescriptorHeap DescriptorSet=0 Binding=1
UniformConstant ResourceDescriptorHeap DescriptorSet=0 Binding=0
