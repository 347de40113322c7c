// options: cs_6_0 | cs_6_0 gl | cs_6_0 dx | cs_6_0 scalar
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
== cs_6_0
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
== cs_6_0 gl
Compute main []
Uniform constants DescriptorSet=0 Binding=0
  first Offset=0
  packed Offset=16
  pair Offset=32 ArrayStride=16
  after Offset=64
  inner Offset=80
    a Offset=0
    b Offset=8
  tail Offset=96
  columns MatrixStride=16 RowMajor Offset=112
  rows MatrixStride=16 ColMajor Offset=160
  flag Offset=192
  low Offset=196
StorageBuffer storage DescriptorSet=0 Binding=1
  - Offset=0 NonWritable ArrayStride=144
    first Offset=0
    packed Offset=16
    pair Offset=28 ArrayStride=4
    after Offset=36
    inner Offset=40
      a Offset=0
      b Offset=8
    tail Offset=56
    columns MatrixStride=8 RowMajor Offset=64
    rows MatrixStride=16 ColMajor Offset=96
    flag Offset=128
    low Offset=132
== cs_6_0 dx
Compute main []
Uniform constants DescriptorSet=0 Binding=0
  first Offset=0
  packed Offset=4
  pair Offset=16 ArrayStride=16
  after Offset=36
  inner Offset=48
    a Offset=0
    b Offset=4
  tail Offset=60
  columns MatrixStride=16 RowMajor Offset=64
  rows MatrixStride=16 ColMajor Offset=112
  flag Offset=140
  low Offset=144
StorageBuffer storage DescriptorSet=0 Binding=1
  - Offset=0 NonWritable ArrayStride=100
    first Offset=0
    packed Offset=4
    pair Offset=16 ArrayStride=4
    after Offset=24
    inner Offset=28
      a Offset=0
      b Offset=4
    tail Offset=40
    columns MatrixStride=8 RowMajor Offset=44
    rows MatrixStride=12 ColMajor Offset=68
    flag Offset=92
    low Offset=96
== cs_6_0 scalar
Compute main []
Uniform constants DescriptorSet=0 Binding=0
  first Offset=0
  packed Offset=4
  pair Offset=16 ArrayStride=4
  after Offset=24
  inner Offset=28
    a Offset=0
    b Offset=4
  tail Offset=40
  columns MatrixStride=8 RowMajor Offset=44
  rows MatrixStride=12 ColMajor Offset=68
  flag Offset=92
  low Offset=96
StorageBuffer storage DescriptorSet=0 Binding=1
  - Offset=0 NonWritable ArrayStride=100
    first Offset=0
    packed Offset=4
    pair Offset=16 ArrayStride=4
    after Offset=24
    inner Offset=28
      a Offset=0
      b Offset=4
    tail Offset=40
    columns MatrixStride=8 RowMajor Offset=44
    rows MatrixStride=12 ColMajor Offset=68
    flag Offset=92
    low Offset=96
