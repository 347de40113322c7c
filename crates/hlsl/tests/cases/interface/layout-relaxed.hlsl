// options: cs_6_0
struct Inner { float a; float2 b; };
struct Outer {
    float first;
    float3 packed;
    float pair[2];
    float after;
    Inner inner;
    float tail;
    float2x3 columns;
    row_major float2x3 rows;
    bool flag;
    uint low : 4;
    uint high : 28;
};
ConstantBuffer<Outer> constants;
StructuredBuffer<Outer> storage;
[numthreads(1, 1, 1)] void main() {}
// ---- result
Compute main []
Uniform constants DescriptorSet=0 Binding=0
  first Offset=0
  packed Offset=4
  pair Offset=16 ArrayStride=16
  after Offset=48
  inner Offset=64
    a Offset=0
    b Offset=4
  tail Offset=80
  columns MatrixStride=16 RowMajor Offset=96
  rows MatrixStride=16 ColMajor Offset=144
  flag Offset=176
  low Offset=180
StorageBuffer storage DescriptorSet=0 Binding=1
  - Offset=0 NonWritable ArrayStride=128
    first Offset=0
    packed Offset=4
    pair Offset=16 ArrayStride=4
    after Offset=24
    inner Offset=32
      a Offset=0
      b Offset=4
    tail Offset=48
    columns MatrixStride=8 RowMajor Offset=56
    rows MatrixStride=16 ColMajor Offset=80
    flag Offset=112
    low Offset=116
