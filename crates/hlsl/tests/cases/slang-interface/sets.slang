// options: slang
struct Leaf { float scale; }
struct Pair { ParameterBlock<Leaf> left; ParameterBlock<Leaf> right; }

// It keeps blocks out of set 0.
[vk::constant_id(3)] const int steps = 4;
[vk::binding(0, 2)] Texture2D stated;
// Its two sets do not fit below that one, and it has none of its own.
ParameterBlock<Pair> pair;
ParameterBlock<Leaf> single;

[numthreads(1, 1, 1)]
void main() {}
// ---- result
Compute main []
UniformConstant stated DescriptorSet=2 Binding=0
Uniform pair.left DescriptorSet=3 Binding=0
  scale Offset=0
Uniform pair.right DescriptorSet=4 Binding=0
  scale Offset=0
Uniform single DescriptorSet=1 Binding=0
  scale Offset=0
